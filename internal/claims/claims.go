// Package claims keeps what models asserted, how the assertions bear on each
// other, and what backs them.
//
// Store claims with [Graph.Add]. A claim's [Standing] is worked out at each
// read, from its own evidence alone. A quote that was found shows that a source
// says those words, not that they are true or that they imply the claim.
package claims

import (
	"database/sql"
	"errors"

	"crosscheck/internal/store"
)

// A Kind is the part that a claim played.
type Kind string

// The kinds of claim.
const (
	Consensus    Kind = "consensus"
	Support      Kind = "support"
	Dissent      Kind = "dissent"
	OpenQuestion Kind = "open_question"
	Finding      Kind = "finding"
)

// Kinds lists every Kind.
var Kinds = []Kind{Consensus, Support, Dissent, OpenQuestion, Finding}

// An EdgeKind is how one claim bears on another.
type EdgeKind string

// The kinds of edge. Each reads from its first claim to its second.
const (
	Supports    EdgeKind = "supports"
	Attacks     EdgeKind = "attacks"
	DerivesFrom EdgeKind = "derives_from"
	MergesWith  EdgeKind = "merges_with"
)

var edgeKinds = []EdgeKind{Supports, Attacks, DerivesFrom, MergesWith}

// A LinkKind is what a [Link]'s hash names.
type LinkKind string

// The kinds of link.
const (
	Snapshot LinkKind = "snapshot"
	Receipt  LinkKind = "receipt"
)

// A Draft is a claim that is not stored yet.
type Draft struct {
	Text, Provider string
	Kind           Kind
	// Confidence is the model's own. It is shown, and counts for nothing.
	Confidence *float64
	// Citations are the model's own words too. Only Links back a claim.
	Citations []string
	Links     []Link
}

// A Link is the result of checking a claim against a snapshot or a test.
type Link struct {
	Kind LinkKind
	// Quote is the cited words, or for a receipt the test's name.
	Hash, Quote string
	// Holds says that the quote was found, or that the test reproduced the claim.
	Holds bool
}

// An Edge joins two drafts, by their indexes.
type Edge struct {
	From, To int
	Kind     EdgeKind
}

// A Graph is safe for concurrent use, by several processes too.
type Graph struct {
	// Redact is applied to text as it is stored, and again as it is read, since
	// crosscheck-agent stored its claims as they came.
	Redact func(string) string
	// Check fails unless what the hash names is stored and intact. It says where
	// that came from, if it knows.
	Check func(kind LinkKind, hash string) (source string, err error)

	db *sql.DB
}

// New takes a database that package store has opened. Until Check is set, nothing backs a claim.
func New(db *sql.DB) *Graph {
	return &Graph{
		db:     db,
		Redact: func(text string) string { return text },
		Check:  func(LinkKind, string) (string, error) { return "", errors.New("it was not looked for") },
	}
}

// Totals counts the claims, and the edges between them.
func (g *Graph) Totals() (claims, links int, err error) {
	err = g.db.QueryRow(`SELECT (SELECT COUNT(*) FROM claims), (SELECT COUNT(*) FROM claim_links)`).Scan(&claims, &links)
	return claims, links, err
}

// Linked returns the hashes that claims point to.
func (g *Graph) Linked() (snapshots, receipts []string, err error) {
	const query = `SELECT DISTINCT hash FROM claim_evidence WHERE kind = ? AND hash != '' ORDER BY hash`
	scan := func(row *sql.Rows, hash *string) error { return row.Scan(hash) }
	if snapshots, err = store.Collect(g.db, scan, query, Snapshot); err != nil {
		return nil, nil, err
	}
	receipts, err = store.Collect(g.db, scan, query, Receipt)
	return snapshots, receipts, err
}
