package deliberate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"crosscheck/internal/excerpt"
	"crosscheck/internal/patch"
	"crosscheck/internal/workspace"
)

// maxDiffedBytes bounds one version of one file.
const maxDiffedBytes = 4 << 20

// diff compares snapshots, so that the deny-list holds and git runs no driver.
func (s *sitting) diff(ctx context.Context, revisions string) (string, error) {
	dir, err := s.Roots.Dir("")
	if err != nil {
		return "", err
	}
	before, after, paths, err := s.sides(ctx, dir, strings.TrimSpace(revisions))
	if err != nil {
		return "", err
	}
	defer after.Close()
	defer before.Close()

	var changes []patch.Change
	var unshown []string
	size := 0
	for _, name := range paths {
		old, oldErr := s.version(before, name)
		now, nowErr := s.version(after, name)
		if cmp.Or(oldErr, nowErr) != nil {
			unshown = append(unshown, name)
			continue
		}
		changes = append(changes, patch.Change{Path: name, Old: old, New: now})
		if old != nil && now != nil { // a rename may yet make the others small
			size += len(patch.Diff(after.Prefix, changes[len(changes)-1:]))
		}
		if size > excerpt.MaxBytes || len(changes) > maxDiffedFiles {
			return "", errLargeDiff
		}
	}
	if len(unshown) > 0 {
		s.heading.note("the diff leaves out %d secret, binary or very large files: %s", len(unshown), strings.Join(unshown[:min(len(unshown), 20)], ", "))
	}
	switch diff := patch.Diff(after.Prefix, changes); {
	case diff == "":
		return "", invalid("%q changes no text file that may be shown: check the range (HEAD is the uncommitted changes, and HEAD~1..HEAD the last commit)", revisions)
	case len(diff) > excerpt.MaxBytes:
		return "", errLargeDiff
	default:
		return diff, nil
	}
}

const maxDiffedFiles = 2000

var errLargeDiff = invalid("the change is over the limit of %d KB or %d files: name a shorter range, or some files", excerpt.MaxBytes>>10, maxDiffedFiles)

// sides takes both ends of a range, and lists the paths at which they differ.
func (s *sitting) sides(ctx context.Context, dir, revisions string) (before, after *workspace.Snapshot, paths []string, err error) {
	from, to, isRange := strings.Cut(revisions, "..")
	to, sinceFork := strings.CutPrefix(to, ".")
	from, to = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	options := workspace.Options{Base: from, Private: s.Roots.Private}
	if isRange {
		options.Base, options.AtBase = to, true
	}
	if after, err = workspace.Take(ctx, dir, options); err != nil {
		return nil, nil, nil, err
	}
	if sinceFork {
		from, err = workspace.MergeBase(ctx, dir, from, to)
	}
	switch options.Base = from; {
	case err != nil:
	case !isRange:
		if before, err = after.Trusted(ctx); err == nil {
			paths = after.Changed(nil)
		}
	default:
		if before, err = workspace.Take(ctx, dir, options); err == nil {
			if paths, err = differing(before, after); err != nil {
				before.Close()
			}
		}
	}
	if err != nil {
		after.Close()
	}
	return before, after, paths, err
}

func differing(before, after *workspace.Snapshot) ([]string, error) {
	old, oldErr := before.Marks()
	now, nowErr := after.Marks()
	return workspace.Differing(old, now), cmp.Or(oldErr, nowErr)
}

// version is nil if the file is absent. Credentials are hidden in the whole file,
// since a hunk may hold too little of one to tell.
func (s *sitting) version(snapshot *workspace.Snapshot, name string) (*patch.File, error) {
	file, err := patch.ReadIfPresent(snapshot, name)
	switch {
	case file == nil:
		return nil, err
	case len(file.Data) > maxDiffedBytes || excerpt.IsBinary(file.Data):
		return nil, errors.New("not text to show")
	}
	file.Data = []byte(s.Scrub(string(bytes.ToValidUTF8(file.Data, []byte("\uFFFD")))))
	return file, nil
}
