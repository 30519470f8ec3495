package claims

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/phrase"
	"crosscheck/internal/snapshots"
	"crosscheck/internal/store"
)

// Longer texts and lists are cut as they are stored.
const (
	maxTextChars  = 4000
	maxQuoteChars = 1000
	maxNameChars  = 200
	maxCitations  = 20
)

// Add stores drafts and the edges between them, all or none, and returns each
// draft's id. A claim that the session has, of the same kind and from the same
// provider, keeps its id and gains the new links. A draft with no text gets 0,
// and loses its edges.
func (g *Graph) Add(session string, drafts []Draft, edges []Edge) (ids []int64, err error) {
	if err := validate(drafts, edges); err != nil || len(drafts) == 0 {
		return nil, err
	}
	cleaned := make([]Draft, len(drafts)) // before the write lock is taken, since redaction may be slow
	for i, draft := range drafts {
		cleaned[i] = g.cleanDraft(draft)
	}
	tx, err := g.db.Begin()
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	w := writer{tx: tx, session: store.SessionID(session), now: time.Now().Unix()}
	if ids, err = w.write(cleaned, edges); err != nil {
		return nil, fmt.Errorf("store the claims of session %s: %w", w.session, err)
	}
	return ids, tx.Commit()
}

func validate(drafts []Draft, edges []Edge) error {
	for i, draft := range drafts {
		if !slices.Contains(Kinds, draft.Kind) {
			return fmt.Errorf("claim %d has the unknown kind %q", i, draft.Kind)
		}
		for _, link := range draft.Links {
			if link.Kind != Snapshot && link.Kind != Receipt {
				return fmt.Errorf("claim %d has a link of the unknown kind %q", i, link.Kind)
			}
		}
	}
	for _, edge := range edges {
		if !slices.Contains(edgeKinds, edge.Kind) || min(edge.From, edge.To) < 0 || max(edge.From, edge.To) >= len(drafts) {
			return fmt.Errorf("there is no edge %q from claim %d to claim %d of %d", edge.Kind, edge.From, edge.To, len(drafts))
		}
	}
	return nil
}

func (g *Graph) cleanDraft(d Draft) Draft {
	d.Text, d.Provider = g.clean(d.Text, maxTextChars), g.clean(d.Provider, maxNameChars)
	d.Citations, d.Links = g.cleanCitations(d.Citations), slices.Clone(d.Links)
	for i := range d.Links {
		link := &d.Links[i]
		link.Quote = g.clean(link.Quote, maxQuoteChars)
		link.Holds = link.Holds && (link.Kind == Receipt || link.Quote != "") // every page contains the empty quote
		if !snapshots.IsHash(link.Hash) {
			link.Hash = "" // a source that a model made up
		}
	}
	return d
}

func (g *Graph) cleanCitations(citations []string) (cleaned []string) {
	for _, citation := range citations[:min(len(citations), maxCitations)] {
		cleaned = append(cleaned, g.clean(citation, maxQuoteChars))
	}
	return cleaned
}

// clean redacts before it cuts, so that no half of a secret is left.
func (g *Graph) clean(text string, maxChars int) string {
	return phrase.Shortened(strings.TrimSpace(g.Redact(strings.ReplaceAll(text, "\x00", "\uFFFD"))), maxChars)
}

// A writer adds to one session, within a transaction.
type writer struct {
	tx      *sql.Tx
	session string
	now     int64
}

func (w writer) write(drafts []Draft, edges []Edge) (ids []int64, err error) {
	_, err = w.tx.Exec(`INSERT INTO sessions (session_id, started_at, last_at, calls, wall_ms, cache_hits) VALUES (?1, ?2, ?2, 0, 0, 0)
		ON CONFLICT (session_id) DO NOTHING`, w.session, w.now)
	if err != nil {
		return nil, err
	}
	if err := w.adoptOlder(); err != nil {
		return nil, err
	}
	ids = make([]int64, len(drafts))
	for i, draft := range drafts {
		if draft.Text == "" {
			continue
		}
		if ids[i], err = w.claim(draft, opponents(i, edges, ids)); err != nil {
			return nil, err
		}
		for _, link := range draft.Links {
			_, err := w.tx.Exec(`INSERT INTO claim_evidence (claim_id, kind, hash, quote, holds) VALUES (?, ?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET holds = excluded.holds`, ids[i], link.Kind, link.Hash, link.Quote, link.Holds)
			if err != nil {
				return nil, err
			}
		}
	}
	for _, edge := range edges {
		if err := w.edge(ids[edge.From], ids[edge.To], edge.Kind); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// adoptOlder indexes the claims that crosscheck-agent has put in the session since the last write.
func (w writer) adoptOlder() error {
	type older struct {
		id int64
		Draft
	}
	rows, err := store.Collect(w.tx, func(row *sql.Rows, o *older) error { return row.Scan(&o.id, &o.Text, &o.Provider, &o.Kind) },
		`SELECT id, COALESCE(text, ''), COALESCE(provider, ''), COALESCE(kind, '') FROM claims WHERE session_id = ?1 AND id > COALESCE(
			(SELECT id FROM claims CROSS JOIN claim_details ON claim_id = id WHERE session_id = ?1 ORDER BY id DESC LIMIT 1), 0)`, w.session)
	for _, o := range rows {
		if err == nil {
			err = w.index(o.id, o.Draft)
		}
	}
	return err
}

func (w writer) key(d Draft) []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", w.session, d.Kind, d.Provider, d.Text))
	return sum[:]
}

// claim merges with no opponent, since a denial has the words of what it denies.
func (w writer) claim(d Draft, opponents []int64) (id int64, err error) {
	err = w.tx.QueryRow(`SELECT claim_id FROM claim_details JOIN claims ON id = claim_id WHERE key = ?`, w.key(d)).Scan(&id)
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	alike, err := w.alike(d.Text)
	if err != nil {
		return 0, err
	}
	oldKind := d.Kind
	if oldKind == Finding {
		oldKind = Dissent // the nearest that crosscheck-agent's table admits
	}
	err = w.tx.QueryRow(`INSERT INTO claims (session_id, text, provider, confidence, citations_json, kind, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id`, w.session, d.Text, d.Provider, d.Confidence, jsonList(d.Citations), oldKind, w.now).Scan(&id)
	if err != nil {
		return 0, err
	}
	for _, other := range alike {
		if slices.Contains(opponents, other) {
			continue
		}
		if err := w.edge(id, other, MergesWith); err != nil {
			return 0, err
		}
	}
	return id, w.index(id, d)
}

func (w writer) index(id int64, d Draft) error {
	if _, err := w.tx.Exec(`INSERT OR REPLACE INTO claim_details (claim_id, kind, key) VALUES (?, ?, ?)`, id, d.Kind, w.key(d)); err != nil {
		return err
	}
	_, err := w.tx.Exec(`INSERT OR IGNORE INTO claim_words (word, claim_id) SELECT value, ? FROM json_each(?)`, id, jsonList(w.words(d.Text)))
	return err
}

func (w writer) edge(from, to int64, kind EdgeKind) error {
	if from == 0 || to == 0 || from == to {
		return nil
	}
	if kind == MergesWith { // it has no direction, and is stored once
		from, to = max(from, to), min(from, to)
	}
	_, err := w.tx.Exec(`INSERT INTO claim_links (src_id, dst_id, kind, created_at) SELECT ?1, ?2, ?3, ?4
		WHERE NOT EXISTS (SELECT 1 FROM claim_links WHERE src_id = ?1 AND dst_id = ?2 AND kind = ?3)`, from, to, kind, w.now)
	return err
}
