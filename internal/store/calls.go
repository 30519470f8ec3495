package store

import (
	"database/sql"
	"errors"
	"time"
)

// ErrNoCall means that no call has the id.
var ErrNoCall = errors.New("no such call")

// A State is how far a call has come.
type State string

// Every state but Running is final.
const (
	Running     State = "running"
	Done        State = "done"   // it has a result, whatever the verdict
	Failed      State = "failed" // it has an error
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // its process ended first
)

// A Call is one use of a tool.
type Call struct {
	ID, Tool, SessionID string
	Owner               string // the process that runs it
	State               State
	StartedMS           int64
	EndedMS             int64 // 0 if unknown
	Progress, Error     string
}

// A Payload is a JSON document, kept twice.
type Payload struct {
	// Record is redacted, and readable.
	Record []byte
	// Sealed is exact, and opens only with a key that is not stored. It may be nil.
	Sealed []byte
}

// StartCall stores a call as running.
func (s *Store) StartCall(call Call, arguments []byte) error {
	_, err := s.db.Exec(`INSERT INTO calls (id, tool, session_id, owner, state, started_ms, arguments) VALUES (?, ?, ?, ?, ?, ?, ?)`,
		call.ID, call.Tool, call.SessionID, call.Owner, Running, time.Now().UnixMilli(), string(arguments))
	return err
}

// EndCall stores how a call ended. If it fails, it goes on trying until [Store.Close],
// and [Store.Call] fails likewise until it has succeeded.
func (s *Store) EndCall(id string, state State, failure string, result Payload) error {
	ended := time.Now().UnixMilli()
	return s.late.write(id, func() error {
		_, err := s.db.Exec(`UPDATE calls SET state = ?, ended_ms = ?, error = ?, result = NULLIF(?, ''), sealed_result = ? WHERE id = ?`,
			state, ended, failure, string(result.Record), result.Sealed, id)
		return err
	})
}

// SetProgress stores what a running call is doing.
func (s *Store) SetProgress(id, progress string) error {
	_, err := s.db.Exec(`UPDATE calls SET progress = ? WHERE id = ?`, progress, id)
	return err
}

// RequestCancel asks a call's owner, which may be another process, to stop it.
func (s *Store) RequestCancel(id string) error {
	_, err := s.db.Exec(`UPDATE calls SET cancel_requested = 1 WHERE id = ? AND state = 'running'`, id)
	return err
}

// CancelRequested reports whether [Store.RequestCancel] named the call.
func (s *Store) CancelRequested(id string) (requested bool, err error) {
	err = s.db.QueryRow(`SELECT cancel_requested FROM calls WHERE id = ?`, id).Scan(&requested)
	return requested, err
}

// InterruptOrphans ends the running calls whose owners are not alive.
func (s *Store) InterruptOrphans(alive func(owner string) bool) error {
	owners, err := Collect(s.db, func(row *sql.Rows, owner *string) error { return row.Scan(owner) },
		`SELECT DISTINCT owner FROM calls WHERE state = 'running'`)
	for _, owner := range owners {
		if err == nil && !alive(owner) {
			_, err = s.db.Exec(`UPDATE calls SET state = ? WHERE owner = ? AND state = 'running'`, Interrupted, owner)
		}
	}
	return err
}

const selectCalls = `SELECT id, tool, session_id, owner, state, started_ms, COALESCE(ended_ms, 0), progress, error FROM calls `

func scanCall(row *sql.Rows, c *Call) error {
	return row.Scan(&c.ID, &c.Tool, &c.SessionID, &c.Owner, &c.State, &c.StartedMS, &c.EndedMS, &c.Progress, &c.Error)
}

// Call returns the call with that id, or [ErrNoCall].
func (s *Store) Call(id string) (Call, error) {
	if err := s.late.retry(id); err != nil {
		return Call{}, err
	}
	calls, err := Collect(s.db, scanCall, selectCalls+`WHERE id = ?`, id)
	if err != nil {
		return Call{}, err
	}
	if len(calls) == 0 {
		return Call{}, ErrNoCall
	}
	return calls[0], nil
}

// RecentCalls returns up to limit calls, newest first.
func (s *Store) RecentCalls(limit int) ([]Call, error) {
	s.late.retryAll()
	return Collect(s.db, scanCall, selectCalls+`ORDER BY started_ms DESC, rowid DESC LIMIT ?`, limit)
}

// Result returns a call's result, whose Record is nil if there is none.
func (s *Store) Result(id string) (result Payload, err error) {
	err = s.db.QueryRow(`SELECT result, sealed_result FROM calls WHERE id = ?`, id).Scan(&result.Record, &result.Sealed)
	return result, err
}

// AddAttempt stores an attempt that has ended.
func (s *Store) AddAttempt(callID string, number int, attempt Payload) error {
	_, err := s.db.Exec(`INSERT INTO attempts (call_id, number, record, sealed) VALUES (?, ?, ?, ?)`,
		callID, number, string(attempt.Record), attempt.Sealed)
	return err
}

// Attempts returns a call's attempts, in order.
func (s *Store) Attempts(callID string) ([]Payload, error) {
	return Collect(s.db, func(row *sql.Rows, p *Payload) error { return row.Scan(&p.Record, &p.Sealed) },
		`SELECT record, sealed FROM attempts WHERE call_id = ? ORDER BY number`, callID)
}
