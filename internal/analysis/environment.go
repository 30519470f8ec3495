package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/images"
	"crosscheck/internal/environment"
	recipes "crosscheck/internal/project"
	"crosscheck/internal/shell"
	"crosscheck/internal/verify"
)

const defaultRImage = "r-base:4.5.1"

// crossverify's adapters are written for pandas 2.
var defaultPythonPackages = []string{"pandas>=2,<3", "numpy", "scipy", "statsmodels", "scikit-learn"}

// recipe adds packages to the operator's image, or to the default ones.
func (a *Analyst) recipe(language string, packages []string) recipes.Recipe {
	r := recipes.Recipe{Language: recipes.Python, Image: a.Settings.PythonImage}
	install, defaults := "python3 -m pip install --no-cache-dir --disable-pip-version-check", defaultPythonPackages
	if language == rFile {
		r = recipes.Recipe{Image: a.Settings.RImage}
		install, defaults = "Rscript "+recipes.ToolsDir+"/packages.R", []string{"jsonlite"}
	}
	if r.Image == "" {
		packages = slices.Concat(defaults, packages)
	}
	for _, name := range packages {
		install += " " + shell.Quote(name)
	}
	if len(packages) > 0 {
		r.Install, r.Env = []string{install}, map[string]string{"PIP_BREAK_SYSTEM_PACKAGES": "1"}
	}
	if language == rFile {
		r.Image, r.Env, r.Tools = cmp.Or(r.Image, defaultRImage), nil, map[string]string{"packages.R": images.File("analysis-packages.R")}
	}
	return r
}

// Prebuild builds the default environments, and names all that a run needs.
func (a *Analyst) Prebuild(ctx context.Context, progress func(string)) (names []string, err error) {
	for _, language := range []string{pythonFile, rFile} {
		env, err := a.ensure(ctx, a.recipe(language, nil), progress)
		if err != nil {
			return nil, verify.WithOutput(err)
		}
		names = append(names, cmp.Or(env.Name, env.Base))
	}
	return names, nil
}

// ensure gives set-up the operator's tokens, since the recipe is ours or was approved.
func (a *Analyst) ensure(ctx context.Context, r recipes.Recipe, progress func(string)) (environment.Environment, error) {
	return a.Verifier.Environments.Ensure(ctx, environment.Request{Recipe: r, Project: "analysis", Progress: progress, Trusted: func() (bool, error) { return true, nil }})
}

// environments returns the zero value for the local back end, which has the host's packages.
func (s *session) environments(ctx context.Context, packages map[string][]string) (map[string]environment.Environment, error) {
	envs := map[string]environment.Environment{}
	if backend, err := s.Verifier.Sandbox.Backend(ctx); err != nil || backend == "local" {
		return envs, err
	}
	if err := s.needApproval(packages); err != nil {
		return nil, err
	}
	for _, language := range keysOf(packages) {
		env, err := s.ensure(ctx, s.recipe(language, packages[language]), s.progress)
		if failure, failed := errors.AsType[*environment.Failure](err); failed {
			return nil, &crash{message: fmt.Sprintf("the packages for %s could not be installed: %v (see stderr; analysis.%s_image can name an image that has them)", names[language], err, language), stderr: tail(failure.Output)}
		}
		if err != nil {
			// The caller chose no image, so even a refused one is not its mistake.
			return nil, fmt.Errorf("%s cannot run: %s (analysis.%s_image chooses the image)", names[language], err.Error(), language)
		}
		envs[language] = env
	}
	return envs, nil
}

// needApproval holds back what a project asks to install, since set-up has a network.
func (s *session) needApproval(packages map[string][]string) error {
	var wanted []environment.Wanted
	var waiting []string
	for _, language := range keysOf(packages) {
		if len(packages[language]) == 0 || s.Verifier.Operator.ApproveDependencies {
			continue
		}
		r := s.recipe(language, packages[language])
		if granted, err := s.Verifier.Approvals.Granted(r); err != nil {
			return err
		} else if !granted {
			wanted = append(wanted, environment.Want(recipes.Recipe{}, r, cmp.Or(r.Image, s.Verifier.Environments.DefaultImage(r))))
			waiting = append(waiting, packages[language]...)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	request, err := s.Verifier.Approvals.Ask(s.folder, wanted)
	if err != nil {
		return err
	}
	s.result.Approval = &verify.Approval{Hash: request.Hash, Command: "crosscheck approve " + request.Hash}
	return fmt.Errorf("installing %s needs the operator, who runs `%s`", strings.Join(waiting, ", "), s.result.Approval.Command)
}
