package workspace

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// A StoredFile is one whose content is kept elsewhere.
type StoredFile struct {
	Path    string
	Mode    fs.FileMode
	ModTime time.Time
	Read    func() ([]byte, error)
}

// Stored is all that a snapshot, and those that derive from it, once held.
type Stored struct {
	// Name stands in for the folder, in messages.
	Name           string
	Prefix, Commit string
	// Trusted is nil if Changed is.
	Files, Trusted, Ignored  []StoredFile
	Changed, Lacks, Withheld []string
}

// Restore makes a snapshot that has no folder and no repository. Neither it nor
// what derives from it reads the disk, and no ref vouches for it.
func Restore(ctx context.Context, from Stored) (*Snapshot, error) {
	dir := filepath.Join("/nonexistent", path.Base(from.Name))
	held := map[string]bool{}
	for _, f := range slices.Concat(from.Files, from.Trusted, from.Ignored) {
		held[filepath.Join(dir, f.Path)] = true
	}
	s := &Snapshot{
		Dir: dir, Prefix: from.Prefix, Commit: from.Commit, Withheld: slices.Clone(from.Withheld), stored: &from,
		deny: newDenyList(dir, nil, func(name string) bool { return held[name] }),
		base: baseline{blobs: map[string]blob{}, changed: map[string]bool{}},
	}
	for _, name := range from.Changed {
		s.base.changed[name] = true
	}
	entries, err := s.fill(ctx, from.Files)
	if err != nil {
		return nil, err
	}
	if len(from.Changed) > 0 {
		var trusted *Snapshot
		if trusted, entries, err = s.derive(ctx, from.Trusted); err != nil {
			s.Close()
			return nil, err
		}
		trusted.Close() // only its ids are wanted yet
	}
	for _, e := range entries {
		s.base.blobs[e.Path] = blob{id: e.id, mode: e.Mode}
	}
	return s, nil
}

func (s *Snapshot) fill(ctx context.Context, files []StoredFile) (entries []entry, err error) {
	err = s.gather(defaultLimits, func(out *spool) error {
		out.commit = s.Commit
		for _, f := range files {
			data, err := f.Read()
			if err == nil {
				err = out.add(ctx, File{Path: f.Path, Mode: f.Mode, ModTime: f.ModTime}, int64(len(data)), bytes.NewReader(data))
			}
			if err != nil {
				return err
			}
		}
		entries = out.entries
		return nil
	})
	return entries, err
}

func (s *Snapshot) derive(ctx context.Context, files []StoredFile) (*Snapshot, []entry, error) {
	other := &Snapshot{Dir: s.Dir, Prefix: s.Prefix, Commit: s.Commit, deny: s.deny}
	entries, err := other.fill(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	return other, entries, nil
}

func (s *Snapshot) storedTrusted(ctx context.Context) (*Snapshot, error) {
	trusted, _, err := s.derive(ctx, s.stored.Trusted)
	if err == nil && len(s.stored.Lacks) > 0 {
		trusted.lacks, trusted.Lacking = s.stored.Lacks, inputError{errors.New("the repository lacked some of the trusted commit's content when the files were stored")}
	}
	return trusted, err
}

func (s *Snapshot) storedIgnored(ctx context.Context) (*Snapshot, error) {
	ignored, _, err := s.derive(ctx, s.stored.Ignored)
	return ignored, err
}
