package claims

import (
	"database/sql"
	"slices"

	"crosscheck/internal/store"
)

// A Standing is how well a claim is backed. None says that it is false.
type Standing string

// The standings, strongest first.
const (
	Reproduced  Standing = "reproduced"
	Quoted      Standing = "quoted"
	Unconfirmed Standing = "unconfirmed" // a quote was not found, or none of its evidence holds
	Unbacked    Standing = "unbacked"
)

// A Status is what one piece of evidence shows today.
type Status string

// The statuses.
const (
	QuoteFound    Status = "found"
	QuoteNotFound Status = "not_found"
	TestShowed    Status = "reproduced"
	TestDidNot    Status = "not_reproduced"
	Unavailable   Status = "unavailable"
)

// Evidence is a stored [Link], looked at again.
type Evidence struct {
	Kind   LinkKind `json:"kind" jsonschema:"snapshot or receipt."`
	Status Status   `json:"status" jsonschema:"found, not_found, reproduced, not_reproduced, or unavailable if it held but is now missing or damaged."`
	Hash   string   `json:"hash,omitempty"`
	Quote  string   `json:"quote,omitempty" jsonschema:"The cited words, or the test's name."`
	Source string   `json:"source,omitempty" jsonschema:"The snapshot's URL."`
}

// weigh gives each claim its evidence and standing.
func (g *Graph) weigh(claims []Claim) error {
	ids, byID := make([]int64, len(claims)), map[int64]*Claim{}
	for i := range claims {
		ids[i], byID[claims[i].ID] = claims[i].ID, &claims[i]
	}
	type stored struct {
		claim int64
		Link
	}
	links, err := store.Collect(g.db, func(row *sql.Rows, s *stored) error { return row.Scan(&s.claim, &s.Kind, &s.Hash, &s.Quote, &s.Holds) },
		`SELECT claim_id, kind, hash, quote, holds FROM claim_evidence WHERE claim_id IN (SELECT value FROM json_each(?)) ORDER BY holds DESC, rowid`, jsonList(ids))
	if err != nil {
		return err
	}
	type checked struct {
		source string
		intact bool
	}
	seen := map[Link]checked{}
	for _, link := range links {
		target := Link{Kind: link.Kind, Hash: link.Hash}
		if _, known := seen[target]; !known && link.Hash != "" {
			source, err := g.Check(link.Kind, link.Hash)
			seen[target] = checked{g.Redact(source), err == nil}
		}
		claim, found := byID[link.claim], seen[target]
		claim.Evidence = append(claim.Evidence, Evidence{
			Kind: link.Kind, Status: statusOf(link.Link, found.intact), Hash: link.Hash, Quote: g.Redact(link.Quote), Source: found.source,
		})
	}
	for i := range claims {
		claims[i].Standing = standingOf(claims[i].Evidence)
	}
	return nil
}

func statusOf(link Link, intact bool) Status {
	switch {
	case !link.Holds && link.Kind == Receipt:
		return TestDidNot
	case !link.Holds:
		return QuoteNotFound
	case !intact:
		return Unavailable
	case link.Kind == Receipt:
		return TestShowed
	}
	return QuoteFound
}

func standingOf(evidence []Evidence) Standing {
	standing := Unbacked
	for _, piece := range evidence {
		switch {
		case piece.Status == TestShowed:
			return Reproduced
		case piece.Status == QuoteFound:
			standing = Quoted
		case standing == Unbacked:
			standing = Unconfirmed
		}
	}
	// A true scrap must not carry an invented sentence.
	if slices.ContainsFunc(evidence, func(piece Evidence) bool { return piece.Status == QuoteNotFound }) {
		return Unconfirmed
	}
	return standing
}
