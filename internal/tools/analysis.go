package tools

import (
	"context"
	"path/filepath"

	"crosscheck/internal/analysis"
	"crosscheck/internal/verify"
)

var (
	_ = define[AnalysisInput, analysis.Result](Tool{
		Title: "Verify a statistical analysis in Python and R",
		Description: "Runs a project's Python analysis and its R replication, each in a container with no network, checks the statistics and compares them. " +
			"On fail, read each hint and the warnings, and fix the code, not the tolerances. A pass shows agreement, not that the method is right. " +
			"It writes four reports under crossverify_out in the project's folder. The first call installs packages, and can take minutes.",
		Destructive: true,
	})
	_ = define[ValidateInput, analysis.Validation](Tool{
		Title:       "Check an analysis project",
		Description: "Checks a project.yaml for verify_analysis, and says where pandas and R would misread its data. It runs no code.",
		ReadOnly:    true,
	})
	_ = define[ScaffoldInput, analysis.Scaffolding](Tool{
		Title:       "Start an analysis project",
		Description: "Writes project.yaml, analysis.py and analysis.R for verify_analysis, as stubs to fill in. It never overwrites a file.",
	})
	_ = define[InspectInput, analysis.Inspection](Tool{
		Title:       "Describe a CSV file",
		Description: "Gives a CSV file's size, columns, types, missing values and summaries, and says where pandas and R would misread it. It runs no code, and takes a file of any size.",
		ReadOnly:    true,
	})
)

func (s *Service) analyst(p *parts) *analysis.Analyst {
	return &analysis.Analyst{Verifier: p.verifier, Settings: p.config.AnalysisSettings(), Operator: s.opts.Analysis, MemoryDir: filepath.Join(p.config.StateDir, "tolerances")}
}

// AnalysisImages builds the default environments of verify_analysis, and names them.
func (s *Service) AnalysisImages(ctx context.Context, progress func(string)) ([]string, error) {
	p, done, err := s.enter()
	if err != nil {
		return nil, err
	}
	defer done()
	names, err := s.analyst(p).Prebuild(ctx, func(message string) { progress(p.redactor.Credentials(message)) })
	return names, p.scrubbed(err)
}

// AnalysisInput is the arguments of verify_analysis.
type AnalysisInput struct {
	analysis.Input
	Tracking
}

func (AnalysisInput) tool() string { return "verify_analysis" }

func (in AnalysisInput) run(ctx context.Context, c *call) (any, int, error) {
	result := c.service.analyst(c.parts).Verify(ctx, in.Input, c.progress)
	return result, result.Verdict.ExitCode(), nil
}

// inForeground has a call's result redacted, stored and cut, and adds no argument.
type inForeground struct{}

func (inForeground) tracking() Tracking { return Tracking{} }

// ValidateInput is the arguments of validate_project.
type ValidateInput struct {
	ProjectPath string `json:"project_path" jsonschema:"The project's YAML file, inside the project root."`
	inForeground
}

func (ValidateInput) tool() string { return "validate_project" }

func (in ValidateInput) run(ctx context.Context, c *call) (any, int, error) {
	result := c.service.analyst(c.parts).Validate(ctx, in.ProjectPath, c.progress)
	return result, invalidUnless(result.OK), nil
}

// ScaffoldInput is the arguments of scaffold_project.
type ScaffoldInput struct {
	TargetDir string `json:"target_dir" jsonschema:"The folder, inside the project root. It is made if need be."`
}

func (ScaffoldInput) tool() string { return "scaffold_project" }

func (in ScaffoldInput) run(_ context.Context, c *call) (any, int, error) {
	result, err := c.service.analyst(c.parts).Scaffold(in.TargetDir)
	return result, 0, err
}

// InspectInput is the arguments of inspect_dataset.
type InspectInput struct {
	analysis.InspectInput
	inForeground
}

func (InspectInput) tool() string { return "inspect_dataset" }

func (in InspectInput) run(ctx context.Context, c *call) (any, int, error) {
	result := c.service.analyst(c.parts).Inspect(ctx, in.InspectInput, c.progress)
	return result, invalidUnless(result.Error == ""), nil
}

func invalidUnless(ok bool) (exitCode int) {
	if ok {
		return 0
	}
	return verify.Invalid.ExitCode()
}
