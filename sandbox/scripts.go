package sandbox

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"crosscheck/images"
	"crosscheck/internal/shell"
	"crosscheck/sandbox/internal/box"
)

// deadlineGrace is how long after its limit a job ends without the manager.
const deadlineGrace = 5 * time.Second

// trustWorkDir lets Git work in folders that belong to the keeper.
const trustWorkDir = `cc_count=${GIT_CONFIG_COUNT:-0}
export "GIT_CONFIG_KEY_$cc_count=safe.directory" "GIT_CONFIG_VALUE_$cc_count=*" GIT_CONFIG_COUNT=$((cc_count + 1))
`

// planScript is what the supervisor needs to know of the job.
func planScript(job Job) []byte {
	var script bytes.Buffer
	fmt.Fprintf(&script, "cc_deadline=%.0f cc_processes=%d\n", math.Ceil((job.Limits.Timeout + deadlineGrace).Seconds()), job.Limits.Processes)
	if isImageProgram(job.Cmd[0]) && !job.Installs {
		fmt.Fprintf(&script, "cc_program=%s\n", shell.Quote(job.Cmd[0]))
	}
	if searchPath, ok := job.Env["PATH"]; ok {
		fmt.Fprintf(&script, "cc_path=%s\n", shell.Quote(searchPath))
	}
	if len(job.Path) > 0 {
		fmt.Fprintf(&script, "cc_path=%s:$cc_path\n", shell.Quote(strings.Join(job.Path, ":")))
	}
	var words []string
	for _, name := range job.Collect {
		words = append(words, shell.Quote("./work/"+name))
	}
	for _, pattern := range job.Reports {
		words = append(words, strings.ReplaceAll(shell.Quote("."+strings.TrimPrefix(absolute(pattern), box.Scratch)), "*", "'*'"))
	}
	fmt.Fprintf(&script, "cc_collect=%s\n", shell.Quote(strings.Join(words, " ")))
	return script.Bytes()
}

// absolute takes a relative path to start at WorkDir.
func absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return WorkDir + "/" + name
}

// isImageProgram tells a program that the image must supply from one among the
// job's files, whose absence is the job's own failure.
func isImageProgram(name string) bool {
	if path.IsAbs(name) {
		return !strings.HasPrefix(name, box.Scratch+"/")
	}
	return !strings.Contains(name, "/")
}

func launchScript(job Job) []byte {
	env := map[string]string{"HOME": box.Scratch + "/home", "LANG": "C.UTF-8"}
	maps.Copy(env, job.Env)
	var script bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(env)) {
		fmt.Fprintf(&script, "export %s=%s\n", name, shell.Quote(env[name]))
	}
	if len(job.Path) > 0 {
		fmt.Fprintf(&script, "export PATH=%s:\"$PATH\"\n", shell.Quote(strings.Join(job.Path, ":")))
	}
	if len(job.ReadOnly) > 0 {
		script.WriteString(trustWorkDir)
	}
	fmt.Fprintf(&script, "cc_dir=%s cc_before=%s\n", shell.Quote(job.Dir), shell.Quote(job.Before))
	if job.CombineOutput {
		script.WriteString("cc_combine=1\n")
	}
	script.WriteString("set --")
	for _, arg := range job.Cmd {
		script.WriteString(" " + shell.Quote(arg))
	}
	script.WriteString("\n" + images.Launch())
	return script.Bytes()
}
