package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

// Draft returns a project.json for the working tree, and where it belongs. The
// doubts are what its author still has to settle.
func (v *Verifier) Draft(ctx context.Context, in Input) (name string, text []byte, doubts []string, err error) {
	p, err := v.snapshot(ctx, in, false, func(string) {})
	if err != nil {
		return "", nil, nil, err
	}
	defer p.Close()
	suites := project.InScope(p.planner.Plan(project.NewTree(p.whole)), p.planner.Dir)
	suites = slices.DeleteFunc(suites, func(s project.Suite) bool { return !s.HasTests() })
	if len(suites) == 0 {
		return "", nil, nil, invalid("no Go, Python, Node or Cargo project with tests was detected: give an image and the test command, as in `crosscheck init --image maven:3 -- mvn -B -o test`")
	}
	for _, s := range suites {
		if err := errors.Join(s.CmdProblem, s.RecipeProblem); err != nil {
			doubts = append(doubts, err.Error())
		} else if runner.Attach(s.Cmd, s.Dir, p.whole) == nil {
			doubts = append(doubts, fmt.Sprintf(`only the exit status of %s can judge: if it writes JUnit XML, give its suite a "report", and if it needs packages, a "setup"`, label(s)))
		}
	}
	return filepath.Join(p.Dir, project.FileName), project.Draft(suites, p.planner.Dir, in.Image), doubts, nil
}

// Prebuild builds the environments that verify would use, and returns their names.
func (v *Verifier) Prebuild(ctx context.Context, in Input, progress func(string)) (names []string, err error) {
	err = v.eachSetting(ctx, in, progress, func(p *Project, s setting) {
		names = append(names, cmp.Or(s.env.Name, s.env.Base))
		if request, ok := p.cacheRequest(s); ok {
			name, err := v.Environments.BuildCache(ctx, request, progress)
			if names = append(names, name); err != nil {
				progress("no build cache for " + label(s.Suite) + ": " + WithOutput(err).Error())
			}
		}
	})
	return names, err
}

// NeededImages builds the environments too, and names the images that verify would run.
func (v *Verifier) NeededImages(ctx context.Context, in Input, progress func(string)) (names []string, err error) {
	err = v.eachSetting(ctx, in, progress, func(_ *Project, s setting) {
		names = append(names, cmp.Or(s.env.Name, s.env.Base), s.env.Base)
		for _, service := range s.Services {
			names = append(names, service.Image)
		}
	})
	return names, err
}

func (v *Verifier) eachSetting(ctx context.Context, in Input, progress func(string), use func(*Project, setting)) error {
	p, err := v.Open(ctx, in, false, progress)
	if err != nil {
		return err
	}
	defer p.Close()
	if p.local {
		return errors.New("the local back end has no images: start a Docker engine")
	}
	changed := tree{snapshot: p.whole}
	chosen, err := p.plan(changed, p.whole.Changed(nil), true)
	if err != nil {
		return err
	}
	for _, s := range slices.DeleteFunc(chosen.suites, func(s planned) bool { return s.removed }) {
		j := judged{planned: s}
		j.setting, j.err = p.setUp(ctx, s.Suite, s.approved)
		var approval Result
		if p.addApproval(&approval, []judged{j}); j.err != nil {
			return fmt.Errorf("%w%s", WithOutput(j.err), strings.Replace(approval.Reason, ". ", "\n", 1))
		}
		if approval.Approval != nil {
			progress("built without the change's dependencies: to allow them, run `" + approval.Approval.Command + "`")
		}
		use(p, j.setting)
	}
	return nil
}
