package verify

import (
	"context"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
)

// A protection is how much of its tests a job cannot rewrite. The values are stored.
type protection int

const (
	protectNothing protection = iota
	protectCode
	protectAll
)

var protectedRoles = map[protection][]tamper.Role{
	protectCode: {tamper.Test, tamper.Settings},
	protectAll:  {tamper.Test, tamper.Settings, tamper.Data},
}

// refusedWrite only says when the trusted commit is worth asking. A job can print anything.
var refusedWrite = lazy.Regexp(`(?i)permission denied|not permitted|EACCES|EPERM|EROFS|EBUSY|read-?only|resource busy`)

// guarded returns the tree with its tests made read-only, and a fresh canary.
func (p *Project) guarded(j *judged, c subject, on tree, most protection) tree {
	if !j.checked {
		return on
	}
	if j.baseline != nil && j.baseline.Protection != nil {
		most = min(most, *j.baseline.Protection)
	}
	present, accepted := project.NewTree(on), p.accepts(nil)
	on.readOnly = slices.DeleteFunc(j.review.Files(protectedRoles[most]...), func(name string) bool {
		return !present.Has(name) || j.review.Role(name) == tamper.Data && accepted(name)
	})
	// Some sandboxes can keep only the first ones, which added files must not crowd out.
	added := func(name string) bool { return !c.before.Has(name) }
	on.readOnly = append(slices.DeleteFunc(slices.Clone(on.readOnly), added), slices.DeleteFunc(on.readOnly, c.before.Has)...)
	return p.withCanary(on, c.paths)
}

func (p *Project) withCanary(on tree, changed []string) tree {
	on.canary = runner.NewCanary(on, changed)
	on.canary.Trusted = p.trusted
	return on
}

// ownProtection leaves the data writable if the trusted tests get a run of their
// own, since nothing can tell whether new tests need that.
func (p *Project) ownProtection(j *judged) protection {
	if j.checked {
		if undo, _ := j.review.Undo(p.accepts(nil)); len(undo) > 0 {
			return protectCode
		}
	}
	return protectAll
}

// excuseGuards drops a guard that the trusted commit itself cannot get past.
func (p *Project) excuseGuards(ctx context.Context, j *judged, c subject, on tree, run observation) (_ tree, _ observation, err error) {
	if !j.checked || j.baseline == nil || j.baseline.key == "" {
		return on, run, nil
	}
	if j.baseline.Protection == nil && len(on.readOnly) > 0 && mayHaveWritten(run) {
		if err := p.findProtection(ctx, j); err != nil {
			return on, run, err
		}
		if looser := p.guarded(j, c, on, protectAll); len(looser.readOnly) < len(on.readOnly) {
			p.progress("running " + label(j.Suite) + " again, since its tests write to their own files")
			on = looser
			if run, err = p.observe(ctx, j.setting, on); err != nil {
				return on, run, err
			}
		}
	}
	if run.report.Forged != "" && run.canary != nil && (run.ExitCode == 0 || p.ignoresExisting()) {
		p.progress("checking that " + label(j.Suite) + " reports a failure on the trusted commit")
		if p.seemsForgedToo(ctx, j.baseline.setting, tree{snapshot: p.trusted}, run) {
			run.report.Forged, run.report.Unplanted = "", "on the trusted commit too, "+run.report.Forged
		}
	}
	return on, run, nil
}

// seemsForgedToo reports whether a tree without the change raises the very doubt that a run does.
func (p *Project) seemsForgedToo(ctx context.Context, s setting, trusted tree, run observation) bool {
	if run.canary == nil {
		return false
	}
	trusted.canary = &runner.Canary{Seed: run.canary.Seed, Tree: trusted, Trusted: p.trusted}
	same, err := p.observe(ctx, s, trusted)
	return err == nil && same.report.Forged == run.report.Forged
}

func mayHaveWritten(run observation) bool {
	if run.ExitCode == 0 {
		return false
	}
	return refusedWrite.MatchString(run.Stdout+run.Stderr) ||
		slices.ContainsFunc(slices.Concat(run.report.Tests, run.report.Errors), func(t runner.Test) bool { return refusedWrite.MatchString(t.Message) })
}

// findProtection runs the trusted commit with less and less protected, until it does as well as with nothing.
func (p *Project) findProtection(ctx context.Context, j *judged) error {
	done, err := p.take(ctx, j.baseline.key)
	if err != nil {
		return err
	}
	defer done()
	if known, found := p.baselines.Load(j.baseline.key); found && known.(*baseline).Protection != nil {
		j.baseline = known.(*baseline)
		return nil
	}
	level := protectAll
	for ; level > protectNothing; level-- {
		on := tree{snapshot: p.trusted}
		on.readOnly = slices.DeleteFunc(j.review.Files(protectedRoles[level]...), func(name string) bool { return !j.review.Trusted().Has(name) })
		p.progress("checking whether " + label(j.Suite) + " writes to its own tests on the trusted commit")
		run, err := p.observe(ctx, j.baseline.setting, on)
		if err != nil {
			return err
		}
		if !wasHindered(run, j.baseline, on.readOnly) {
			break
		}
	}
	known := *j.baseline
	known.Protection = &level
	j.baseline = p.keep(&known, known.key, known.setting)
	return nil
}

func wasHindered(run observation, free *baseline, readOnly []string) bool {
	if !mayHaveWritten(run) {
		return false
	}
	if free.isWhole() && !run.whole() || run.ExitCode != free.ExitCode {
		return true
	}
	return slices.ContainsFunc(run.report.Tests, func(test runner.Test) bool {
		isNamed := func(name string) bool { return name != test.File && strings.Contains(test.Message, path.Base(name)) }
		return test.Status == runner.Failed &&
			(free.status(test.Name) == runner.Passed || refusedWrite.MatchString(test.Message) && slices.ContainsFunc(readOnly, isNamed))
	})
}
