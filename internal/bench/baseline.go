package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"crosscheck/internal/verify"
)

// noise is less than any real difference between two scores.
const noise = 1e-9

// A baseline is the part of a result that a later run is compared with.
type baseline struct {
	format
	ResultsByProvider map[string]baselineStanding `json:"results_by_provider" jsonschema:"Each provider's standing."`
}

type baselineStanding struct {
	Model   string           `json:"model" jsonschema:"Its model."`
	Score   float64          `json:"score" jsonschema:"Its score, from 0 to 1."`
	Details []baselineDetail `json:"details" jsonschema:"How it did on each golden."`
}

type baselineDetail struct {
	Golden  string `json:"golden" jsonschema:"The golden's name."`
	Passed  *bool  `json:"passed" jsonschema:"Whether every sample passed."`
	Errored bool   `json:"errored,omitempty" jsonschema:"Whether some sample errored."`
	Passes  int    `json:"passes,omitempty" jsonschema:"With several samples, how many passed."`
	Judged  int    `json:"judged,omitempty" jsonschema:"With several samples, how many were judged."`
}

func (d baselineDetail) count() count {
	return Detail{Passed: *d.Passed, Errored: d.Errored, Passes: d.Passes, Judged: d.Judged}.count()
}

// parseBaseline reads what [writeBaseline] wrote, or a whole result. It refuses
// one that any run would pass.
func parseBaseline(data []byte) (*baseline, error) {
	var file struct {
		baseline
		Verdict   verify.Verdict  `json:"verdict"`
		Shard     *Shard          `json:"shard"`
		Truncated json.RawMessage `json:"truncated"`
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("it is not a bench result: %w", err)
	}
	switch {
	case file.format != format{} && file.format != baselineFormat:
		return nil, file.mustBe(baselineFormat)
	case file.Verdict == verify.Error || file.Verdict == verify.Invalid:
		return nil, fmt.Errorf("its run ended with the verdict %s", file.Verdict)
	case file.Shard != nil || file.Truncated != nil:
		return nil, errors.New("it is only part of a result")
	case len(file.ResultsByProvider) == 0:
		return nil, errors.New("it has no results_by_provider")
	}
	for name, standing := range file.ResultsByProvider {
		if err := standing.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return &file.baseline, nil
}

func (s baselineStanding) check() error {
	seen, judged := map[string]bool{}, 0
	for i, d := range s.Details {
		if d.Golden == "" || seen[d.Golden] || d.Passed == nil || d.Passes < 0 || d.Passes > d.Judged {
			return fmt.Errorf("details[%d] lacks its golden or its outcome, or repeats a golden", i)
		}
		seen[d.Golden], judged = true, judged+d.count().judged
	}
	if judged == 0 {
		return errors.New("its details have no judged answer")
	}
	return nil
}

// writeBaseline leaves out all that changes from run to run, so that its diffs can be read.
func writeBaseline(w io.Writer, result Result) error {
	b := baseline{baselineFormat, map[string]baselineStanding{}}
	for name, s := range result.ResultsByProvider {
		kept := baselineStanding{Model: s.Model, Score: s.Score}
		for _, d := range s.Details {
			kept.Details = append(kept.Details, baselineDetail{d.Golden, &d.Passed, d.Errored, d.Passes, d.Judged})
		}
		b.ResultsByProvider[name] = kept
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(b)
}

func (b *baseline) providers() []string { return slices.Sorted(maps.Keys(b.ResultsByProvider)) }

// compare uses only the goldens that were judged both times. Otherwise new easy
// ones could hide a drop, and an outage could pass for one.
func (s baselineStanding) compare(provider string, now []Detail, tolerance float64) Comparison {
	counts := make(map[string]count, len(now))
	for _, d := range now {
		counts[d.Golden] = d.count()
	}
	c := Comparison{Provider: provider}
	for _, d := range s.Details {
		was := d.count()
		is, ran := counts[d.Golden]
		if !ran {
			c.Missing = append(c.Missing, d.Golden)
		}
		if was.judged == 0 || is.judged == 0 {
			continue
		}
		c.Goldens, c.Was, c.Now = c.Goldens+1, c.Was+was.rate(), c.Now+is.rate()
		if is.rate() < was.rate() {
			c.Turned = append(c.Turned, d.Golden)
		} else if is.rate() > was.rate() {
			c.Improved = append(c.Improved, d.Golden)
		}
	}
	c.Was, c.Now = round(c.Was/float64(max(c.Goldens, 1))), round(c.Now/float64(max(c.Goldens, 1)))
	c.Dropped = c.Was-c.Now > tolerance+noise
	return c
}
