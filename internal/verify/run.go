package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/environment"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/shell"
	"crosscheck/sandbox"
)

// eventsPerByte is room for the structured stream that stands in for a runner's
// plain output.
const eventsPerByte = 8

// unprepared ends the output of a job that never got to its command.
const unprepared = "the tests did not start, since a command that prepares them failed or called exit"

// An observation is one run of one suite.
type observation struct {
	sandbox.Result
	// runner is empty, and report zero, if only the exit status can judge.
	runner string
	report runner.Report
	// canary is nil unless one was planted.
	canary *runner.Canary
}

// whole reports whether every test has its result.
func (o observation) whole() bool {
	return o.runner != "" && o.Outcome == sandbox.Exited && !o.ReplacedReadOnly && o.report.Incomplete == "" && len(o.report.Errors) == 0
}

func (o observation) isUnprepared() bool {
	return o.ExitCode != 0 && strings.HasSuffix(o.Stdout+o.Stderr, unprepared+"\n")
}

// limitedJob holds the caller's limits, else the suite's, to the ceilings.
func (p *Project) limitedJob(s project.Suite) (sandbox.Job, error) {
	command := Command{Argv: s.Cmd, TimeoutS: cmp.Or(p.in.TimeoutS, s.TimeoutS), MemoryMB: cmp.Or(p.in.MemoryMB, s.MemoryMB)}
	return p.verifier.Plan(command, p.verifier.Settings.TimeoutS, defaultMemoryMB)
}

// job returns the session too, which is nil if only the exit status can judge.
func (p *Project) job(s setting, on tree) (sandbox.Job, *runner.Session, error) {
	job, err := p.limitedJob(s.Suite)
	job.Image, job.Dir, job.Path, job.Progress = s.env.ID, s.Dir, s.Recipe.Path, p.progress
	prepare := slices.Concat(s.Prepare, s.OwnPrepare)
	job.CombineOutput, job.Installs = true, len(prepare) > 0 && s.env.Name != "" || len(s.OwnPrepare) > 0
	on.stage(&job, p.ignored)
	job.Base.Source, job.Base.Unsteady = p.source, p.unsteady()
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		service := s.Services[name]
		job.Services = append(job.Services, sandbox.Service{
			Name: name, Image: service.Image, Cmd: service.Cmd, Env: service.Env, Port: service.Port, Ready: service.Ready,
			Writable: service.Writable, MemoryMB: cmp.Or(service.MemoryMB, min(1024, p.verifier.Settings.MaxMemoryMB)),
		})
	}

	job.Env, job.Tools = s.Recipe.Env, environment.ToolFiles(s.Recipe.Tools)
	var before []string
	if s.env.Name != "" {
		before = append(before, fmt.Sprintf("[ ! -f %s ] || . %[1]s", environment.Profile))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		before = append(before, "export "+name+"="+shell.Quote(s.Env[name]))
	}
	if len(prepare) > 0 {
		// They share the command's shell, where even an "exit 0" must not pass for its success.
		before = append(before, `trap 'cc_status=$?; echo "`+unprepared+`" >&2; exit $((cc_status + !cc_status))' EXIT`)
		for _, line := range prepare {
			before = append(before, "eval "+shell.Quote(line)+" </dev/null >&2 || exit")
		}
		before = append(before, "trap - EXIT", "cd "+shell.Quote(path.Join(project.WorkDir, s.Dir)))
	}
	session := p.session(s.Suite, on)
	if session != nil {
		job.Cmd, job.Reports, before = session.Cmd, session.Reports, append(before, session.Before)
		job.Tools = append(job.Tools, environment.ToolFiles(session.Tools)...)
		if session.Stdout != nil {
			job.Watch, job.CombineOutput = session.Stdout, false
			job.Limits.OutputMB *= eventsPerByte
		}
	}
	job.Before = strings.Join(before, "\n")
	return job, session, err
}

// observe runs a suite once. With an error, only the output and isolation are set.
func (p *Project) observe(ctx context.Context, s setting, on tree) (observation, error) {
	job, session, err := p.job(s, on)
	if err != nil {
		return observation{}, err
	}
	job.Image = p.withBuildCache(ctx, s)
	var o observation
	o.Result, err = p.verifier.Sandbox.Run(ctx, job)
	o.Isolation.Image, o.Limits.OutputMB = s.env.Base, p.verifier.Settings.OutputMB
	if err != nil {
		// The job knows its image only by id.
		return o, renamed(err, job.Image, s.env.Base)
	}
	if err := p.verifier.checkRunner(ctx, job, o.Result); err != nil {
		return o, err
	}
	if session != nil {
		o.runner, o.report = session.Runner, session.Read(o.Reports)
		if o.Reports = nil; session.Stdout != nil {
			o.Stdout = o.report.Output
		}
		if session.Planted {
			o.canary = on.canary
		}
	}
	return o, nil
}
