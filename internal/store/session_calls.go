package store

import "database/sql"

// SessionCalls returns a session's calls, oldest first.
func (s *Store) SessionCalls(id string) ([]Call, error) {
	return Collect(s.db, scanCall, selectCalls+`WHERE session_id = ? ORDER BY started_ms, rowid`, id)
}

// Records returns a call's redacted arguments and result. Either is nil if there is none.
func (s *Store) Records(id string) (arguments, result []byte, err error) {
	_, err = Collect(s.db, func(row *sql.Rows, _ *struct{}) error { return row.Scan(&arguments, &result) },
		`SELECT arguments, result FROM calls WHERE id = ?`, id)
	return arguments, result, err
}
