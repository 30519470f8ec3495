package workspace

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A blob is a file in a commit.
type blob struct {
	id   string
	mode fs.FileMode
	from *repo // the project, or one of its submodules
}

func (b blob) stamp() stamp { return stamp{mode: b.mode, blob: b.id} }

// A commitTree is the folder's files at one commit, less those denied by name.
type commitTree struct {
	dir    string
	deny   denyList
	limits limits
	// needContent demands that every file can be read, and measures them.
	// A comparison needs only ids, which a blobless clone has too.
	needContent bool

	blobs    map[string]blob
	withheld []string
	seen     tally

	hasSubmodules bool
}

// list adds the files of commit, with their paths under at.
func (t *commitTree) list(ctx context.Context, r repo, commit, at string) error {
	args := []string{"ls-tree", "-r", "-z"}
	if t.needContent {
		args = append(args, "--long")
	}
	submodules := map[string]string{}
	err := r.records(ctx, nil, func(record string) error {
		meta, name, _ := strings.Cut(record, "\t")
		name, ok := strings.CutPrefix(name, r.prefix)
		fields := strings.Fields(meta) // mode, type, id and perhaps size
		if !ok || name == "" || len(fields) < 3 {
			return nil
		}
		name = at + name
		if !wellFormed(name) {
			return errMalformed(name)
		}
		var size int64
		switch denied := t.deny.match(name, fields[1] == "commit"); {
		case denied != "":
			t.withheld = append(t.withheld, denied)
		case fields[1] == "commit":
			submodules[name], t.hasSubmodules = fields[2], true
		default:
			t.blobs[name] = blob{fields[2], gitMode(fields[0]), &r}
			if t.needContent {
				var err error
				if size, err = strconv.ParseInt(fields[len(fields)-1], 10, 64); err != nil {
					return errMissingBlob(name)
				}
			}
		}
		return t.seen.add(name, size, t.limits)
	}, slices.Concat(args, []string{commit}, r.pathspec())...)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(submodules)) {
		if err := t.submodule(ctx, name, submodules[name]); err != nil {
			return err
		}
	}
	return nil
}

// submodule adds a submodule's files from its checkout. One that is not
// checked out is empty, as it is in the working tree.
func (t *commitTree) submodule(ctx context.Context, name, commit string) error {
	sub := repo{top: filepath.Join(t.dir, name)}
	if resolved, _ := realPath(sub.top); resolved != sub.top || !IsCheckout(sub.top) {
		return nil
	}
	_, ok, err := sub.ask(ctx, "rev-parse", "--quiet", "--verify", commit+"^{commit}")
	switch {
	case ok:
		return t.list(ctx, sub, commit, name+"/")
	case err == nil && t.needContent:
		return badInput("submodule %q lacks commit %s (run `git fetch origin %[2]s` in it)", name, commit)
	}
	return err
}

// copyTo reads the files into s, with one git process for each repository.
func (t *commitTree) copyTo(ctx context.Context, s *spool) error {
	s.entries = make([]entry, 0, len(t.blobs))
	byRepo := map[*repo][]string{}
	for _, name := range slices.Sorted(maps.Keys(t.blobs)) {
		// A crafted commit can put files under a symlink, to escape when unpacked.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, ok := t.blobs[dir]; ok {
				return errMalformed(name)
			}
		}
		if b := t.blobs[name]; !s.reuse(name, b.stamp()) {
			byRepo[b.from] = append(byRepo[b.from], name)
		}
	}
	for r, names := range byRepo {
		var ids strings.Builder
		for _, name := range names {
			ids.WriteString(t.blobs[name].id + "\n")
		}
		err := r.stream(ctx, strings.NewReader(ids.String()), func(out *bufio.Reader) error {
			for _, name := range names {
				if err := copyBlob(ctx, s, name, t.blobs[name], out); err != nil {
					return err
				}
			}
			return nil
		}, "cat-file", "--batch", "--buffer")
		if err != nil {
			return err
		}
	}
	return nil
}

func copyBlob(ctx context.Context, s *spool, name string, b blob, out *bufio.Reader) error {
	header, err := out.ReadString('\n')
	if err != nil {
		return fmt.Errorf("read %q from git: %w", name, err)
	}
	size, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(header), b.id+" blob "), 10, 64)
	if err != nil {
		return errMissingBlob(name)
	}
	if err := s.add(ctx, File{Path: name, Mode: b.mode}, size, out); err != nil {
		return err
	}
	s.remember(cachedFile{stamp: b.stamp(), settled: true})
	_, err = out.Discard(1) // the newline after the content
	return err
}

func gitMode(mode string) fs.FileMode {
	switch mode {
	case "120000":
		return fs.ModeSymlink
	case "100755":
		return 0o755
	}
	return 0o644
}

// wellFormed is fs.ValidPath, but for names that need not be UTF-8.
func wellFormed(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." {
			return false
		}
	}
	return true
}

func errMalformed(name string) error {
	return badInput("git lists %q, which no checkout can hold (run `git fsck`: the repository is damaged or crafted)", name)
}

func errMissingBlob(name string) error {
	return badInput("the repository lacks the content of %q at the base (crosscheck never fetches; clone without --filter)", name)
}
