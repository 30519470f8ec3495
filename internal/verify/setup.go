package verify

import (
	"context"
	"errors"
	"fmt"

	"crosscheck/internal/environment"
	"crosscheck/internal/project"
)

// A setting is a suite with the environment that it will run in.
type setting struct {
	project.Suite
	env environment.Environment
	// skipped is why set-up was left out, if it was.
	skipped error
}

// setUp finds or builds the suite's environment.
func (p *Project) setUp(ctx context.Context, s project.Suite, approved bool) (setting, error) {
	withoutSetUp := s.WithoutSetUp()
	if p.local {
		if s.Recipe.Dockerfile != "" {
			return setting{Suite: s}, fmt.Errorf("the local back end cannot build %s: start a Docker engine", s.Recipe.Dockerfile)
		}
		return setting{Suite: withoutSetUp, env: environment.Environment{ID: s.Recipe.Image, Base: s.Recipe.Image}}, nil
	}
	request := environment.Request{
		Recipe: s.Recipe, Project: p.whole.Dir, Progress: p.progress,
		Trusted: func() (bool, error) { return p.mayHaveTokens(ctx, s.Recipe, approved) },
	}
	if s.RecipeProblem != nil {
		request.Recipe = withoutSetUp.Recipe
	}
	env, err := p.ensure(ctx, request, approved)
	_, failed := errors.AsType[*environment.Failure](err)
	switch {
	case err == nil && s.RecipeProblem != nil:
		return setting{withoutSetUp, env, BadInput(s.RecipeProblem)}, nil //nolint:nilerr // the setting carries it
	case failed && p.canSkipSetUp():
		return setting{withoutSetUp, env, err}, nil
	}
	return setting{Suite: s, env: env}, err
}

// ensure tries a set-up that fails only once, however many changes need it.
func (p *Project) ensure(ctx context.Context, request environment.Request, approved bool) (environment.Environment, error) {
	type attempt struct {
		env environment.Environment
		err error
	}
	key := fmt.Sprint("set-up ", request.Recipe.Hash(), approved)
	done, err := p.take(ctx, key)
	if err != nil {
		return environment.Environment{}, err
	}
	defer done()
	if earlier, failed := p.failedSetUps.Load(key); failed {
		return earlier.(attempt).env, earlier.(attempt).err
	}
	env, err := p.verifier.Environments.Ensure(ctx, request)
	if _, failed := errors.AsType[*environment.Failure](err); failed && ctx.Err() == nil {
		p.failedSetUps.Store(key, attempt{env, err})
	}
	return env, err
}

// canSkipSetUp reports whether the caller may have baked the dependencies into
// the image, so that its command is worth running if set-up is impossible.
func (p *Project) canSkipSetUp() bool { return p.in.Cmd != nil && p.planner.File.Path == "" }

// standsWithoutSetUp reports whether the image has shown that it holds the
// dependencies, or the caller's word for that is all there can be.
func (p *Project) standsWithoutSetUp(j judged) bool {
	return j.verdict == Pass || j.run.whole() || j.baseline.isWhole() || j.run.runner == "" && p.in.Image != ""
}
