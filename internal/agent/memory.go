package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/workspace"
)

// memoryFile is no JSON, which would mangle a path that is not UTF-8.
const memoryFile = "memory.v1.gob"

// marks tell files apart, by path. An absent file's is "".
type marks map[string]string

// A memory is what a session carries from one round to the next.
type memory struct {
	// Seen is the project as the last round found it. Changes were made to that.
	Seen    marks
	Changes map[string]version
	// Laid is the copy as an executor got it, until that has been read back, and Left what it did not get.
	Laid marks
	Left []string
	// Reset are the settings in it that are not the project's, or the session's.
	Reset []string
	// Aside and Ignored are work from the copy that Changes cannot hold, until a result has told of it.
	Aside   map[string]version
	Ignored []string
	// Around is the checkout before the first round in place that is not accounted for, and
	// Owed the files as they were before a round spoilt them in a way that no later snapshot shows.
	Around *workspace.Survey
	Owed   marks
}

// A version is a file as a session left it, or nil if it deleted it.
type version struct{ File *patch.File }

func markOf(f *patch.File) string {
	if f == nil {
		return ""
	}
	return workspace.Mark(f.Mode, fmt.Sprintf("%x", sha256.Sum256(f.Data)))
}

func loadMemory(dir string) (m memory, err error) {
	data, err := os.ReadFile(filepath.Join(dir, memoryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&m)
	}
	if err != nil {
		return memory{}, fmt.Errorf("read %s: %w (start a new session)", filepath.Join(dir, memoryFile), err)
	}
	return m, nil
}

func (m memory) save(dir string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(m); err != nil {
		return err
	}
	return artifacts(dir).write(memoryFile, data.Bytes())
}

// harvest moves what was done in the copy into Changes. It returns the secret files that it leaves out.
func (d *desk) harvest(ctx context.Context) (secret []string, err error) {
	edits, secret, ignored, err := d.readBack(ctx)
	if err != nil {
		return nil, refuse(Failed, "CHANGES_UNREADABLE", "%v (the changes are still in %s: tidy them there and resume the session, or start a new one)", err, copyIn(d.dir))
	}
	if d.Changes == nil {
		d.Changes = map[string]version{}
	}
	d.Aside, d.Ignored = map[string]version{}, ignored
	for name, v := range edits {
		earlier, changedBefore := d.Changes[name]
		switch reset := slices.Contains(d.Reset, name); {
		case slices.Contains(d.Left, name), v.File != nil && d.holdsSecret(v.File.Data):
			secret = append(secret, name) // its diff would quote a secret
		case markOf(v.File) == d.Seen[name]:
			delete(d.Changes, name)
		case reset && d.Laid[name] != d.Seen[name]:
			d.Aside[name] = v // its diff would undo the user's own edits
		case reset && changedBefore && markOf(earlier.File) != markOf(v.File):
			d.Aside[name], d.Changes[name] = earlier, v
		default:
			d.Changes[name] = v
		}
	}
	slices.Sort(secret)
	laid := d.Laid
	d.Laid, d.Left = nil, nil
	if err := d.save(d.dir); err != nil {
		d.Laid = laid
		return nil, err
	}
	return secret, nil
}

func (d *desk) readBack(ctx context.Context) (edits map[string]version, withheld, ignored []string, err error) {
	after, err := workspace.TakeCopy(ctx, copyIn(d.dir), slices.Collect(maps.Keys(d.Laid)))
	if err != nil {
		return nil, nil, nil, err
	}
	defer after.Close()
	edits, err = editsIn(after, d.Laid)
	return edits, after.Withheld, after.Skipped(), err
}

// editsIn returns the files of after that are not as they were, less those that it withholds.
func editsIn(after *workspace.Snapshot, before marks) (map[string]version, error) {
	now, err := after.Marks()
	if err != nil {
		return nil, err
	}
	edits, size := map[string]version{}, 0
	for _, name := range workspace.Differing(before, now) {
		if withheldBy(after, name) {
			continue
		}
		file, err := patch.ReadIfPresent(after, name)
		if err != nil {
			return nil, err
		}
		if edits[name] = (version{file}); file == nil {
			continue
		}
		if size += len(file.Data); size > patch.MaxBytes {
			return nil, fmt.Errorf("the changed files are over %d MiB in all", patch.MaxBytes>>20)
		}
	}
	return edits, nil
}

func withheldBy(s *workspace.Snapshot, name string) bool {
	return slices.ContainsFunc(s.Withheld, func(withheld string) bool { return project.Within(withheld, name) })
}
