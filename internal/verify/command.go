package verify

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"crosscheck/internal/environment"
	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/sandbox"
)

const (
	minTimeoutS = 0.1
	minMemoryMB = 16
)

// A Command is what a caller asks to run. A nil limit takes the default.
type Command struct {
	Argv     []string
	Image    string
	TimeoutS *float64
	MemoryMB *int
}

// Plan holds a command to the operator's ceilings and allowlist, and returns
// its job, which has no files yet.
func (v *Verifier) Plan(c Command, defaultTimeoutS float64, defaultMemoryMB int) (sandbox.Job, error) {
	s := v.Settings
	timeoutS := *cmp.Or(c.TimeoutS, new(min(defaultTimeoutS, s.MaxTimeoutS)))
	memoryMB := *cmp.Or(c.MemoryMB, new(min(defaultMemoryMB, s.MaxMemoryMB)))
	var err error
	switch {
	case len(c.Argv) > 0 && strings.TrimSpace(c.Argv[0]) == "":
		err = invalid(`cmd starts with no program: give the test command as a list, such as ["go", "test", "./..."]`)
	case !(timeoutS >= minTimeoutS): // NaN too
		err = invalid("timeout_s is %v: give at least %v", timeoutS, minTimeoutS)
	case timeoutS > s.MaxTimeoutS:
		err = invalid("timeout_s is %v, over the ceiling of %v: ask for less, or raise sandbox.max_timeout_s", timeoutS, s.MaxTimeoutS)
	case memoryMB < minMemoryMB:
		err = invalid("memory_mb is %d: give at least %d", memoryMB, minMemoryMB)
	case memoryMB > s.MaxMemoryMB:
		err = errOverMemory(memoryMB, s.MaxMemoryMB)
	case c.Image != "":
		err = environment.CheckImage(s, c.Image)
	}
	return sandbox.Job{Image: c.Image, Cmd: c.Argv, Limits: sandbox.Limits{
		Timeout: time.Duration(timeoutS * float64(time.Second)), MemoryMB: memoryMB,
		DiskMB: s.DiskMB, OutputMB: s.OutputMB, CPUs: s.CPUs, Processes: s.MaxProcesses,
	}}, err
}

func errOverMemory(askedMB, ceilingMB int) error {
	return invalid("memory_mb is %d, over the ceiling of %d: ask for less, or raise sandbox.max_memory_mb", askedMB, ceilingMB)
}

// Run runs a job from [Verifier.Plan].
func (v *Verifier) Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error) {
	job, err := v.withImage(ctx, job)
	if err != nil {
		return sandbox.Result{}, err
	}
	job.Progress("running the command")
	return v.Sandbox.Run(ctx, job)
}

// Warm fetches a job's image and starts containers for it, so that a broken
// sandbox shows before anything is spent.
func (v *Verifier) Warm(ctx context.Context, job sandbox.Job) error {
	job, err := v.withImage(ctx, job)
	if err != nil {
		return err
	}
	return v.Sandbox.Warm(ctx, job)
}

func (v *Verifier) withImage(ctx context.Context, job sandbox.Job) (sandbox.Job, error) {
	backend, err := v.Sandbox.Backend(ctx)
	if err != nil || job.Image != "" || backend == "local" {
		return job, err
	}
	job.Image = v.Environments.DefaultImage(project.Recipe{Language: project.LanguageOf(job.Cmd)})
	if err := environment.CheckImage(v.Settings, job.Image); err != nil {
		return job, fmt.Errorf("no image is named, and the default %w", err)
	}
	return job, nil
}

// missingRunner is how Python and shells report a program that would come from
// the image, and not from a project.
var missingRunner = lazy.Regexp(`\A[^\n]*: (?:No module named (pytest|coverage|tox|nox|nose2|mypy|ruff|flake8|pylint)|([\w.-]+): (?:command )?not found)\n\z`)

// checkRunner tells a test runner that the image lacks from a failed test. A
// job can print anything, so a run with none of its files has to agree.
func (v *Verifier) checkRunner(ctx context.Context, job sandbox.Job, run sandbox.Result) error {
	names := missingRunner.FindStringSubmatch(run.Stdout)
	if run.ExitCode == 0 || names == nil {
		return nil
	}
	job.Base, job.Overlay, job.Dir, job.Watch, job.Services = sandbox.Tree{}, nil, "", nil, nil
	job.ReadOnly = nil
	if bare, err := v.Sandbox.Run(ctx, job); err != nil || bare.Stdout != run.Stdout {
		return err
	}
	return reworded{sandbox.ErrNoProgram, fmt.Sprintf("the sandbox has no %s: list it among the project's dependencies, name an image that has it, or install it for the local back end", names[1]+names[2])}
}

// Ending says how a run ended, and which limit to raise if one stopped it.
func Ending(run sandbox.Result) string {
	limits := run.Limits
	var ending string
	switch run.Outcome {
	case sandbox.Timeout:
		ending = fmt.Sprintf("the command was stopped at its time limit of %v s (timeout_s)", limits.Timeout.Seconds())
	case sandbox.OutOfMemory:
		ending = fmt.Sprintf("the command ran out of its %d MB of memory (memory_mb)", limits.MemoryMB)
	case sandbox.OutputLimit:
		ending = fmt.Sprintf("the command printed more than %d MB (sandbox.output_mb)", limits.OutputMB)
	case sandbox.DiskFull:
		ending = fmt.Sprintf("the command filled its %d MB of disk (sandbox.disk_mb, and at most half of memory_mb)", limits.DiskMB)
	default:
		ending = fmt.Sprintf("the command exited with status %d", run.ExitCode)
	}
	if run.ReplacedReadOnly {
		ending = "the command replaced a read-only file"
	}
	if run.HitProcessLimit {
		ending += fmt.Sprintf(", after reaching its limit of %d processes (sandbox.max_processes)", limits.Processes)
	}
	return ending
}
