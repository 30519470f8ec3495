package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"crosscheck/internal/phrase"
	"crosscheck/internal/workspace"
)

// A merger joins the run files of a run's shards.
type merger struct {
	header Header
	shards []*Run // by index, once they are checked
}

// CheckMerge refuses arguments that make no sense on any machine.
func CheckMerge(files []string, gate Gate, op Operator) error {
	if err := op.distinctFrom(gate.Baseline, files...); err != nil {
		return err
	}
	return gate.Check()
}

// Merge gates the whole of a run, from the files that its shards wrote. Any
// fault in them is an error of the run, since it would leave goldens out.
func (r *Runner) Merge(ctx context.Context, files []string, gate Gate) Result {
	m := &merger{header: newHeader()}
	return r.reported(&m.header.Result, func() (err error) {
		if m.header.Notes, err = r.checkTrust(gate); err != nil {
			return err
		}
		var trusted workspace.Revision
		if gate.Base != "" {
			if trusted, err = workspace.Trust(ctx, r.Verifier.Roots.Project, workspace.Options{Base: gate.Base, Getenv: r.Verifier.Getenv}); err != nil {
				return err
			}
		}
		m.header.Notes = append(m.header.Notes, outsideOf(trusted, gate.Baseline)...)
		against, err := r.loadBaseline(ctx, gate, trusted)
		if err != nil {
			return err
		}
		for _, name := range files {
			shard, err := OpenFile(name)
			if err != nil {
				return fmt.Errorf("a shard is missing or damaged: %w (give the files that each job's --out wrote)", err)
			}
			defer shard.Close()
			m.shards = append(m.shards, shard)
		}
		if err := m.checkShards(); err != nil {
			return err
		}
		if m.joinHeaders(); r.Label != "" && m.header.Label != r.Label {
			return fmt.Errorf("the shards are from another run, since their label is %.80q and not %.80q: run each with this --label", m.header.Label, r.Label)
		}
		switch ofShards := m.header.TrustedCommit; {
		case trusted.ID != "" && ofShards != trusted.ID:
			return fmt.Errorf("the shards did not take their goldens from the trusted commit %.12s: give each the same --base", trusted.ID)
		case trusted.ID == "" && ofShards != "" && against != nil && !r.TrustWorkingTree:
			return badInput("the shards took their goldens from the trusted commit %.12s, and the baseline would not be from there: give the merge the same --base, or --trust-working-tree", ofShards)
		}
		each, err := m.joinRows()
		if err != nil {
			return err
		}
		return r.conclude(&m.header, each, gate, against, func() error { return nil })
	})
}

func (m *merger) checkShards() error {
	if len(m.shards) == 0 {
		return errors.New("every shard is missing: give the files that each job's --out wrote")
	}
	first, byIndex := m.shards[0], map[int]*Run{}
	for _, shard := range m.shards {
		name := shard.file.Name()
		if shard.Shard == nil || !shard.Shard.valid() || !shard.wellFormed() {
			return fmt.Errorf("%s is no shard: write one with --shard I/N and --out", name)
		}
		if difference := shard.differsFrom(first.Header); difference != "" {
			return fmt.Errorf("%s and %s are not shards of one run, since they differ in %s: run each with the same files and flags", first.file.Name(), name, difference)
		}
		if earlier := byIndex[shard.Shard.Index]; earlier != nil {
			return fmt.Errorf("shard %s is repeated, in %s and %s: give each once", shard.Shard, earlier.file.Name(), name)
		}
		byIndex[shard.Shard.Index] = shard
	}
	var missing []string
	for index := 1; index <= first.Shard.Of; index++ {
		if byIndex[index] == nil {
			missing = append(missing, Shard{index, first.Shard.Of}.String())
		}
	}
	if missing != nil {
		return fmt.Errorf("the run is missing %s: %s (check that every job ran, and kept its --out file)", phrase.Count(len(missing), "shard"), listed(missing))
	}
	slices.SortFunc(m.shards, func(a, b *Run) int { return a.Shard.Index - b.Shard.Index })
	return nil
}

func (h Header) wellFormed() bool {
	providers := len(h.ProvidersUsed)
	return providers > 0 && providers <= maxProviders && h.Samples > 0 && h.Samples <= maxSamples && h.Selected > 0 && h.Selected <= maxTrials &&
		slices.Equal(slices.Sorted(slices.Values(h.ProvidersUsed)), slices.Sorted(maps.Keys(h.ResultsByProvider))) &&
		!slices.Contains(slices.Collect(maps.Values(h.ResultsByProvider)), nil)
}

func (h Header) differsFrom(other Header) string {
	switch {
	case h.Label != other.Label:
		return "their label"
	case h.Shard.Of != other.Shard.Of:
		return "the number of shards"
	case h.Selection != other.Selection || h.Selected != other.Selected:
		return "their goldens"
	case !slices.Equal(h.ProvidersUsed, other.ProvidersUsed):
		return "their providers"
	case !maps.EqualFunc(h.ResultsByProvider, other.ResultsByProvider, func(a, b *Standing) bool { return a.Model == b.Model }):
		return "their models"
	case h.Samples != other.Samples:
		return "samples"
	case h.Replay != other.Replay:
		return "being a replay"
	case h.TrustedCommit != other.TrustedCommit:
		return "their trusted commit"
	}
	return ""
}

func (m *merger) joinHeaders() {
	h, first := &m.header, m.shards[0]
	h.Selection, h.Selected, h.Setups, h.Label = first.Selection, first.Selected, first.Setups, first.Label
	h.GoldensDir, h.Filter, h.TrustedCommit = first.GoldensDir, first.Filter, first.TrustedCommit
	h.ProvidersUsed, h.Samples, h.Replay = first.ProvidersUsed, first.Samples, first.Replay
	for name, standing := range first.ResultsByProvider {
		h.ResultsByProvider[name] = &Standing{Model: standing.Model}
	}
	for _, shard := range m.shards {
		if h.Resumed += shard.Resumed; shard.StartedAt.Before(h.StartedAt) {
			h.StartedAt = shard.StartedAt
		}
		if !maps.Equal(shard.Setups, h.Setups) {
			h.Setups = nil
		}
		if time.Since(shard.FinishedAt) > resumableFor {
			h.Shortfalls = append(h.Shortfalls, fmt.Sprintf("shard %s is over a day old, since it ended on %s: run it again", shard.Shard, moment(shard.FinishedAt)))
		}
		h.Shortfalls = append(h.Shortfalls, shard.Shortfalls...)
	}
	if h.Setups == nil && !h.Replay {
		h.Notes = append(h.Notes, "the shards differ in their endpoints or temperature")
	}
	slices.Sort(h.Shortfalls)
	h.Shortfalls = slices.Compact(h.Shortfalls)
}

// joinRows checks that each golden is there once, with all its answers.
func (m *merger) joinRows() (rows, error) {
	places := make([]span, m.header.Selected)
	for _, shard := range m.shards {
		err := shard.eachRow(func(row Row, at span) error {
			if row.Position < 0 || row.Position >= len(places) || !shard.Shard.holds(row.Position) || places[row.Position].length > 0 || !m.complete(row) {
				return fmt.Errorf("the golden %s is repeated, out of place or incomplete", row.Golden)
			}
			places[row.Position] = at
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("shard %s is damaged: %w (run it again)", shard.Shard, err)
		}
	}
	if lost := slices.Index(places, span{}); lost >= 0 {
		return nil, fmt.Errorf("shard %s lacks a golden: run it again", m.shards[lost%len(m.shards)].Shard)
	}
	return func(visit func(Row) error) error {
		for position, at := range places {
			var row Row
			if err := at.read(m.shards[position%len(m.shards)].file, &row); err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (m *merger) complete(row Row) bool {
	providers, samples := m.header.ProvidersUsed, m.header.Samples
	if len(row.Trials) != len(providers)*samples {
		return false
	}
	for i, trial := range row.Trials {
		if trial.Provider != providers[i/samples] || trial.Sample != i%samples+1 {
			return false
		}
	}
	return true
}
