package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Sub returns the part of the snapshot in a folder, which is "." for all of it.
// It lasts as long as s does, and knows of no change.
func (s *Snapshot) Sub(folder string) *Snapshot {
	sub := &Snapshot{Dir: filepath.Join(s.Dir, folder), Prefix: s.Prefix, Hash: s.Hash, Commit: s.Commit, Files: s.Files, Withheld: s.Withheld, deny: s.deny}
	if folder == "." {
		return sub
	}
	sub.Prefix, sub.Files, sub.Withheld, sub.deny = s.Prefix+folder+"/", nil, nil, s.deny.at(sub.Dir)
	for _, file := range s.Files {
		if name, inside := strings.CutPrefix(file.Path, folder+"/"); inside {
			file.Path = name
			sub.Files = append(sub.Files, file)
		}
	}
	for _, name := range s.Withheld {
		if name, inside := strings.CutPrefix(name, folder+"/"); inside {
			sub.Withheld = append(sub.Withheld, name)
		}
	}
	return sub
}

// Trusted returns the snapshot with its changes undone, which is the trusted
// commit as this checkout would hold it. Close it before s. If the repository
// lacks the old content, as a blobless clone does, Lacking says so.
func (s *Snapshot) Trusted(ctx context.Context) (*Snapshot, error) {
	if len(s.base.changed) == 0 {
		return s.Sub("."), nil
	}
	if s.stored != nil {
		return s.storedTrusted(ctx)
	}
	trusted := &Snapshot{Dir: s.Dir, Prefix: s.Prefix, Commit: s.Commit, deny: s.deny}
	old := &commitTree{blobs: map[string]blob{}}
	for name := range s.base.changed {
		if b, held := s.base.blobs[name]; held {
			old.blobs[name] = b
		}
	}
	err := trusted.gather(defaultLimits, func(out *spool) error {
		err := old.copyTo(ctx, out)
		if errors.Is(err, ErrInput) {
			trusted.Lacking, trusted.lacks, out.entries, err = err, slices.Collect(maps.Keys(old.blobs)), nil, nil
		}
		out.entries = slices.Grow(out.entries, len(s.Files))
		for i, file := range s.Files {
			if !s.base.changed[file.Path] {
				out.entries = append(out.entries, entry{File: file, sum: s.sums[i]})
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return trusted, nil
}

// Ignored copies the files that match patterns, or lie in folders that do, and
// that neither the snapshot nor its commit holds. The deny-list still applies.
func (s *Snapshot) Ignored(ctx context.Context, patterns []string) (*Snapshot, error) {
	if s.stored != nil {
		return s.storedIgnored(ctx)
	}
	dir, err := openFolder(s.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	t := &workTree{dir: s.Dir, folder: dir, deny: s.deny, limits: defaultLimits}
	for _, pattern := range patterns {
		start, _ := doublestar.SplitPattern(pattern)
		if err := s.findIgnored(ctx, t, start, pattern, false); err != nil {
			return nil, err
		}
	}
	more := &Snapshot{Dir: s.Dir, Prefix: s.Prefix, Withheld: t.withheld, deny: s.deny}
	if err := more.gather(t.limits, func(out *spool) error { return t.copyTo(ctx, out) }); err != nil {
		return nil, err
	}
	return more, nil
}

func (s *Snapshot) findIgnored(ctx context.Context, t *workTree, folder, pattern string, takeAll bool) error {
	entries, err := t.folder.readDir(folder)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ctx.Err()
	case err != nil:
		return errUnreadable(folder, err)
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		matches := takeAll || doublestar.MatchUnvalidated(pattern, name)
		mayLeadThere := strings.Contains(pattern, "**") || strings.Count(name, "/") < strings.Count(pattern, "/")
		_, tracked := s.base.blobs[name]
		switch _, held := s.find(name); {
		case held || tracked || entry.Name() == ".git":
		case entry.IsDir() && (matches || mayLeadThere):
			err = s.findIgnored(ctx, t, name, pattern, matches)
		case matches:
			_, err = t.add(name)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
