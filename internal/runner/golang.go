package runner

import (
	"cmp"
	_ "embed" // for the scripts
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

var (
	//go:embed golang_exec.sh
	goExecScript string
	//go:embed golang_stderr.sh
	copyStderrScript string
	//go:embed golang_unplant.sh
	goUnplantScript string
)

const (
	goExecTool     = "go-exec.sh"
	copyStderrTool = "copy-stderr.sh"
	stderrFile     = reportsDir + "/stderr"
	goListEnd      = "end-of-listing"
)

// crossCompiling matches the variables with which go picks its own -exec.
var crossCompiling = lazy.Regexp(`^(GOOS=|GOARCH=|GOFLAGS=.*-exec)`)

func attachGo(c command) *Session {
	if c.program() != "go" {
		return nil
	}
	args, ok := parseGoTest(c.argv[1:])
	if !ok || args.runsNoTests() {
		return nil
	}
	start := slices.Concat(c.argv[:1], args.chdir)
	// Any -count turns the test cache off, and the command's own comes later and wins.
	own := []string{"test", "-json", "-count=1"}
	if _, has := args.flags["exec"]; !has && !slices.ContainsFunc(c.wrapper, crossCompiling.MatchString) {
		own = append(own, "-exec=/bin/sh "+toolsDir+"/"+goExecTool)
	}
	stream := newGoStream(args, project.Locate(c.dir, args.flags["C"]), c.jobTree())
	session := &Session{
		Runner:  "go test",
		Tools:   map[string]string{goExecTool: goExecScript, copyStderrTool: copyStderrScript},
		Reports: []string{stderrFile},
		Stdout:  stream,
	}
	list := c.with(slices.Concat(start, []string{"list", "-e", "-deps", "-test", "-f", goListFormat}, args.loading, args.packages)...)
	before := []string{savingOutput(list, "&1")}
	var unplanted string
	if c.canary != nil {
		stream.planting, unplanted = plantGo(c.canary, args, stream.sources, stream.dir)
	}
	if p := stream.planting; p != nil {
		session.Planted, own = true, append(own, goOverlayFlag)
		maps.Copy(session.Tools, p.tools)
		if !p.unfiltered {
			args.rest[args.runAt] += "|" + p.ending + "$"
		}
		settings := savingOutput(c.with(slices.Concat(start, []string{"env", "GOROOT", "GOFLAGS"})...), "&1")
		before = append(before, "crosscheck_go=$("+settings+")", "crosscheck_overlay="+goOverlayFlag, goUnplantScript)
	}
	session.Cmd = c.with(slices.Concat(start, own, args.rest)...)
	session.Before = strings.Join(append(before, "echo "+goListEnd, runningThrough(copyStderrTool+" "+stderrFile)), "\n")
	session.Read = func(files map[string][]byte) Report {
		report := stream.report(string(files[stderrFile]))
		report.Unplanted = cmp.Or(unplanted, report.Unplanted)
		return report
	}
	return session
}
