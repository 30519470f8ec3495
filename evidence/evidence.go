// Package evidence keeps fetched sources under the SHA-256 of their bytes.
//
// Add one with [Store.Fetch], read it with [Store.Text], and check a quote with
// [Find]. Every read checks the hash. A match shows that the bytes are unchanged,
// and a found quote that the words are there: neither shows that they are true.
//
// [Store.Text] converts in a child process, to bound what a hostile page can cost.
// The child is the running program, which this package takes over before main.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"strings"
	"time"

	"crosscheck/internal/snapshots"
	"crosscheck/internal/statedir"
)

// ErrRefused is matched by errors that are due to the caller's input or the
// operator's policy. Trying again does not help.
var ErrRefused = errors.New("refused")

// ErrNotAllowed is matched, as [ErrRefused] is, when the allowlist lacks a URL.
var ErrNotAllowed = fmt.Errorf("%w by the allowlist", ErrRefused)

// A refusal matches its kind, without that kind's words in its message.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refuse(format string, args ...any) error {
	return refusal{ErrRefused, fmt.Sprintf(format, args...)}
}

// Options are the operator's policy. With no Allowlist, nothing is fetched.
type Options struct {
	// Dir is the evidence folder, which processes may share.
	Dir string
	// Allowlist holds URLs. Each allows itself and what lies under its path.
	Allowlist []string
	// AllowPrivate allows loopback, private and other addresses that are not public.
	AllowPrivate bool
	// Disabled refuses every URL. Snapshots can still be read by hash.
	Disabled bool
	// MaxBytes bounds a body. It is 10 MiB if 0.
	MaxBytes int64
	// Timeout bounds a fetch, with its redirects. It is 15 s if 0.
	Timeout time.Duration
}

// A Store fetches and keeps snapshots. It is safe for concurrent use.
type Store struct {
	options Options
	folder  snapshots.Folder
	allowed allowlist
	mayDial func(netip.AddrPort) bool
}

// New returns a store. It touches neither disk nor network.
func New(options Options) *Store {
	options.MaxBytes = cmp.Or(options.MaxBytes, 10<<20)
	options.Timeout = cmp.Or(options.Timeout, 15*time.Second)
	return &Store{
		options: options, folder: snapshots.Folder(options.Dir), allowed: newAllowlist(options.Allowlist),
		mayDial: func(to netip.AddrPort) bool { return options.AllowPrivate || isPublic(to.Addr()) },
	}
}

// A Snapshot is one stored body. What is not known of it is zero.
type Snapshot struct {
	SHA256 string
	// URL is the one asked for, normalised. FinalURL is set if that was redirected.
	URL, FinalURL string
	// Path is the file that holds the bytes.
	Path        string
	Bytes       int64
	ContentType string
	Status      int
	FetchedAt   time.Time
	// Cached says that it came from the store, and no request was sent.
	Cached bool
	// Earlier is what the URL served before, newest first.
	Earlier []Snapshot
}

// Resolve returns the snapshot with a hash, which may start with "sha256:", or
// that of a URL, which is fetched unless it is stored.
func (s *Store) Resolve(ctx context.Context, urlOrHash string) (Snapshot, error) {
	hash, marked := bareHash(urlOrHash)
	if !marked && !snapshots.IsHash(hash) {
		return s.Fetch(ctx, urlOrHash, false)
	}
	body, err := s.Read(hash)
	if err != nil {
		return Snapshot{}, err
	}
	return s.stored(snapshots.Index{Entry: s.folder.Origin(hash)}, body), nil
}

// Fetch returns the snapshot of a URL that the allowlist holds. It sends a request
// only if none is stored, or to refresh it. A refresh keeps the older snapshot.
func (s *Store) Fetch(ctx context.Context, url string, refresh bool) (Snapshot, error) {
	if s.options.Disabled {
		return Snapshot{}, refuse("fetching is disabled (the operator can set fetch.enabled)")
	}
	target, err := s.allowed.admit(url)
	if err != nil {
		return Snapshot{}, err
	}
	if !refresh {
		// crosscheck-agent filed a URL as it was spelled.
		if snapshot, err := s.cached(target.String(), url); !errors.Is(err, fs.ErrNotExist) {
			return snapshot, err
		}
	}
	entry, body, err := s.download(ctx, target)
	if err != nil {
		return Snapshot{}, err
	}
	index, err := s.folder.Put(ctx, entry, body, url)
	if err != nil {
		return Snapshot{}, fmt.Errorf("store the snapshot of %s: %w", target, statedir.ExplainFull(err))
	}
	return s.snapshot(index), nil
}

// Read returns a snapshot's bytes as they were served, having checked their hash.
func (s *Store) Read(sha256 string) ([]byte, error) {
	hash, _ := bareHash(sha256)
	if !snapshots.IsHash(hash) {
		return nil, refuse("%.80q is not a SHA-256: give all 64 hex digits", sha256)
	}
	body, err := s.folder.Read(hash)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse("no snapshot has the hash %s (fetch its URL first)", hash)
	}
	return body, err
}

func (s *Store) cached(spellings ...string) (Snapshot, error) {
	index, err := s.folder.Index(spellings...)
	if err != nil {
		return Snapshot{}, err
	}
	for _, hop := range index.Redirects {
		if _, err := s.allowed.admit(hop); err != nil {
			return Snapshot{}, fmt.Errorf("the snapshot of %s came through a redirect: %w", index.URL, err)
		}
	}
	body, err := s.folder.Read(index.SHA256)
	if err != nil {
		return Snapshot{}, err
	}
	return s.stored(index, body), nil
}

func (s *Store) stored(index snapshots.Index, body []byte) Snapshot {
	snapshot := s.snapshot(index)
	snapshot.Cached, snapshot.Bytes = true, int64(len(body))
	return snapshot
}

func (s *Store) snapshot(index snapshots.Index) Snapshot {
	snapshot := Snapshot{
		SHA256: index.SHA256, URL: index.URL, Path: s.folder.Path(index.SHA256),
		Bytes: index.Bytes, ContentType: index.ContentType, Status: index.Status,
	}
	if index.FetchedAt > 0 {
		snapshot.FetchedAt = time.Unix(int64(index.FetchedAt), 0)
	}
	if n := len(index.Redirects); n > 0 {
		snapshot.FinalURL = index.Redirects[n-1]
	}
	for _, entry := range index.History {
		snapshot.Earlier = append(snapshot.Earlier, s.snapshot(snapshots.Index{Entry: entry}))
	}
	return snapshot
}

func bareHash(text string) (hash string, marked bool) {
	return strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "sha256:")
}
