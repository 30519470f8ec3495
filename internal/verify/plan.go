package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/environment"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

const maxSuitesRun = 200

// A planned suite is one as it will run on the change.
type planned struct {
	project.Suite
	// before is the suite at the trusted commit, and nil if it could not run there.
	before *project.Suite
	// removed says that the change deletes its module.
	removed bool
	// approved says that the operator has approved its recipe.
	approved bool
	// doubt is set if it runs without the dependencies that the change asks
	// for, and wanted if the operator can approve those.
	doubt  *Flag
	wanted *environment.Wanted
}

// A plan is what runs for one change.
type plan struct {
	suites []planned
	// spared names the suites that the change seems not to bear on.
	spared []string
	// several says that the folder has so many that a test's name needs its suite's.
	several bool
}

// plan chooses the suites that a change calls for, or every one.
func (p *Project) plan(changed tree, paths []string, every bool) (plan, error) {
	after := p.trustedSuites
	if len(paths) > 0 {
		after = p.planner.Plan(project.NewTree(changed))
	}
	all, err := p.pair(after)
	if err != nil {
		return plan{}, err
	}
	suites := make([]project.Suite, len(all))
	for i, one := range all {
		suites[i] = one.Suite
	}
	inScope, affected := namesOfSuites(project.InScope(suites, p.planner.Dir)), p.affected(all, suites, changed, paths)
	all = slices.DeleteFunc(all, func(s planned) bool { return !inScope[s.Name] })
	every = every || !slices.ContainsFunc(all, func(s planned) bool { return affected[s.Name] })

	var chosen plan
	var idle []planned
	withTests := 0
	for _, s := range all {
		if s.HasTests() {
			withTests++
		}
		switch {
		case s.HasTests() && (every || affected[s.Name]), s.BuildOnly && affected[s.Name] && !s.removed:
			chosen.suites = append(chosen.suites, s)
		case s.HasTests():
			chosen.spared = append(chosen.spared, s.Name)
		case every || affected[s.Name]:
			idle = append(idle, s)
		}
	}
	if chosen.several = withTests > 1; len(chosen.suites) == 0 {
		return plan{}, errNothingToRun(idle)
	}
	// A module with no tests of its own can still have changed what is installed.
	for _, s := range idle {
		if first := &chosen.suites[0]; s.doubt != nil && first.doubt == nil {
			first.doubt, first.wanted = s.doubt, s.wanted
		}
	}
	return chosen, p.check(chosen.suites, changed)
}

func (p *Project) affected(all []planned, suites []project.Suite, changed tree, paths []string) map[string]bool {
	affected := namesOfSuites(project.Affected(suites, paths))
	if len(paths) > 0 && len(affected) < len(suites) {
		affected = namesOfSuites(project.Affected(project.WithUndeclaredUses(project.NewTree(changed), suites), paths))
	}
	// The trusted commit has a say, or a new manifest could fence a suite off from its own files.
	before := namesOfSuites(project.Affected(p.trustedSuites, slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return !slices.ContainsFunc(p.trustedSuites, func(s project.Suite) bool { return project.Within(s.Dir, name) })
	})))
	for _, s := range all {
		if s.doubt != nil || s.before != nil && (before[s.before.Name] || s.before.Recipe.Hash() != s.Recipe.Hash()) {
			affected[s.Name] = true
		}
	}
	return affected
}

func namesOfSuites(suites []project.Suite) map[string]bool {
	names := make(map[string]bool, len(suites))
	for _, s := range suites {
		names[s.Name] = true
	}
	return names
}

func errNothingToRun(modules []planned) error {
	const next = "give the test command as cmd (after -- on the command line), or list suites in " + project.FileName
	if len(modules) == 0 {
		return invalid("cmd is required, since no Go, Python, Node or Cargo project was detected: %s", next)
	}
	var names []string
	for _, module := range modules {
		names = append(names, fmt.Sprintf("%s in %q", module.Language, module.Dir))
	}
	return invalid("no tests were detected for %s: %s", phrase.List(names, 5), next)
}

// check refuses a plan before any of it runs.
func (p *Project) check(suites []planned, changed tree) error {
	if len(suites) > maxSuitesRun {
		return invalid("the change calls for %d suites, over the limit of %d: name a dir, or list suites in %s", len(suites), maxSuitesRun, project.FileName)
	}
	reported := false
	for _, s := range suites {
		if err := p.checkSuite(s); err != nil {
			return err
		}
		reported = reported || p.session(s.Suite, changed) != nil
	}
	if !reported && (len(p.mustPass()) > 0 || p.in.IgnoreExistingFailures != nil && *p.in.IgnoreExistingFailures) {
		return invalid("must_pass and ignore_existing_failures need single tests' results, and %q is no known runner: call the runner itself, or give the suite a report in %s",
			strings.Join(suites[0].Cmd, " "), project.FileName)
	}
	return nil
}

func (p *Project) checkSuite(s planned) error {
	problem := s.CmdProblem
	if !p.local && !p.canSkipSetUp() {
		problem = cmp.Or(problem, s.RecipeProblem)
	}
	if problem != nil && !s.removed {
		return BadInput(problem)
	}
	if _, err := p.limitedJob(s.Suite); err != nil {
		return fmt.Errorf("%s: %w", p.planner.File.Path, err)
	}
	for _, service := range s.Services {
		if err := p.checkService(service); err != nil {
			return fmt.Errorf("%s: services: %w", p.planner.File.Path, err)
		}
	}
	return nil
}

func (p *Project) checkService(service project.Service) error {
	switch settings := p.verifier.Settings; {
	case p.local:
		return fmt.Errorf("the local back end cannot run %s: start a Docker engine", service.Image)
	case service.MemoryMB > settings.MaxMemoryMB:
		return errOverMemory(service.MemoryMB, settings.MaxMemoryMB)
	default:
		return environment.CheckImage(settings, service.Image)
	}
}

// session returns nil for a suite that only its exit status can judge. The
// trusted commit says first what a script runs, so that a change cannot opt out.
func (p *Project) session(s project.Suite, on tree) *runner.Session {
	switch {
	case s.Cmd == nil:
		return nil
	case len(s.Reports) > 0:
		return runner.Declared(s.Cmd, s.Dir, s.Reports)
	case on.loneTest && on.canary == nil: // nothing else would show the runner that file
		return runner.Attach(s.Cmd, s.Dir, on)
	}
	if session := runner.AttachWith(s.Cmd, s.Dir, p.trusted, on.canary); session != nil {
		return session
	}
	return runner.AttachWith(s.Cmd, s.Dir, on, on.canary)
}
