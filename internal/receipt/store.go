package receipt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"crosscheck/internal/statedir"
)

const (
	fileSuffix = ".v1.json"
	tempPrefix = ".new-"
	// Latest names the newest stored receipt.
	Latest         = "latest"
	shortestPrefix = 6

	lockPoll = 20 * time.Millisecond
	lockWait = 2 * time.Minute
)

// ErrNotFound means that a name fits no stored receipt, or several.
var ErrNotFound = errors.New("no such receipt")

// A Store keeps receipts, and the content that they point to, in the state
// folder. Processes may share it. It is made on the first write.
type Store struct {
	Dir  string
	Keys *Keyring

	seen seenBlobs
}

// An Entry is a stored receipt's file.
type Entry struct {
	ID     string
	Stored time.Time
	Bytes  int64
}

// Path is where the receipt with that id is kept.
func (s *Store) Path(id string) string { return filepath.Join(s.Dir, "receipts", id+fileSuffix) }

// Issue signs and stores a receipt. complete stores what the predicate is to
// point to, of which nothing is collected before the receipt is there to keep it.
func (s *Store) Issue(ctx context.Context, p Predicate, complete func(*Predicate)) (*Receipt, error) {
	key, err := s.Keys.Signer()
	if err != nil {
		return nil, err
	}
	release, err := s.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	complete(&p)
	p.IssuedAt = time.Now().UTC()
	r, err := sign(p, key)
	if err != nil {
		return nil, err
	}
	if err := writeWhole(s.Path(r.ID), r.Envelope); err != nil {
		return nil, err
	}
	// A file's own time is too coarse to order receipts by.
	_ = os.Chtimes(s.Path(r.ID), time.Time{}, p.IssuedAt)
	return r, nil
}

// Hold keeps [Store.Sweep] waiting until release is called.
func (s *Store) Hold(ctx context.Context) (release func(), err error) {
	return s.lock(ctx, (*flock.Flock).TryRLockContext)
}

func (s *Store) lock(ctx context.Context, try func(*flock.Flock, context.Context, time.Duration) (bool, error)) (func(), error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.Dir, "receipts.lock"))
	if _, err := try(lock, ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return func() { _ = lock.Close() }, nil
}

// List returns the stored receipts, newest first.
func (s *Store) List() ([]Entry, error) {
	files, err := os.ReadDir(filepath.Dir(s.Path("")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for _, file := range files {
		id, ours := strings.CutSuffix(file.Name(), fileSuffix)
		if info, err := file.Info(); err == nil && ours && IsHash(id) {
			entries = append(entries, Entry{id, info.ModTime(), statedir.OnDisk(info)})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.Stored.Compare(a.Stored) })
	return entries, nil
}

// IsName reports whether [Store.Find] could take name.
func IsName(name string) bool { return name == Latest || len(name) >= shortestPrefix && isHex(name) }

// Find returns the id that starts with name, or the [Latest].
func (s *Store) Find(name string) (string, error) {
	if IsHash(name) && s.Has(name) {
		return name, nil
	}
	entries, err := s.List()
	if err != nil {
		return "", err
	}
	if name != Latest {
		entries = slices.DeleteFunc(entries, func(e Entry) bool { return !IsName(name) || !strings.HasPrefix(e.ID, name) })
	}
	switch {
	case len(entries) == 0:
		return "", fmt.Errorf("%w as %.80q is in %s: see `crosscheck receipt list`, and check CROSSCHECK_HOME", ErrNotFound, name, s.Dir)
	case len(entries) > 1 && name != Latest:
		return "", fmt.Errorf("%w: %d ids start with %s, so give more of it", ErrNotFound, len(entries), name)
	}
	return entries[0].ID, nil
}

// Has reports whether the receipt is stored here.
func (s *Store) Has(id string) bool {
	_, err := os.Stat(s.Path(id))
	return err == nil
}

// File returns a stored receipt's bytes, which still have that id.
func (s *Store) File(id string) ([]byte, error) {
	file, err := readAtMost(s.Path(id), MaxBytes)
	if err == nil && Hash(file) != id {
		return nil, Reject("%s was changed after it was stored", s.Path(id))
	}
	return file, err
}

// Peek reads a stored receipt, and does not ask who signed it.
func (s *Store) Peek(id string) (*Receipt, error) {
	file, err := s.File(id)
	if err != nil {
		return nil, err
	}
	return Peek(file)
}

// writeWhole does not sync, which would cost more than a warm verify does. What
// a power cut tears fails its hash.
func writeWhole(name string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(name), tempPrefix)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(name), 0o700); err == nil {
			temp, err = os.CreateTemp(filepath.Dir(name), tempPrefix)
		}
	}
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), name)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}
