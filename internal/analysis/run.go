package analysis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"crosscheck/images"
	"crosscheck/internal/environment"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/parallel"
	"crosscheck/sandbox"
)

const (
	reportPath  = sandbox.ReportsDir + "/report.json"
	resultsPath = sandbox.ReportsDir + "/results.json"
)

var names = map[string]string{pythonFile: "Python", rFile: "R"}

// runs holds the outcome of each container. One that was not wanted is nil.
type runs struct {
	python, pythonAgain, pythonPerturbed *outcome
	r, rAgain, rPerturbed                *outcome
	// A script that works on the real data alone has failed a check, and not crashed.
	pythonPerturbedErr, rPerturbedErr error
}

func (s *session) wantsValues() bool {
	return s.phases[consistencyPhase] || s.phases[rerunPhase] || s.phases[comparePhase]
}

func (s *session) wantsR() bool { return s.phases[comparePhase] && s.script != "" && !s.in.SkipR }

// runAll starts every container at once. The first crash stops the others.
func (s *session) runAll(ctx context.Context, limited sandbox.Job) (*runs, error) {
	packages := map[string][]string{pythonFile: s.pythonPackages}
	if s.wantsR() {
		packages[rFile] = s.rPackages
	}
	envs, err := s.environments(ctx, packages)
	if err != nil {
		return nil, err
	}
	r := &runs{}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var group parallel.Group
	start := func(wanted bool, language string, data *io.SectionReader, into **outcome, crashed *error) {
		if !wanted {
			return
		}
		group.Go(func() {
			var err error
			*into, err = s.runOne(ctx, limited, language, envs[language], data)
			if _, is := errors.AsType[*crash](err); is && crashed != nil {
				*crashed = err
			} else if err != nil {
				stop(err)
			}
		})
	}
	f := s.files
	s.progress("running the analysis")
	start(true, pythonFile, f.data, &r.python, nil)
	start(s.phases[rerunPhase], pythonFile, f.data, &r.pythonAgain, nil)
	start(s.wantsR(), rFile, f.data, &r.r, nil)
	start(s.wantsR() && s.phases[rerunPhase], rFile, f.data, &r.rAgain, nil)
	start(f.perturbed != nil && s.wantsValues(), pythonFile, f.perturbed, &r.pythonPerturbed, &r.pythonPerturbedErr)
	start(f.perturbed != nil && s.wantsR(), rFile, f.perturbed, &r.rPerturbed, &r.rPerturbedErr)
	group.Wait()
	return r, context.Cause(ctx)
}

func (s *session) runOne(ctx context.Context, job sandbox.Job, language string, env environment.Environment, data *io.SectionReader) (*outcome, error) {
	job.Image, job.Progress, job.Reports = env.ID, s.progress, []string{reportPath, resultsPath}
	job.Base.Files, job.Env = s.files.seenBy(language, data), map[string]string{"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"}
	if language == pythonFile {
		s.asPython(&job)
	} else {
		s.asR(&job)
	}
	ran, err := s.Verifier.Sandbox.Run(ctx, job)
	if err != nil {
		return nil, fmt.Errorf("%s could not run: %w", names[language], err)
	}
	ran.Isolation.Image = env.Base
	return readOutcome(language, ran, s.wantsValues())
}

func (s *session) asPython(job *sandbox.Job) {
	var columns []string
	for _, c := range s.checks {
		columns = append(columns, c.column)
	}
	for _, t := range s.transforms {
		columns = append(columns, t.column)
	}
	job.Cmd, job.Tools = []string{"python3", sandbox.ToolsDir + "/shim.py"}, []sandbox.File{sandbox.TextFile("shim.py", images.File("analysis.py"))}
	job.Env["MPLBACKEND"] = "Agg" // there is no display
	job.Stdin = jsondoc.Encode(map[string]any{
		"module": s.files.inJob(pythonFile), "data": s.files.inJob(dataFile), "seed": s.seed, "report": reportPath,
		"prepare": s.wantsValues() || s.phases[transformPhase], "run": s.wantsValues(), "columns": columns,
		"duplicates": slices.ContainsFunc(s.transforms, func(t transformCheck) bool { return t.kind == "no_duplicate_rows" }),
	})
}

func (s *session) asR(job *sandbox.Job) {
	seed := ""
	if s.seed != nil {
		seed = strconv.FormatInt(*s.seed, 10)
	}
	job.Cmd = []string{"Rscript", s.files.inJob(rFile), s.files.inJob(dataFile), resultsPath, seed}
	for variable, name := range map[string]string{"CROSSVERIFY_R": "crossverify.R", "R_PROFILE_USER": "analysis-profile.R"} {
		job.Tools, job.Env[variable] = append(job.Tools, sandbox.TextFile(name, images.File(name))), sandbox.ToolsDir+"/"+name
	}
	job.Env["CROSSCHECK_DATA"], job.Env["CROSSCHECK_REPORT"] = s.files.inJob(dataFile), reportPath
}
