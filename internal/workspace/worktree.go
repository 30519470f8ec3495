package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// A workTree is the folder's files as they are on disk, less those that git
// ignores and those denied by name.
type workTree struct {
	dir    string
	folder *folder
	deny   denyList
	limits limits

	files    []listedFile
	withheld []string
	seen     tally
}

type listedFile struct {
	name string
	stamp
}

// list adds the files that git lists in r, with their paths under at.
func (t *workTree) list(ctx context.Context, r repo, at string) error {
	var nested []string
	last := ""
	err := r.records(ctx, nil, func(record string) error {
		// "? path" is untracked; the rest are "H mode id stage\tpath".
		name, untracked := strings.CutPrefix(record, "? ")
		meta := ""
		if !untracked {
			meta, name, _ = strings.Cut(record, "\t")
		}
		name, ok := strings.CutPrefix(name, r.prefix)
		if !ok || name == "" || name == last { // a conflict lists a path once for each side
			return nil
		}
		last = name
		name, isRepo := strings.CutSuffix(at+name, "/")
		if !wellFormed(name) {
			return errMalformed(name)
		}
		isDir, err := t.add(name)
		// Git leaves out a repository that stands where a tracked file was.
		if isDir && (isRepo || strings.Contains(meta, " 160000 ") || IsCheckout(filepath.Join(t.dir, name))) {
			nested = append(nested, name)
		}
		return err
	}, append([]string{"ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard"}, r.pathspec()...)...)
	if err != nil {
		return err
	}
	for _, name := range nested {
		if err := t.descend(ctx, name+"/", nil); err != nil {
			return err
		}
	}
	return nil
}

// add measures a file. It reports whether name is a folder that may be entered.
func (t *workTree) add(name string) (isDir bool, err error) {
	info, err := t.folder.lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	name, size := strings.Clone(name), int64(0) // so that git's whole record is not kept
	switch denied := t.deny.match(name, err == nil && info.IsDir()); {
	case denied != "":
		t.withheld = append(t.withheld, denied)
	case err != nil:
		return false, errUnreadable(name, err)
	case info.IsDir():
		return true, nil
	case info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0:
		t.files, size = append(t.files, listedFile{name, stampOf(info)}), info.Size()
	}
	return false, t.seen.add(name, size, t.limits)
}

func (t *workTree) descend(ctx context.Context, at string, rules ignoreRules) error {
	if top := filepath.Join(t.dir, at); IsCheckout(top) {
		return t.list(ctx, repo{top: top}, at)
	}
	return t.walk(ctx, at, rules)
}

// walk adds the files under at, which is "" or ends in "/", without git.
func (t *workTree) walk(ctx context.Context, at string, rules ignoreRules) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := t.folder.readDir(at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return errUnreadable(at, err)
	}
	if rules, err = rules.with(t.folder, at); err != nil {
		return err
	}
	for _, entry := range entries {
		name := at + entry.Name()
		if rules.ignore(name, entry.IsDir()) {
			continue
		}
		isDir, err := t.add(name)
		if isDir {
			err = t.descend(ctx, name+"/", rules)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walkAll is walk with no regard for git.
func (t *workTree) walkAll(ctx context.Context, at string, leaveOut func(name string) bool) error {
	entries, err := t.folder.readDir(at)
	if err != nil {
		return errUnreadable(at, err)
	}
	for _, entry := range entries {
		name := at + entry.Name()
		if leaveOut(name) {
			continue
		}
		isDir, err := t.add(name)
		if isDir {
			err = t.walkAll(ctx, name+"/", leaveOut)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *workTree) copyTo(ctx context.Context, s *spool) error {
	s.entries = make([]entry, 0, len(t.files))
	slices.SortFunc(t.files, func(a, b listedFile) int { return strings.Compare(a.name, b.name) })
	for _, file := range slices.CompactFunc(t.files, func(a, b listedFile) bool { return a.name == b.name }) {
		if s.reuse(file.name, file.stamp) {
			continue
		}
		if err := t.copyFile(ctx, s, file.name); err != nil {
			return err
		}
	}
	return nil
}

func (t *workTree) copyFile(ctx context.Context, s *spool, name string) error {
	f, info, err := t.folder.open(name)
	if errors.Is(err, errNotRegular) {
		var target string
		if target, err = t.folder.readlink(name); err == nil {
			return s.add(ctx, File{Path: name, Mode: fs.ModeSymlink}, int64(len(target)), strings.NewReader(target))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return errUnreadable(name, err)
	}
	defer f.Close()
	mode := fs.FileMode(0o644)
	if info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	err = s.addStamped(ctx, File{Path: name, Mode: mode, ModTime: info.ModTime()}, stampOf(info), f)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errUnreadable(name, errMoving)
	}
	return err
}
