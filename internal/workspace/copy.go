package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// litter is what tools leave in a folder, and users mostly ignore in settings that a copy lacks.
const litter = "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .venv/ node_modules/ .DS_Store"

// TakeCopy reads back a folder that was filled with the known files, and that a
// program has since worked in. A repository there has no say, and no ignore rule
// hides a known file.
func TakeCopy(ctx context.Context, dir string, known []string) (*Snapshot, error) {
	top, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer top.close()
	s := &Snapshot{Dir: dir, deny: newDenyList(dir, nil, nil)}
	t := &workTree{dir: dir, folder: top, deny: s.deny, limits: defaultLimits}
	err = t.walk(ctx, "", parseRules(strings.ReplaceAll(litter, " ", "\n"), ""))
	walked := make(map[string]bool, len(t.files))
	for _, file := range t.files {
		walked[file.name] = true
	}
	for _, name := range known {
		if err == nil && !walked[name] {
			_, err = t.add(name)
		}
	}
	if s.Withheld = slices.DeleteFunc(t.withheld, func(name string) bool { return path.Base(name) == ".git" }); err == nil {
		err = s.gather(t.limits, func(out *spool) error { return t.copyTo(ctx, out) })
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", dir, err)
	}
	return s, nil
}

// Skipped lists what ignore rules kept out of a snapshot from [TakeCopy], less
// tools' caches. A folder of which nothing was taken is listed once.
func (s *Snapshot) Skipped() (names []string) {
	folders := s.folders()
	_ = filepath.WalkDir(s.Dir, func(full string, entry fs.DirEntry, err error) error {
		name, _ := within(s.Dir, full)
		if _, held := s.find(name); err != nil || held || folders[name] {
			return nil //nolint:nilerr // what could not be read has failed the snapshot, unless it is ignored
		}
		wanted := entry.Name() != ".git" && !isLitter(name) && !slices.Contains(s.Withheld, name)
		switch {
		case entry.IsDir() && !wanted:
			return fs.SkipDir
		case entry.IsDir() || !wanted:
			return nil
		}
		end := ""
		for !folders[path.Dir(name)] {
			name, end = path.Dir(name), "/"
		}
		names = append(names, name+end)
		return nil
	})
	return slices.Compact(names)
}

func isLitter(name string) bool {
	for known := range strings.FieldsSeq(litter) {
		if strings.Contains("/"+name+"/", "/"+strings.TrimSuffix(known, "/")+"/") {
			return true
		}
	}
	return false
}
