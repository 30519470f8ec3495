// Package analysis verifies a statistical analysis that is written twice, in
// Python and in R.
//
// Start with [Analyst.Verify]. The scripts run in the sandbox, each without the
// other, and all judging happens here. A pass shows that the numbers agree and
// meet the declared checks. It does not show that the analysis is right.
package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/receipt"
	"crosscheck/internal/statedir"
	"crosscheck/internal/verify"
)

const (
	intakePhase = iota + 1
	transformPhase
	consistencyPhase
	rerunPhase
	comparePhase
	reportPhase
)

// Input is verify_analysis's arguments.
type Input struct {
	ProjectPath string   `json:"project_path" jsonschema:"The project's YAML file, inside the project root."`
	Phases      []int    `json:"phases,omitempty" jsonschema:"Any of 1 intake, 2 transforms, 3 consistency, 4 reproducibility and 5 the comparison with R. Default: all."`
	SkipR       bool     `json:"skip_r,omitempty" jsonschema:"Leave out the replication in R."`
	Seed        *int64   `json:"seed,omitempty" jsonschema:"Overrides the project's."`
	Perturb     bool     `json:"perturb,omitempty" jsonschema:"Also run on altered data, which exposes hard-coded results."`
	TimeoutS    *float64 `json:"timeout_s,omitempty" jsonschema:"Each script's time limit in seconds. Default: 300."`
	MemoryMB    *int     `json:"memory_mb,omitempty" jsonschema:"Each script's memory limit. Default: 2048."`
}

// An Operator is what was decided on the command line. No caller can ask for it.
type Operator struct {
	// OutDir, else crossverify_out/STEM under OutUnder, else that under the project's folder, gets the reports.
	OutDir, OutUnder            string
	AllowExternal, ForceContain bool
}

// An Analyst holds what the operator has decided.
type Analyst struct {
	Verifier *verify.Verifier
	Settings config.Analysis
	Operator Operator
	// MemoryDir keeps each project's last tolerances.
	MemoryDir string
}

type phaseSet [reportPhase + 1]bool

func choosePhases(numbers []int) (chosen phaseSet, ignored []int) {
	for phase := intakePhase; phase <= reportPhase; phase++ {
		chosen[phase] = len(numbers) == 0 || slices.Contains(numbers, phase)
	}
	return chosen, slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n >= intakePhase && n <= reportPhase })
}

// Verify never fails: bad input and a crash are verdicts too.
func (a *Analyst) Verify(ctx context.Context, in Input, progress func(string)) Result {
	s := &session{Analyst: a, in: in, progress: progress, result: Result{ScopeCaveat: scopeCaveat}}
	defer s.close()
	id, notes, err := a.Verifier.AnalysisWithReceipt(ctx, func(ctx context.Context) verify.Analysis {
		if err := s.verify(ctx); err != nil {
			s.giveUp(err)
		}
		return verify.Analysis{Verdict: s.result.Verdict, Arguments: in, Result: s.result, Output: string(jsondoc.Encode(s.result)), Tree: s.tree}
	})
	if err != nil {
		s.giveUp(err)
	}
	s.result.Receipt, s.result.Warnings = id, append(s.result.Warnings, notes...)
	if s.result.Report != nil {
		if err := s.writeReports(); err != nil {
			s.warn("the reports were not written, so any that are there are an earlier run's: %v", err)
		}
	} else if s.output != nil && s.result.Verdict == verify.Error {
		if err := s.withdrawReports(); err != nil {
			s.warn("an earlier run's reports are still there: %v", err)
		}
	}
	return s.result
}

// A session is one run of one project.
type session struct {
	*Analyst
	in       Input
	progress func(string)
	phases   phaseSet
	*project
	tree    receipt.Tree
	files   *files
	runs    *runs
	output  *outputFolder
	closers []func() error
	result  Result
}

func (s *session) close() {
	for _, closer := range s.closers {
		_ = closer() // nothing that was written is among them
	}
}

func (s *session) warn(format string, args ...any) {
	s.result.Warnings = append(s.result.Warnings, fmt.Sprintf(format, args...))
}

// problems make a project invalid.
type problems []string

func (p problems) Error() string { return strings.Join(p[:min(len(p), 5)], "; ") }

func (s *session) giveUp(err error) {
	r := &s.result
	r.Verdict, r.Reason, r.Report = verify.VerdictOf(err), err.Error(), nil
	if found, are := errors.AsType[problems](err); are {
		r.Verdict, r.Problems = verify.Invalid, found
	} else if r.Verdict == verify.Invalid {
		r.Problems = []string{r.Reason}
	} else {
		r.Error = r.Reason
	}
	if c, crashed := errors.AsType[*crash](err); crashed {
		r.Stdout, r.Stderr = c.stdout, c.stderr
	}
}

func (s *session) verify(ctx context.Context) (err error) {
	var ignored []int
	if s.phases, ignored = choosePhases(s.in.Phases); s.phases == (phaseSet{}) {
		return problems{fmt.Sprintf("phases is %v: give numbers from 1 to 6", ignored)}
	} else if len(ignored) > 0 {
		s.warn("phases %v do not exist, and were ignored", ignored)
	}
	if s.project, err = s.open(s.in.ProjectPath, s.in.Seed); err != nil {
		return err
	}
	if s.result.Warnings = append(s.result.Warnings, s.warnings...); len(s.problems) > 0 {
		return problems(s.problems)
	}
	limited, err := s.Verifier.Plan(verify.Command{TimeoutS: s.in.TimeoutS, MemoryMB: s.in.MemoryMB}, s.Settings.TimeoutS, s.Settings.MemoryMB)
	if err != nil {
		return err
	}
	if err := s.takeFiles(ctx); err != nil {
		return err
	}
	if s.output, err = s.openOutput(); err != nil {
		return err
	}
	s.closers = append(s.closers, s.output.root.Close)
	if s.runs, err = s.runAll(ctx, limited); err != nil {
		return err
	}
	return s.judge(ctx)
}

// loosened compares the tolerances with the last run's, and stores them for the next.
func (s *session) loosened() []Loosening {
	const keptProjects = 1000
	memory, key := statedir.Dir{Path: s.MemoryDir, Version: 1, Keep: keptProjects}, receipt.Hash([]byte(s.file))
	var last tolerances
	found, err := memory.Get(key, &last)
	if err = errors.Join(err, memory.Put(key, s.tolerances)); err != nil {
		s.warn("tolerances cannot be compared between runs: %v", err)
	}
	if !found {
		return []Loosening{}
	}
	return s.tolerances.looserThan(last)
}
