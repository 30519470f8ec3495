package workspace

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
)

// A Revision is a repository at one commit. Its methods take absolute paths,
// and read them as written: no link or nested repository in the checkout can
// redirect one.
type Revision struct {
	ID  string
	top string
}

// Trust returns the trusted commit of the repository around dir, as [Take] would choose it.
func Trust(ctx context.Context, dir string, opt Options) (Revision, error) {
	if err := opt.checkBase(); err != nil {
		return Revision{}, err
	}
	dir, err := realDir(dir)
	if err != nil {
		return Revision{}, err
	}
	r, inGit := findRepo(dir)
	if !inGit {
		return Revision{}, errNoRepository(dir)
	}
	id, err := r.trustedCommit(ctx, opt)
	if err == nil && id == "" {
		err = badInput("the repository %s has no commit yet (commit something first)", r.top)
	}
	return Revision{id, r.top}, err
}

// Place returns name with the links resolved that lead into the repository,
// and none of those in it. inside is false if it never gets there.
func (r Revision) Place(name string) (place string, inside bool) {
	parts := strings.Split(filepath.Clean(name), "/")
	for i := range parts {
		resolved, _ := realPath("/" + filepath.Join(parts[:i+1]...))
		if Holds(r.top, resolved) {
			return filepath.Join(resolved, filepath.Join(parts[i+1:]...)), true
		}
	}
	return name, false
}

func (r Revision) relative(name string) (string, error) {
	place, inside := r.Place(name)
	if !inside {
		return "", badInput("%s is outside the repository %s (name a path in it)", name, r.top)
	}
	rel, _ := within(r.top, place)
	return rel, nil
}

// Stream hands one regular file's content to read. The error matches
// fs.ErrNotExist if the commit has no such file. The deny-list does not apply.
func (r Revision) Stream(ctx context.Context, name string, read func(io.Reader) error) error {
	rel, err := r.relative(name)
	if err != nil {
		return err
	}
	git := repo{top: r.top}
	entry, _, err := git.ask(ctx, "ls-tree", r.ID, "--", ":(literal)"+rel)
	fields := strings.Fields(entry) // mode, type, id and name
	switch {
	case err != nil:
		return err
	case len(fields) < 3:
		return badInput("%s at commit %.12s: %w", rel, r.ID, fs.ErrNotExist)
	case rel == "." || fields[1] != "blob" || gitMode(fields[0]) == fs.ModeSymlink:
		return badInput("%s is a folder or a link at commit %.12s (name a regular file)", rel, r.ID)
	}
	return git.stream(ctx, nil, func(out *bufio.Reader) error {
		if err := read(out); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, out)
		return err
	}, "cat-file", "blob", fields[2])
}

// Take copies a folder, which need not exist in the checkout. One that the
// commit lacks is empty. Of opt, only Private and Admit apply.
func (r Revision) Take(ctx context.Context, folder string, opt Options) (*Snapshot, error) {
	rel, err := r.relative(folder)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Dir: filepath.Join(r.top, rel), Prefix: strings.TrimPrefix(rel+"/", "./"), Commit: r.ID}
	s.deny = newDenyList(s.Dir, opt.Private, opt.Admit)
	t := &commitTree{dir: s.Dir, deny: s.deny, limits: defaultLimits, needContent: true, blobs: map[string]blob{}}
	if err = t.list(ctx, repo{r.top, s.Prefix}, r.ID, ""); err == nil {
		s.Withheld = t.withheld
		err = s.gather(t.limits, func(out *spool) error { return t.copyTo(ctx, out) })
	}
	if err != nil {
		return nil, fmt.Errorf("read %s at commit %.12s: %w", rel, r.ID, err)
	}
	return s, nil
}
