package deliberate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"crosscheck/evidence"
	"crosscheck/internal/parallel"
)

const (
	maxEvidenceBytes = 120 << 10
	// leastSourceBytes of a source are shown, however tight the budget.
	leastSourceBytes = 2 << 10
)

// A Source is a snapshot that the models were shown.
type Source struct {
	ID         string `json:"id" jsonschema:"S1, S2 and so on, as the models cite it."`
	SHA256     string `json:"sha256"`
	URL        string `json:"url,omitempty"`
	ShownChars int    `json:"shown_chars" jsonschema:"Of a long source, the models see the passages nearest to the question."`
	TotalChars int    `json:"total_chars"`

	text  string
	holds func(quote string) bool
}

type sources struct {
	list []Source
	// text is their part of the prompt.
	text string
}

// consultSources fails if any source does: an answer must not seem to rest on what was never shown.
func (s *sitting) consultSources(ctx context.Context, names []string, room int) error {
	if len(names) == 0 {
		return nil
	}
	s.Progress("reading the evidence")
	read, faults := make([]Source, len(names)), make([]error, len(names))
	var readers parallel.Group
	for i, name := range names {
		readers.Go(func() { read[i], faults[i] = s.readSource(ctx, name) })
	}
	readers.Wait()
	var list []Source
	for i, source := range read {
		switch {
		case errors.Is(faults[i], evidence.ErrRefused):
			return invalid("evidence %d: %w", i+1, faults[i])
		case faults[i] != nil:
			return fmt.Errorf("evidence %d: %w", i+1, faults[i])
		case !slices.ContainsFunc(list, func(earlier Source) bool { return earlier.SHA256 == source.SHA256 }):
			source.ID = fmt.Sprint("S", len(list)+1)
			list = append(list, source)
		}
	}

	var text strings.Builder
	for i, share := range shares(list, min(room, maxEvidenceBytes)) {
		source := &list[i]
		shown := passages(s.Scrub(source.text), s.asked, max(share, leastSourceBytes))
		source.TotalChars = utf8.RuneCountInString(source.text)
		source.ShownChars = min(utf8.RuneCountInString(strings.ReplaceAll(shown, gapMark, "")), source.TotalChars)
		text.WriteString(fence(fmt.Sprintf("Source %s, from %q:", source.ID, s.Scrub(source.URL)), shown))
	}
	s.sources, s.heading.Sources = sources{list, text.String()}, list
	return nil
}

func (s *sitting) readSource(ctx context.Context, name string) (Source, error) {
	snapshot, err := s.Evidence.Resolve(ctx, name)
	if err != nil {
		return Source{}, err
	}
	text, err := s.Evidence.Text(snapshot.SHA256)
	if err == nil && strings.TrimSpace(text) == "" {
		err = fmt.Errorf("%w: the snapshot %s has no text, as when scripts fill a page: name another", evidence.ErrRefused, snapshot.SHA256)
	}
	return Source{SHA256: snapshot.SHA256, URL: snapshot.URL, text: text, holds: evidence.Finder(text)}, err
}

// shares splits room evenly, and gives what short sources leave to the long ones.
func shares(list []Source, room int) []int {
	order, shares := make([]int, len(list)), make([]int, len(list))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(list[a].text) - len(list[b].text) })
	for done, i := range order {
		shares[i] = room / (len(order) - done)
		room -= min(shares[i], len(list[i].text))
	}
	return shares
}
