package claims

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"unicode"

	"crosscheck/internal/store"
)

const mergeAt = 0.7

// These keep the work for one claim the same, however large its session grows.
const (
	newestPerWord = 100
	maxCompared   = 64
	maxMerges     = 8
)

// words returns the sorted set of a text's words, each hashed with the session.
func (w writer) words(text string) (set []int64) {
	isGap := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && r != '_' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
		hash := fnv.New64a()
		hash.Write([]byte(w.session + " " + word))
		set = append(set, int64(hash.Sum64()>>1))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

func jaccard(a, b []int64) float64 {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(a)+len(b)-shared))
}

// alike returns the session's claims that merge with text, the nearest first.
func (w writer) alike(text string) (ids []int64, err error) {
	words := w.words(text)
	candidates, err := w.candidates(words)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	type scored struct {
		id    int64
		score float64
	}
	compared, err := store.Collect(w.tx, func(row *sql.Rows, s *scored) error {
		var other string
		err := row.Scan(&s.id, &other)
		s.score = jaccard(words, w.words(other))
		return err
	}, `SELECT c.id, c.text FROM json_each(?) CROSS JOIN claims c ON c.id = value WHERE c.session_id = ?`, jsonList(candidates), w.session)
	slices.SortFunc(compared, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) })
	for _, s := range compared[:min(len(compared), maxMerges)] {
		if s.score >= mergeAt {
			ids = append(ids, s.id)
		}
	}
	return ids, err
}

// candidates returns the claims that may share enough of the words.
func (w writer) candidates(words []int64) ([]int64, error) {
	users, err := store.Collect(w.tx, func(row *sql.Rows, ids *[]int64) error {
		var list []byte
		if err := row.Scan(&list); err != nil {
			return err
		}
		return json.Unmarshal(list, ids)
	}, `SELECT (SELECT json_group_array(claim_id) FROM (SELECT claim_id FROM claim_words WHERE word = value ORDER BY claim_id DESC LIMIT ?))
		FROM json_each(?)`, newestPerWord, jsonList(words))
	if err != nil {
		return nil, err
	}
	// A claim older than the end of a cut list may have that word too.
	var listEnds []int64
	shared, weight := map[int64]int{}, map[int64]float64{}
	for _, ids := range users {
		if len(ids) == newestPerWord {
			listEnds = append(listEnds, slices.Min(ids))
		}
		for _, id := range ids {
			shared[id]++
			weight[id] += 1 / float64(len(ids)) // a rare word says more
		}
	}
	slices.Sort(listEnds)
	maps.DeleteFunc(shared, func(id int64, count int) bool {
		reached, _ := slices.BinarySearch(listEnds, id+1)
		return float64(count+len(listEnds)-reached)/float64(len(words)) < mergeAt
	})
	ids := slices.SortedFunc(maps.Keys(shared), func(a, b int64) int { return cmp.Or(cmp.Compare(weight[b], weight[a]), cmp.Compare(b, a)) })
	return ids[:min(len(ids), maxCompared)], nil
}

// opponents returns the ids, so far, of the drafts on the other side from draft
// i: one attacks the other, or attacks what the other supports.
func opponents(i int, edges []Edge, ids []int64) (found []int64) {
	for _, own := range edges {
		switch {
		case own.Kind == Attacks && own.To == i:
			found = append(found, ids[own.From])
		case own.Kind == Attacks && own.From == i:
			found = append(found, ids[own.To])
		}
		if own.From != i {
			continue
		}
		for _, other := range edges {
			if other.To == own.To && (own.Kind == Attacks && other.Kind == Supports || own.Kind == Supports && other.Kind == Attacks) {
				found = append(found, ids[other.From])
			}
		}
	}
	return found
}
