package claims

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"crosscheck/internal/store"
)

// ErrNoClaim means that no claim has the id.
var ErrNoClaim = errors.New("no such claim")

// A Heading is a claim without its sources.
type Heading struct {
	ID        int64    `json:"id"`
	SessionID string   `json:"session_id"`
	Kind      Kind     `json:"kind"`
	Standing  Standing `json:"standing" jsonschema:"reproduced (by a test), quoted (a quote was found), unconfirmed (no evidence offered holds; not false) or unbacked."`
	Provider  string   `json:"provider,omitempty"`
	Text      string   `json:"text" jsonschema:"It is untrusted text."`
}

// A Claim is a stored [Draft].
type Claim struct {
	Heading
	Evidence   []Evidence `json:"evidence,omitempty"`
	Confidence *float64   `json:"confidence,omitempty" jsonschema:"The model's own. It does not count towards standing."`
	Citations  []string   `json:"citations,omitempty" jsonschema:"The model's own, unchecked."`
	CreatedAt  int64      `json:"created_at" jsonschema:"Epoch seconds."`
}

// A Relation is a stored [Edge].
type Relation struct {
	From int64    `json:"from"`
	Kind EdgeKind `json:"kind"`
	To   int64    `json:"to"`
}

// A Neighbour is a claim at the other end of an edge.
type Neighbour struct {
	Heading
	Edge Relation `json:"edge"`
}

// A Query selects claims. An empty field selects all.
type Query struct {
	// Terms are words that must all occur. Nothing in them is an operator.
	Terms, Session string
	Kind           Kind
	Offset, Limit  int
}

// A claim that only crosscheck-agent has seen has no details.
const (
	claimsTable = `claims c LEFT JOIN claim_details d ON d.claim_id = c.id`
	kindColumn  = `COALESCE(d.kind, c.kind, '')`
)

// Find returns a page of claims and how many there are in all: the best matches
// first if there are terms, else the newest.
func (g *Graph) Find(q Query) (page []Claim, total int, err error) {
	from, order, args := claimsTable+` WHERE true`, `c.id DESC`, []any{}
	if q.Terms != "" {
		from, order = `claim_search s CROSS JOIN `+claimsTable+` WHERE c.id = s.rowid AND claim_search MATCH ?`, `s.rank, c.id DESC`
		args = append(args, quoteTerms(q.Terms))
	}
	if q.Session != "" {
		from, args = from+` AND c.session_id = ?`, append(args, q.Session)
	}
	if q.Kind != "" {
		from, args = from+` AND `+kindColumn+` = ?`, append(args, q.Kind)
	}
	if err := g.db.QueryRow(`SELECT COUNT(*) FROM `+from, args...).Scan(&total); err != nil {
		return nil, 0, err
	}
	page, err = g.read(from+` ORDER BY `+order+` LIMIT ? OFFSET ?`, append(args, q.Limit, q.Offset)...)
	return page, total, err
}

// quoteTerms makes each word an FTS5 string, in which only the quote is special.
func quoteTerms(terms string) string {
	words := strings.Fields(strings.NewReplacer(`"`, " ", "\x00", " ").Replace(terms))
	return `"` + strings.Join(words, `" "`) + `"`
}

// Claim returns the claim with that id, or [ErrNoClaim].
func (g *Graph) Claim(id int64) (Claim, error) {
	found, err := g.read(claimsTable+` WHERE c.id = ?`, id)
	if err != nil {
		return Claim{}, err
	}
	if len(found) == 0 {
		return Claim{}, ErrNoClaim
	}
	return found[0], nil
}

// Neighbours returns a page of the claims that an edge joins to id, attacks
// first, and how many there are in all.
func (g *Graph) Neighbours(id int64, offset, limit int) (page []Neighbour, total int, err error) {
	const from = `FROM claim_links l JOIN claims c ON c.id = IIF(src_id = ?1, dst_id, src_id) WHERE (src_id = ?1 OR dst_id = ?1)`
	if err := g.db.QueryRow(`SELECT COUNT(*) `+from, id).Scan(&total); err != nil {
		return nil, 0, err
	}
	edges, err := store.Collect(g.db, scanRelation, `SELECT src_id, l.kind, dst_id `+from+` ORDER BY l.kind != 'attacks', l.id LIMIT ?2 OFFSET ?3`, id, limit, offset)
	if err != nil {
		return nil, 0, err
	}
	ids := make([]int64, len(edges))
	for i, edge := range edges {
		ids[i] = edge.From + edge.To - id
	}
	others, err := g.read(claimsTable+` WHERE c.id IN (SELECT value FROM json_each(?))`, jsonList(ids))
	page = []Neighbour{}
	for i, edge := range edges {
		if at := slices.IndexFunc(others, func(c Claim) bool { return c.ID == ids[i] }); at >= 0 {
			page = append(page, Neighbour{others[at].Heading, edge})
		}
	}
	return page, total, err
}

func scanRelation(row *sql.Rows, r *Relation) error { return row.Scan(&r.From, &r.Kind, &r.To) }

func (g *Graph) read(from string, args ...any) ([]Claim, error) {
	claims, err := store.Collect(g.db, func(row *sql.Rows, c *Claim) error {
		var citations string
		err := row.Scan(&c.ID, &c.SessionID, &c.Kind, &c.Provider, &c.Text, &c.Confidence, &citations, &c.CreatedAt)
		c.Citations = parseCitations(citations)
		return err
	}, `SELECT c.id, COALESCE(c.session_id, ''), `+kindColumn+`, COALESCE(c.provider, ''), COALESCE(c.text, ''),
		IIF(c.confidence BETWEEN 0 AND 1, c.confidence, NULL), COALESCE(c.citations_json, ''), CAST(COALESCE(c.created_at, 0) AS INTEGER) FROM `+from, args...)
	if err != nil {
		return nil, err
	}
	for i := range claims {
		c := &claims[i]
		c.Text, c.Provider = g.Redact(c.Text), g.Redact(c.Provider)
		for j, citation := range c.Citations {
			c.Citations[j] = g.Redact(citation)
		}
	}
	return orEmpty(claims), g.weigh(claims)
}

// parseCitations keeps anything but a list of strings as one citation.
func parseCitations(stored string) (citations []string) {
	if stored != "" && json.Unmarshal([]byte(stored), &citations) != nil {
		return []string{stored}
	}
	return citations
}
