package store

import (
	"database/sql"
	"time"
)

// A Delegation asks for one call under two quotas. An empty Session or Requester has none.
type Delegation struct {
	Session, Requester, ToolCall, Via string
	SessionLimit, RequesterLimit      int
}

// A Quota is how much of each limit is used.
type Quota struct {
	SessionUsed        int `json:"session_used"`
	SessionLimit       int `json:"session_limit"`
	SessionRemaining   int `json:"session_remaining"`
	RequesterUsed      int `json:"requester_used"`
	RequesterLimit     int `json:"requester_limit"`
	RequesterRemaining int `json:"requester_remaining"`
}

// Delegate stores d, as accepted if it is allowed and both quotas have room.
// Counting and storing are one step, across processes too.
func (s *Store) Delegate(d Delegation, allowed bool) (q Quota, accepted bool, err error) {
	session, requester := sql.NullString{String: d.Session, Valid: d.Session != ""}, sql.NullString{String: d.Requester, Valid: d.Requester != ""}
	err = s.Transact(func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT
			(SELECT COUNT(*) FROM delegations WHERE accepted = 1 AND session_id = ?),
			(SELECT COUNT(*) FROM delegations WHERE accepted = 1 AND requester = ? COLLATE NOCASE)`, session, requester).Scan(&q.SessionUsed, &q.RequesterUsed)
		if err != nil {
			return err
		}
		accepted = allowed && (!session.Valid || q.SessionUsed < d.SessionLimit) && (!requester.Valid || q.RequesterUsed < d.RequesterLimit)
		_, err = tx.Exec(`INSERT INTO delegations (session_id, requester, tool_call, via, accepted, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
			session, requester, d.ToolCall, d.Via, accepted, time.Now().Unix())
		return err
	})
	if accepted && session.Valid {
		q.SessionUsed++
	}
	if accepted && requester.Valid {
		q.RequesterUsed++
	}
	q.SessionLimit, q.SessionRemaining = d.SessionLimit, max(d.SessionLimit-q.SessionUsed, 0)
	q.RequesterLimit, q.RequesterRemaining = d.RequesterLimit, max(d.RequesterLimit-q.RequesterUsed, 0)
	return q, accepted && err == nil, err
}

// A DelegationCount is how the calls delegated to one provider fared.
type DelegationCount struct {
	Accepted int `json:"delegations_accepted"`
	Refused  int `json:"delegations_refused"`
}

// Delegations counts them by provider.
func (s *Store) Delegations() (map[string]DelegationCount, error) {
	rows, err := s.db.Query(`SELECT via, SUM(accepted = 1), SUM(accepted <> 1) FROM delegations GROUP BY via`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	counts := map[string]DelegationCount{}
	for rows.Next() {
		var via string
		var count DelegationCount
		if err := rows.Scan(&via, &count.Accepted, &count.Refused); err != nil {
			return nil, err
		}
		counts[via] = count
	}
	return counts, rows.Err()
}
