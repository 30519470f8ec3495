package verify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"crosscheck/internal/statedir"
)

const (
	keptBaselines = 500
	// baselineFields is hashed into each key, so that no record with fewer is found.
	baselineFields = "tests files failed_parts"
)

func (p *Project) baselineStore() statedir.Dir {
	return statedir.Dir{Path: p.verifier.BaselineDir, Version: 1, Keep: keptBaselines}
}

// baselineKey hashes all that decides a run of the trusted commit.
func (p *Project) baselineKey(ctx context.Context, s setting) (string, error) {
	job, session, err := p.job(s, tree{snapshot: p.trusted})
	if err != nil {
		return "", err
	}
	inputs := []any{baselineFields, job.Base.Hash, job.Image, job.Cmd, job.Dir, job.Before, job.Path, job.Env, job.Limits, job.Services, s.Recipe.Tools, p.verifier.Settings.Runtime}
	if session != nil {
		inputs = append(inputs, session.Tools, session.Reports)
	}
	for _, service := range job.Services {
		image, err := p.verifier.Environments.Sandbox.Resolve(ctx, service.Image, p.progress)
		if err != nil {
			return "", fmt.Errorf("service %q: %w", service.Name, err)
		}
		inputs = append(inputs, image.ID)
	}
	sum := sha256.New()
	err = json.NewEncoder(sum).Encode(inputs)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// baseline returns the trusted commit's run if that is known, and otherwise the
// way to make it. A commit that cannot run is an incomplete run.
func (p *Project) baseline(ctx context.Context, one planned, changed setting) (known *baseline, run func() *baseline) {
	if p.trusted.Lacking != nil {
		return &baseline{incomplete: p.trusted.Lacking.Error()}, nil
	}
	s, err := changed, error(nil)
	if one.before.Recipe.Hash() == one.Recipe.Hash() && changed.skipped != nil {
		s.Env = one.before.Env // a set-up that has just failed is not tried again
	} else if s, err = p.setUp(ctx, *one.before, false); err != nil {
		return unrun(err), nil
	}
	key, err := p.baselineKey(ctx, s)
	if err != nil {
		return unrun(err), nil
	}
	if known, found := p.baselines.Load(key); found {
		return known.(*baseline), nil
	}
	// A record that cannot be read is made again.
	stored := &baseline{cached: true, key: key, setting: s}
	if found, _ := p.baselineStore().Get(key, stored); found {
		return stored, nil
	}
	return nil, func() *baseline {
		done, err := p.take(ctx, key)
		if err != nil {
			return unrun(err)
		}
		defer done()
		if known, found := p.baselines.Load(key); found {
			return known.(*baseline)
		}
		p.progress("running " + label(one.Suite) + " on the trusted commit")
		o, err := p.observe(ctx, s, tree{snapshot: p.trusted})
		if err != nil {
			return unrun(err)
		}
		return p.keep(baselineOf(o), key, s)
	}
}

func (p *Project) keep(b *baseline, key string, s setting) *baseline {
	b.key, b.setting = key, s
	p.baselines.Store(key, b)
	// The host's toolchains have no hash.
	if b.isWhole() && !p.local {
		_ = p.baselineStore().Put(key, b) // at worst it is run again
	}
	return b
}
