package store

import (
	"cmp"
	"time"

	"crosscheck/internal/lazy"
)

const maxSessionID = 64

var notInSessionID = lazy.Regexp(`[^A-Za-z0-9._-]`)

// A Session adds up the calls that named it.
type Session struct {
	SessionID string `json:"session_id"`
	StartedAt int64  `json:"started_at" jsonschema:"Epoch seconds."`
	LastAt    int64  `json:"last_at" jsonschema:"Epoch seconds."`
	Calls     int    `json:"calls" jsonschema:"Model answers, cached and failed ones included."`
	WallMS    int64  `json:"wall_ms"`
	CacheHits int    `json:"cache_hits"`
}

// SessionID returns the id under which a caller's name for a session is kept.
func SessionID(name string) string {
	id := notInSessionID.ReplaceAllString(name, "")
	return cmp.Or(id[:min(len(id), maxSessionID)], "default")
}

// AddToSession counts one tool call's use, and returns the totals.
func (s *Store) AddToSession(id string, answers, cacheHits int, wall time.Duration) (Session, error) {
	total, now := Session{SessionID: id}, time.Now()
	err := s.db.QueryRow(`
		INSERT INTO sessions (session_id, started_at, last_at, calls, wall_ms, cache_hits) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (session_id) DO UPDATE SET last_at = excluded.last_at, calls = calls + excluded.calls,
			wall_ms = wall_ms + excluded.wall_ms, cache_hits = cache_hits + excluded.cache_hits
		RETURNING CAST(started_at AS INTEGER), CAST(last_at AS INTEGER), calls, wall_ms, cache_hits`,
		id, now.Add(-wall).Unix(), now.Unix(), answers, wall.Milliseconds(), cacheHits,
	).Scan(&total.StartedAt, &total.LastAt, &total.Calls, &total.WallMS, &total.CacheHits)
	return total, err
}

// CountSessions returns how many sessions there are.
func (s *Store) CountSessions() (count int, err error) {
	err = s.db.QueryRow(`SELECT COUNT(*) FROM sessions`).Scan(&count)
	return count, err
}

// HasSession reports whether a call or a claim has named the session.
func (s *Store) HasSession(id string) (found bool, err error) {
	err = s.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM sessions WHERE session_id = ?1) OR EXISTS (SELECT 1 FROM calls WHERE session_id = ?1)`, id).Scan(&found)
	return found, err
}
