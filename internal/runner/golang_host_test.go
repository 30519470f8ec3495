package runner

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

// A hostJob runs sessions with this machine's toolchains, in a scratch folder
// that stands for /sandbox. Only the tests' own code runs in it.
type hostJob struct {
	t    *testing.T
	root string
	tree patchtest.Tree
	env  []string
	// image, if set, supplies the toolchain instead.
	image string
}

type hostResult struct {
	Report
	t      *testing.T
	code   int
	stderr string
}

func newHostJob(t *testing.T, files map[string]string) hostJob {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	rig.Write(t, filepath.Join(root, "work"), files)
	return hostJob{t: t, root: root, tree: files, env: append(os.Environ(), "GOPROXY=off", "GOFLAGS=", "GOTOOLCHAIN=local")}
}

// plain runs cmd with no session.
func (j hostJob) plain(dir string, cmd ...string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	process := exec.Command(cmd[0], cmd[1:]...)
	process.Dir, process.Env = filepath.Join(j.root, "work", dir), j.env
	if j.image != "" {
		process = rig.Command(j.t, j.image, j.root, process.Dir, cmd...)
	}
	process.Stdout, process.Stderr = &out, &errOut
	if err := process.Run(); process.ProcessState == nil {
		j.t.Fatal(err)
	}
	return j.inward(out.String()), j.inward(errOut.String()), process.ProcessState.ExitCode()
}

func (j hostJob) inward(text string) string  { return strings.ReplaceAll(text, j.root, "/sandbox") }
func (j hostJob) outward(text string) string { return strings.ReplaceAll(text, "/sandbox", j.root) }

func (j hostJob) attach(dir string, cmd ...string) hostResult {
	j.t.Helper()
	return j.run(dir, Attach(cmd, dir, j.tree))
}

func (j hostJob) run(dir string, session *Session) hostResult {
	j.t.Helper()
	if session == nil {
		j.t.Fatal("no runner took the command")
	}
	if err := os.RemoveAll(j.outward(reportsDir)); err != nil {
		j.t.Fatal(err)
	}
	rig.Write(j.t, j.root, map[string]string{"reports/.keep": ""})
	for name, text := range session.Tools {
		rig.Write(j.t, j.outward(toolsDir), map[string]string{name: j.outward(text)})
	}
	cmd := []string{"/bin/sh", "-c", j.outward(session.Before) + "\nexec \"$@\"", "sh"}
	for _, word := range session.Cmd {
		cmd = append(cmd, j.outward(word))
	}
	stdout, stderr, code := j.plain(dir, cmd...)
	if session.Stdout != nil {
		_, _ = io.WriteString(session.Stdout, stdout)
	}
	files := map[string][]byte{}
	for _, pattern := range session.Reports {
		if !strings.HasPrefix(pattern, "/") {
			pattern = workDir + "/" + pattern
		}
		names, _ := filepath.Glob(j.outward(pattern))
		for _, name := range names {
			_ = filepath.WalkDir(name, func(name string, _ fs.DirEntry, _ error) error {
				if data, err := os.ReadFile(name); err == nil {
					files[j.inward(name)] = []byte(j.inward(string(data)))
				}
				return nil
			})
		}
	}
	return hostResult{session.Read(files), j.t, code, stderr}
}

// is checks every result, and that Incomplete holds the text, or is empty if that is.
func (r hostResult) is(want map[string]Status, incomplete string) hostResult {
	r.t.Helper()
	got := map[string]Status{}
	for _, test := range r.Tests {
		got[test.Name] = test.Status
	}
	if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		r.t.Errorf("tests = %v, want %v\n%.3000s\n%.3000s", got, want, r.Output, r.stderr)
	}
	if !strings.Contains(r.Incomplete, incomplete) || incomplete == "" && r.Incomplete != "" {
		r.t.Errorf("Incomplete = %q, want %q", r.Incomplete, incomplete)
	}
	return r
}

// says checks the message of a test or an error. A part that starts with ! must be absent.
func (r hostResult) says(name string, parts ...string) hostResult {
	r.t.Helper()
	for _, test := range append(r.Errors, r.Tests...) {
		if test.Name != name {
			continue
		}
		for _, part := range parts {
			if text, absent := strings.CutPrefix(part, "!"); strings.Contains(test.Message, text) == absent {
				r.t.Errorf("the message of %s does not fit %q:\n%s", name, part, test.Message)
			}
		}
		return r
	}
	r.t.Errorf("%s is in neither %v nor %v", name, r.Errors, r.Tests)
	return r
}

func (r hostResult) hasErrors(count int) hostResult {
	r.t.Helper()
	if len(r.Errors) != count {
		r.t.Errorf("Errors = %+v, want %d", r.Errors, count)
	}
	return r
}

// defines checks the File of some tests or errors.
func (r hostResult) defines(want map[string]string) {
	r.t.Helper()
	all := slices.Concat(r.Errors, r.Tests)
	for name, file := range want {
		if !slices.ContainsFunc(all, func(test Test) bool { return test.Name == name && test.File == file }) {
			r.t.Errorf("%s is not in %q: %+v", name, file, all)
		}
	}
}
