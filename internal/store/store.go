// Package store keeps sessions, calls and attempts in SQLite.
//
// Start with [Open]. Several processes may share a database. What a method has
// stored survives the death of the process. The store redacts nothing: its
// callers do.
package store

import (
	"database/sql"
	"embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver
)

// Migration N.sql takes the database to user_version N. A released one never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Without an immediate lock, a transaction that reads and then writes fails at
// once under contention. With WAL, "normal" risks only a power cut's last commits.
const settings = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(normal)&_pragma=foreign_keys(1)&_txlock=immediate"

// A Store is safe for concurrent use.
type Store struct {
	db   *sql.DB
	late lateEnds
}

// Open creates the database at path, or brings it up to date.
func Open(path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Processes that race to switch on WAL fail, whatever the busy timeout.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	// SQLite would make it readable by all, and its journals copy its mode.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}

	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: settings}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // our own writers then queue, and never sleep on a busy lock
	if err := migrate(db); err != nil {
		db.Close()
		return nil, err
	}
	return &Store{db: db, late: lateEnds{writes: map[string]func() error{}}}, nil
}

func migrate(db *sql.DB) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	if version > len(steps) {
		return fmt.Errorf("it has format %d and this crosscheck knows up to %d: upgrade crosscheck", version, len(steps))
	}
	for version++; version <= len(steps); version++ {
		if err := applyMigration(db, version); err != nil {
			return fmt.Errorf("migrate it to format %d: %w", version, err)
		}
	}
	return nil
}

func applyMigration(db *sql.DB, version int) error {
	script, err := migrations.ReadFile(fmt.Sprintf("migrations/%d.sql", version))
	if err != nil {
		return err
	}
	return (&Store{db: db}).Transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version))
		return err
	})
}

// Transact holds the write lock for all of work, and keeps all of it or none.
func (s *Store) Transact(work func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Close closes the database.
func (s *Store) Close() error {
	s.late.close()
	return s.db.Close()
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// Collect runs a query and scans each row.
func Collect[T any](db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// DB lends the database to the packages that keep tables of their own in it.
// It has one connection: close a query's rows before the next statement.
func (s *Store) DB() *sql.DB { return s.db }
