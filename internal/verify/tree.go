package verify

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/runner"
	"crosscheck/internal/workspace"
	"crosscheck/sandbox"
)

// A tree is what a job runs on: a snapshot, with any patch over it.
type tree struct {
	snapshot *workspace.Snapshot
	changes  []patch.Change
	// overlay holds nil for a deleted file.
	overlay map[string]*patch.File

	// readOnly lists the files that a job cannot rewrite.
	readOnly []string
	// canary, if set, is planted among the tests.
	canary *runner.Canary
	// loneTest says that the run is of one added test file.
	loneTest bool
}

var _ patch.Tree = tree{}

// patched moves changes, whose paths start at folder, onto the snapshot.
func patched(snapshot *workspace.Snapshot, folder string, changes []patch.Change) tree {
	t := tree{snapshot: snapshot, overlay: map[string]*patch.File{}}
	for _, change := range changes {
		change.Path = path.Join(folder, change.Path)
		t.changes, t.overlay[change.Path] = append(t.changes, change), change.New
	}
	return t
}

// with lays more changes over the tree. Their paths start at its top.
func (t tree) with(changes []patch.Change) tree {
	return patched(t.snapshot, ".", slices.Concat(t.changes, changes))
}

func (t tree) Read(name string) (patch.File, error) {
	file, changed := t.overlay[name]
	switch {
	case !changed:
		return t.snapshot.Read(name)
	case file == nil:
		return patch.File{}, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return *file, nil
}

func (t tree) Paths() []string {
	paths := slices.DeleteFunc(t.snapshot.Paths(), func(name string) bool { _, changed := t.overlay[name]; return changed })
	for name, file := range t.overlay {
		if file != nil {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// stage gives the job the tree's files, over those of ignored, which may be nil.
func (t tree) stage(job *sandbox.Job, ignored *workspace.Snapshot) {
	for _, snapshot := range []*workspace.Snapshot{ignored, t.snapshot} {
		if snapshot == nil {
			continue
		}
		job.Base.Hash += snapshot.Hash
		job.Base.Files = slices.Grow(job.Base.Files, len(snapshot.Files))
		for _, file := range snapshot.Files {
			job.Base.Files = append(job.Base.Files, sandbox.File(file))
		}
	}
	for _, c := range t.changes {
		file := sandbox.File{Path: c.Path}
		if c.New != nil {
			file.Mode, file.Content = c.New.Mode, io.NewSectionReader(bytes.NewReader(c.New.Data), 0, int64(len(c.New.Data)))
		}
		job.Overlay = append(job.Overlay, file)
	}
	job.ReadOnly = slices.Clone(t.readOnly)
}

// unsteady names the files that differ between the jobs of a call, or that no later call shares.
func (p *Project) unsteady() map[string]bool {
	names := p.whole.Changed(nil)
	if p.ignored != nil {
		names = append(names, p.ignored.Paths()...)
	}
	unsteady := make(map[string]bool, len(names))
	for _, name := range names {
		unsteady[name] = true
	}
	return unsteady
}

// inFolder turns a path from the top of the tree into one from the folder under test.
func (p *Project) inFolder(name string) (inner string, inside bool) {
	return strings.CutPrefix(name, strings.TrimPrefix(p.planner.Dir+"/", "./"))
}
