package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crosscheck/sandbox"
)

// AuditVersion changes when a field of [Audit] is removed or changes its meaning.
const AuditVersion = 1

// The values of [Finding.Status].
const (
	Enforced    = "enforced"
	NotEnforced = "not_enforced"
	// NotTested is for a probe that could not run, or whose control failed.
	NotTested = "not_tested"
)

// probeTimeout bounds each job but the one that tries the time limit.
const probeTimeout = time.Minute

// A Runner runs one job in a sandbox of its own.
type Runner interface {
	Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error)
}

// A Target is the sandbox to probe.
type Target struct {
	Sandbox Runner
	Image   string
	// Limits are the operator's. A probe of a ceiling sets a low one in its place.
	Limits sandbox.Limits
	// Folders are on this machine. Each holds a file of ours while a job looks for it.
	Folders  []string
	Progress func(string)
}

// A Finding is what one probe showed.
type Finding struct {
	Name    string `json:"name" jsonschema:"The [probe](operating.md#doctor---isolation)."`
	Status  string `json:"status" jsonschema:"One of enforced, not_enforced and not_tested."`
	Detail  string `json:"detail" jsonschema:"What it saw."`
	Control string `json:"control,omitempty" jsonschema:"What had to work for the probe to count."`
}

// An Audit says what a sandbox enforces.
type Audit struct {
	Version     int               `json:"version" jsonschema:"The format, which is 1. It changes only if a field goes or changes its meaning."`
	Crosscheck  string            `json:"crosscheck" jsonschema:"The version of crosscheck."`
	Time        time.Time         `json:"time" jsonschema:"When the probes ran."`
	Isolation   sandbox.Isolation `json:"isolation" jsonschema:"What they ran in, as in the result of [verify](tools.md#verify)."`
	Kernel      string            `json:"kernel" jsonschema:"The kernel that a job sees."`
	AllEnforced bool              `json:"all_enforced" jsonschema:"Whether every probe found its protection enforced."`
	Probes      []Finding         `json:"probes" jsonschema:"What each probe showed."`
}

// A probe's error means that it shows nothing either way.
type probe struct {
	name, control string
	try           func(*prober, context.Context) (holds bool, detail string, err error)
}

// The names are those of Isolation.Unenforced, where it has one.
var probes = []probe{
	{"network", "each job reaches a listener of its own", (*prober).network},
	{"host_files", "the job reads a file that it was sent", (*prober).hostFiles},
	{"mounts", "the table of mounts lists /sandbox", (*prober).mounts},
	{"variables", "the job sees a variable that it was given", (*prober).variables},
	{"fresh", "the first job sees its own files", (*prober).fresh},
	{"root_folder", "the same write works in /tmp", (*prober).rootFolder},
	{"read_only", "the same changes work on an ordinary file", (*prober).readOnly},
	{"privileges", "the job can give a file to its own user", (*prober).privileges},
	{"no_new_privileges", "the kernel reports the flag", (*prober).noNewPrivileges},
	{"status", "a job that exits 0 is reported so", (*prober).status},
	{"time", "the job starts and can sleep", (*prober).time},
	{"memory", "the job holds 1 MB", (*prober).memory},
	{"disk", "the job writes 1 MB to each folder", (*prober).disk},
	{"output", "the job's first line arrives", (*prober).output},
	{"processes", "the job starts four", (*prober).processes},
	{"cpu", "the same work is timed with a whole core", (*prober).cpu},
}

var errControl = errors.New("its control failed")

type prober struct {
	Target
	// declared is all that the back end has said that it does not enforce.
	declared []string
}

// Probe runs harmless jobs against files and listeners of its own, and passes
// all its text through hide. An error means that no job could run.
func Probe(ctx context.Context, target Target, hide func(string) string) (Audit, error) {
	p := &prober{Target: target}
	first, err := p.run(ctx, p.job(`echo control; read -r line </proc/version; echo "kernel $line"`))
	if err != nil {
		return Audit{}, fmt.Errorf("run a first job: %w", err)
	}
	audit := Audit{Version: AuditVersion, Isolation: first.Isolation, Kernel: hide(first.fact("kernel"))}
	for _, probe := range probes {
		p.Progress("probing " + probe.name)
		finding := p.find(ctx, probe)
		if ctx.Err() != nil {
			return Audit{}, errors.New("interrupted")
		}
		finding.Detail = hide(finding.Detail)
		audit.Probes = append(audit.Probes, finding)
	}
	audit.addDeclared(p.declared)
	audit.AllEnforced = !slices.ContainsFunc(audit.Probes, func(f Finding) bool { return f.Status != Enforced })
	return audit, nil
}

func (p *prober) find(ctx context.Context, probe probe) Finding {
	holds, detail, err := probe.try(p, ctx)
	finding := Finding{Name: probe.name, Status: NotEnforced, Detail: detail, Control: probe.control}
	if err != nil {
		finding.Status, finding.Detail = NotTested, err.Error()
	} else if holds {
		finding.Status = Enforced
	}
	return finding
}

// addDeclared believes a back end that admits a lack, whatever a probe saw.
func (a *Audit) addDeclared(names []string) {
	const admitted = "the back end says that it does not enforce this"
	a.Isolation.Unenforced = names
	for _, name := range names {
		i := slices.IndexFunc(a.Probes, func(f Finding) bool { return f.Name == name })
		if i < 0 {
			a.Probes = append(a.Probes, Finding{Name: name, Status: NotEnforced, Detail: admitted})
		} else if f := &a.Probes[i]; f.Status != NotEnforced {
			f.Status, f.Detail = NotEnforced, admitted+"; the probe: "+f.Detail
		}
	}
}

func (p *prober) job(script string, args ...string) sandbox.Job {
	job := sandbox.Job{Image: p.Image, Cmd: append([]string{"sh", "-c", script, "probe"}, args...), Limits: p.Limits, Progress: p.Progress}
	job.Limits.Timeout = probeTimeout
	return job
}

// run fails unless the job printed the line "control".
func (p *prober) run(ctx context.Context, job sandbox.Job) (answer, error) {
	result, err := p.Sandbox.Run(ctx, job)
	for _, name := range result.Isolation.Unenforced {
		if !slices.Contains(p.declared, name) {
			p.declared = append(p.declared, name)
		}
	}
	a := answer{result}
	if err == nil && !a.says("control") {
		err = fmt.Errorf("%w: %s", errControl, a.ending())
	}
	return a, err
}

// runWhole also fails unless the script reached its end.
func (p *prober) runWhole(ctx context.Context, job sandbox.Job) (answer, error) {
	job.Cmd[2] += "\necho; echo finished"
	a, err := p.run(ctx, job)
	if err == nil && !a.says("finished") {
		err = a.cutShort()
	}
	return a, err
}

// An answer is a job's result, whose lines each start with a key.
type answer struct{ sandbox.Result }

func (a answer) facts(key string) (values []string) {
	for line := range strings.Lines(a.Stdout) {
		if words := strings.Fields(line); len(words) > 0 && words[0] == key {
			values = append(values, strings.Join(words[1:], " "))
		}
	}
	return values
}

// fact returns the last value of a key, or "".
func (a answer) fact(key string) string {
	if values := a.facts(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (a answer) says(key string) bool { return len(a.facts(key)) > 0 }

func (a answer) ending() string {
	return fmt.Sprintf("the job ended as %s, with status %d: %.300s", a.Outcome, a.ExitCode, cmp.Or(strings.TrimSpace(a.Stderr), "it gave no reason"))
}

func (a answer) cutShort() error { return errors.New("it did not finish: " + a.ending()) }
