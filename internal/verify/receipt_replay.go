package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/notice"
	"crosscheck/internal/patch"
	"crosscheck/internal/receipt"
	"crosscheck/internal/workspace"
)

// A replay gives a verifier stored files in place of a folder.
type replay struct {
	Rerun
	inputs   receipt.Inputs
	listings map[string]receipt.Listing
	// found holds, by hash, files that have no exact copy and that the folder has.
	found map[string][]byte
	// again is what the rerun found, whether or not it could be stored.
	again *receipt.Predicate
}

func (r *replay) readListings() (err error) {
	r.listings = map[string]receipt.Listing{}
	for _, name := range []string{receipt.Snapshot, receipt.Patched, receipt.Trusted, receipt.Lacking, receipt.Changed, receipt.Included, receipt.ProjectFile} {
		if r.listings[name], err = receipt.ReadListing(r.From, r.inputs.Listings[name]); err != nil {
			return err
		}
	}
	return nil
}

// inexact lists the files that would not be as they were.
func (r *replay) inexact() (files receipt.Listing) {
	for _, listing := range r.listings {
		for _, f := range listing {
			if _, found := r.found[f.SHA256]; !f.Exact() && !found {
				files = append(files, f)
			}
		}
	}
	return files.Sorted()
}

// search looks in a folder, and in its copy of the trusted commit, for the files
// that were not stored. Only their hashes guide it, never a receipt's paths.
func (r *replay) search(ctx context.Context, v *Verifier) error {
	if r.Folder == "" || len(r.inexact()) == 0 {
		return nil
	}
	dir, err := v.Roots.Dir(r.top())
	if err != nil {
		return err
	}
	opt := workspace.Options{Private: v.Roots.Private, Admit: v.admitter(dir)}
	if err := r.searchSnapshot(ctx, dir, opt); err != nil {
		return err
	}
	if opt.Base, opt.AtBase = r.Receipt.Predicate.TrustedCommit, true; opt.Base != "" && len(r.inexact()) > 0 {
		_ = r.searchSnapshot(ctx, dir, opt) // the folder need not have that commit
	}
	return nil
}

func (r *replay) searchSnapshot(ctx context.Context, dir string, opt workspace.Options) error {
	s, err := workspace.Take(ctx, dir, opt)
	if err != nil {
		return err
	}
	defer s.Close()
	wanted := map[string]bool{}
	for _, f := range r.inexact() {
		wanted[f.SHA256] = true
	}
	for i, f := range s.Files {
		sum, err := s.Sum(i)
		if err == nil && wanted[sum] {
			r.found[sum], err = io.ReadAll(f.Open())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reader reports whether there is anything to stand for the file.
func (r *replay) reader(f receipt.File) (read func() ([]byte, error), ok bool) {
	if data, found := r.found[f.SHA256]; found {
		return func() ([]byte, error) { return data, nil }, true
	}
	return func() ([]byte, error) { return r.From.Read(f.Stored) }, f.Stored != ""
}

func (r *replay) files(name string) (files []workspace.StoredFile) {
	for _, f := range r.listings[name] {
		if read, ok := r.reader(f); ok && f.Mode != 0 {
			files = append(files, workspace.StoredFile{Path: f.Path, Mode: f.Mode, ModTime: f.ModTime, Read: read})
		}
	}
	return files
}

// restore stands in for taking a snapshot.
func (r *replay) restore(ctx context.Context, p *Project) (_ *Project, err error) {
	was := r.Receipt.Predicate
	if folder := was.Tree.Folder; !fs.ValidPath(folder) || strings.Trim(was.TrustedCommit, "0123456789abcdef") != "" {
		return nil, invalid("the receipt's folder %.80q or its commit is malformed", folder)
	}
	var result Result
	_ = json.Unmarshal(was.Result, &result) // only the withheld files are wanted, for the caveat
	p.whole, err = workspace.Restore(ctx, workspace.Stored{
		Name: fmt.Sprintf("receipt-%.12s", r.Receipt.ID), Prefix: was.Tree.Prefix, Commit: was.TrustedCommit,
		Files: r.files(receipt.Snapshot), Trusted: r.files(receipt.Trusted), Ignored: r.files(receipt.Included),
		Changed: r.listings[receipt.Changed].Paths(), Lacks: r.listings[receipt.Lacking].Paths(), Withheld: result.Withheld,
	})
	if err != nil {
		return nil, err
	}
	p.planner.Dir = was.Tree.Folder
	p.Snapshot = p.whole.Sub(p.planner.Dir)
	if was.HiddenTests != "" || len(p.in.HiddenTests) > 0 {
		if p.hidden, err = r.readHidden(ctx, p); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// readHidden places hidden tests as verify would if the folder were the tree.
func (r *replay) readHidden(ctx context.Context, p *Project) (hidden hiddenSets, err error) {
	top := p.whole.Dir
	if r.Folder != "" {
		if top, err = p.verifier.Roots.Dir(r.top()); err != nil {
			return hidden, err
		}
	}
	paths, err := p.verifier.hiddenPaths(p.in, filepath.Join(top, p.planner.Dir))
	if err != nil {
		return hidden, err
	}
	// A checkout that lacks the trusted commit can offer only its own copies.
	for _, commit := range []string{p.Commit, ""} {
		onDisk := &Project{verifier: p.verifier, planner: p.planner, hiddenPaths: paths, whole: &workspace.Snapshot{Dir: top, Commit: commit}}
		if err = onDisk.readHidden(ctx); err == nil {
			return onDisk.hidden, nil
		}
	}
	return hidden, err
}

// top is where the tree starts, given that folder or its repository.
func (r *replay) top() string {
	prefix := r.Receipt.Predicate.Tree.Prefix
	if info, err := os.Stat(filepath.Join(r.Folder, prefix)); err == nil && info.IsDir() && filepath.IsLocal(prefix) {
		return filepath.Join(r.Folder, prefix)
	}
	return r.Folder
}

// change returns what the patch did, and its text if that was stored.
func (r *replay) change(p *Project) (change patch.Applied, text string, err error) {
	if stored := r.Receipt.Predicate.Patch.Stored; stored != "" {
		data, err := r.From.Read(stored)
		if err != nil {
			return change, "", err
		}
		text = string(data)
	}
	if slices.ContainsFunc(r.listings[receipt.Patched], func(f receipt.File) bool { return !f.Exact() }) {
		// Where the file was found, the patch can make the rest again.
		applied, _ := p.Apply(text, patch.Options{})
		for _, c := range applied.Changes {
			if c.New != nil {
				r.found[receipt.Hash(c.New.Data)] = c.New.Data
			}
		}
	}
	change.Repairs = r.inputs.Repairs
	left := int64(maxPatchedBytes)
	for _, f := range r.listings[receipt.Patched] {
		name, inside := p.inFolder(f.Path)
		if !inside {
			return change, "", invalid("the receipt's patch leaves its folder, at %.200q", f.Path)
		}
		c := patch.Change{Path: name}
		if old, err := p.Read(name); err == nil {
			c.Old = &old
		}
		if read, ok := r.reader(f); ok {
			c.New = &patch.File{Mode: f.Mode}
			if c.New.Data, err = read(); err != nil {
				return change, "", err
			}
		}
		for _, file := range []*patch.File{c.Old, c.New} {
			if file != nil {
				left -= int64(len(file.Data))
			}
		}
		if left < 0 {
			return change, "", invalid("the receipt's patch changes over %d MiB of files", maxPatchedBytes>>20)
		}
		if c.Old != nil || c.New != nil {
			change.Changes = append(change.Changes, c)
		}
	}
	return change, text, nil
}

// maxPatchedBytes is room for the old and new files of the largest patch.
const maxPatchedBytes = 512 << 20

// hadNotice answers for what the stored files cannot show.
func (r *replay) hadNotice(kind string) bool {
	var was struct{ Notices []notice.Notice }
	_ = json.Unmarshal(r.Receipt.Predicate.Result, &was) // another shape has none
	return slices.ContainsFunc(was.Notices, func(n notice.Notice) bool { return n.Kind == kind })
}
