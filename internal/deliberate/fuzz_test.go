package deliberate

import (
	"encoding/json"
	"slices"
	"testing"
)

// FuzzScores wants each score in a ranking to be the one that the reply gave under those names.
func FuzzScores(f *testing.F) {
	const b = `{"option": "b", "overall": 1, "by_criterion": [{"criterion": "y", "score": 0.25}, {"criterion": "x", "score": 1}]}`
	const a = `{"option": "a", "overall": 0, "by_criterion": [{"criterion": "x", "score": 0}, {"criterion": "y", "score": 0.5}]}`
	for _, scores := range []string{b + "," + a, a, a + "," + a + "," + b, b + `, {"option": "a", "overall": 7, "by_criterion": [{}]}`} {
		f.Add([]byte(`{"scores": [` + scores + `]}`))
	}
	g := grid{options: []string{"a", "b"}, criteria: []string{"x", "y"}, weights: []float64{3, 1}}
	f.Fuzz(func(t *testing.T, data []byte) {
		var written, checked scoring
		if json.Unmarshal(data, &written) != nil || json.Unmarshal(data, &checked) != nil || g.check(&checked) != nil {
			return
		}
		ranking := g.rank([]sheet{{"p", checked.Scores}})
		if len(written.Scores) != 2 || ranking[0].WeightedScore > 1 || ranking[0].WeightedScore < ranking[1].WeightedScore || ranking[1].WeightedScore < 0 {
			t.Fatalf("the ranking is %+v", ranking)
		}
		for _, option := range written.Scores {
			rank := ranking[slices.IndexFunc(ranking, func(r Rank) bool { return r.Option == option.Option })]
			for _, cell := range option.ByCriterion {
				if !slices.ContainsFunc(rank.ByCriterion, func(c Cell) bool { return c.Criterion == cell.Criterion && c.MeanScore == rounded(cell.Score) }) {
					t.Fatalf("%+v is not in %+v", cell, rank)
				}
			}
		}
	})
}
