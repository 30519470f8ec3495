package verify

import (
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
)

// pair joins each suite of the changed tree to the trusted commit's.
func (p *Project) pair(after []project.Suite) ([]planned, error) {
	identity := func(s project.Suite) string {
		switch {
		case p.in.Cmd != nil:
			return ""
		case s.Declared:
			return "declared " + s.Dir + " " + strings.Join(s.Cmd, " ") + " " + s.Name
		}
		return s.Language + " " + s.Dir
	}
	unpaired, trustedRecipes := map[string]*project.Suite{}, map[string]bool{}
	for i, s := range p.trustedSuites {
		if unpaired[identity(s)] = &p.trustedSuites[i]; s.RecipeProblem == nil {
			trustedRecipes[s.Recipe.Hash()] = true
		}
	}
	var all []planned
	for _, s := range after {
		one, err := p.join(unpaired[identity(s)], s, trustedRecipes)
		if err != nil {
			return nil, err
		}
		delete(unpaired, identity(s))
		all = append(all, one)
		// Tests that the change writes for another runner have to run too.
		if one.before != nil && one.doubt == nil && s.HasTests() && s.CmdProblem == nil && !slices.Equal(s.Cmd, one.Cmd) {
			s.Name += " (new command)"
			all = append(all, planned{Suite: s, before: &s, approved: one.approved})
		}
	}
	for _, s := range p.trustedSuites {
		if before := unpaired[identity(s)]; before != nil {
			s.Name += " (removed)"
			all = append(all, planned{Suite: s, before: before, removed: true})
		}
	}
	return all, nil
}

// join takes the command from the trusted commit, and the dependencies too
// unless the change's own may be installed.
func (p *Project) join(before *project.Suite, after project.Suite, trustedRecipes map[string]bool) (planned, error) {
	one := planned{Suite: after}
	if before != nil {
		one.Uses = slices.Concat(before.Uses, after.Uses)
		if before.Cmd != nil && before.CmdProblem == nil {
			one.Cmd, one.CmdProblem, one.Detected, one.before = before.Cmd, nil, before.Detected, before
			if one.BuildOnly = before.BuildOnly && !after.HasTests(); !slices.Equal(before.Cmd, after.Cmd) {
				after.Detected = before.Detected
			}
		}
		if before.RecipeProblem != nil && after.RecipeProblem != nil && before.Recipe.Hash() == after.Recipe.Hash() {
			return one, nil
		}
		if before.RecipeProblem != nil {
			before, one.before = nil, nil
		}
	}
	if after.RecipeProblem == nil {
		offline := len(after.Recipe.Install) == 0 && after.Recipe.Dockerfile == ""
		if offline || trustedRecipes[after.Recipe.Hash()] {
			one.Detected = after.Detected
			return one, nil
		}
		var err error
		if one.approved, err = p.isApproved(after.Recipe); one.approved || err != nil {
			one.Detected = after.Detected
			return one, err
		}
	}

	fallback := p.trustedStandIn(before, after)
	one.Recipe, one.Env, one.Prepare = fallback.Recipe, fallback.Env, fallback.Prepare
	one.doubt = &Flag{Kind: "dependencies_changed", Path: after.Dir}
	if after.RecipeProblem != nil {
		if one.doubt.Detail = "the change's dependencies cannot be read: " + after.RecipeProblem.Error(); before != nil {
			one.RecipeProblem = nil
		}
		return one, nil
	}
	one.wanted = new(p.want(fallback.Recipe, after.Recipe))
	one.doubt.Detail = "the change alters the toolchain or what gets installed"
	// Some of set-up's inputs are made from several manifests, and are no file of the project.
	if changed := slices.DeleteFunc(slices.Clone(one.wanted.Changed), project.IsGenerated); len(changed) > 0 {
		one.doubt.Path, one.doubt.Detail = changed[0], "the change alters what gets installed ("+phrase.List(changed, 3)+")"
	}
	return one, nil
}

// trustedStandIn finds an environment for a suite whose own is not allowed: its
// old one, its workspace's, or the bare toolchain.
func (p *Project) trustedStandIn(before *project.Suite, after project.Suite) project.Suite {
	if before != nil {
		return *before
	}
	for _, s := range p.trustedSuites {
		if s.RecipeProblem == nil && s.Language == after.Language && s.Recipe.Dir == after.Recipe.Dir {
			return project.Suite{Recipe: s.Recipe, Env: after.Env}
		}
	}
	return after.WithoutSetUp()
}
