package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Options choose a snapshot's tree and its trusted commit.
type Options struct {
	// Base is a git revision. The trusted commit is its merge base with HEAD,
	// or HEAD if it is empty.
	Base string
	// AtBase takes the files of Base itself, which is then the trusted commit,
	// instead of the working tree. It has no effect without a Base.
	AtBase bool
	// Pinned trusts Base itself, even if HEAD's history has lost it.
	Pinned bool
	// Private lists folders and files that are never read.
	Private []string
	// Admit, if set, is asked about the absolute path of a file that looks like a
	// secret. It cannot admit .git or what is Private.
	Admit func(path string) bool
	// Getenv reveals a pull request's CI job, where Base is required.
	// If it is nil, that check is not made.
	Getenv func(string) string
	// Cache, if set, spares reading what has not changed.
	Cache *Cache

	cached *cachedFolder
}

// Take copies the files under dir. The caller must close the snapshot.
func Take(ctx context.Context, dir string, opt Options) (*Snapshot, error) {
	return take(ctx, dir, opt, defaultLimits)
}

// TakeAll copies the files under dir that leaveOut and the deny-list let by,
// whatever git would ignore. The snapshot has no trusted commit.
func TakeAll(ctx context.Context, dir string, private []string, leaveOut func(name string) bool) (*Snapshot, error) {
	top, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	defer top.close()
	lim := defaultLimits
	lim.advice = "keep the project in a folder of its own"
	s := &Snapshot{Dir: dir, deny: newDenyList(dir, private, nil)}
	t := &workTree{dir: dir, folder: top, deny: s.deny, limits: lim}
	if err = t.walkAll(ctx, "", leaveOut); err == nil {
		s.Withheld = t.withheld
		err = s.gather(lim, func(out *spool) error { return t.copyTo(ctx, out) })
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", dir, err)
	}
	return s, nil
}

func take(ctx context.Context, dir string, opt Options, lim limits) (*Snapshot, error) {
	if err := opt.checkBase(); err != nil {
		return nil, err
	}
	opt.AtBase = opt.AtBase && opt.Base != ""
	dir, err := realDir(dir)
	if err != nil {
		return nil, err
	}
	r, inGit := findRepo(dir)
	deny := newDenyList(dir, opt.Private, opt.Admit)
	if deny.all || (denyList{}).match(cmp.Or(r.prefix, filepath.Base(dir)), true) != "" {
		return nil, errDenied(dir)
	}
	if !inGit && opt.Base != "" {
		return nil, badInput("base %q was given, but %s is not in a git repository (leave base out)", opt.Base, dir)
	}
	s := &Snapshot{Dir: dir, Prefix: r.prefix, deny: deny}
	var out *spool
	var cached *cachedFolder
	if opt.Cache == nil {
		out, err = newSpool(lim, deny)
	} else if cached, err = opt.Cache.lock(ctx, cacheKey{dir, opt.AtBase}); err == nil {
		defer cached.unlock()
		out, s.release, err = cached.spool(lim, deny)
	}
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", dir, err)
	}
	if s.spool, opt.cached = out.file, cached; opt.AtBase {
		err = s.fromCommit(ctx, out, r, opt)
	} else {
		err = s.fromDisk(ctx, out, r, opt)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("snapshot %s: %w", dir, err)
	}
	if cached != nil {
		cached.keep(out)
	}
	// Git's own folder is no secret of the project's, so it goes unreported.
	s.Withheld = slices.DeleteFunc(s.Withheld, func(name string) bool { return path.Base(name) == ".git" })
	return s, nil
}

// trust finds the trusted commit and lists its files.
func (s *Snapshot) trust(ctx context.Context, r repo, opt Options, lim limits) (*commitTree, error) {
	t := &commitTree{dir: s.Dir, deny: s.deny, limits: lim, needContent: opt.AtBase, blobs: map[string]blob{}}
	s.base.blobs = t.blobs
	var err error
	if s.Commit, err = r.trustedCommit(ctx, opt); err != nil || s.Commit == "" {
		return t, err
	}
	// What is admitted or checked out in a submodule is not the commit's to say.
	cached, key := opt.cached, fmt.Sprintf("%s %q %q", s.Commit, r, s.deny.private)
	if cached == nil || opt.Admit != nil {
		return t, t.list(ctx, r, s.Commit, "")
	}
	if cached.listing == nil || cached.listingOf != key {
		if err := t.list(ctx, r, s.Commit, ""); err != nil || t.hasSubmodules {
			return t, err
		}
		cached.listing, cached.listingOf = t, key
	}
	s.base.blobs = cached.listing.blobs
	return cached.listing, nil
}

func (s *Snapshot) fromCommit(ctx context.Context, out *spool, r repo, opt Options) error {
	t, err := s.trust(ctx, r, opt, out.limits)
	if err != nil {
		return err
	}
	if len(t.seen.files) == 0 {
		if ignored, err := r.ignored(ctx); ignored || err != nil {
			return cmp.Or(err, errIgnored(opt.Base))
		}
	}
	if err := t.copyTo(ctx, out); err != nil {
		return err
	}
	s.Withheld = slices.Clone(t.withheld)
	return out.finish(s)
}

// fromDisk takes the working tree. Outside git, r is the zero value.
func (s *Snapshot) fromDisk(ctx context.Context, out *spool, r repo, opt Options) error {
	dir, err := openFolder(s.Dir)
	if err != nil {
		return err
	}
	defer dir.close()
	t := &workTree{dir: s.Dir, folder: dir, deny: s.deny, limits: out.limits}
	if r.top == "" {
		err = t.walk(ctx, "", nil)
	} else {
		err = s.listCheckout(ctx, t, r, opt)
	}
	if err != nil {
		return err
	}
	out.commit = s.Commit
	if err := t.copyTo(ctx, out); err != nil {
		return err
	}
	s.Withheld = t.withheld
	if err := out.finish(s); err != nil || s.Commit == "" {
		return err
	}
	return s.base.compare(ctx, r, out.entries)
}

func (s *Snapshot) listCheckout(ctx context.Context, t *workTree, r repo, opt Options) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := s.trust(groupCtx, r, opt, t.limits)
		return err
	})
	group.Go(func() error { return t.list(groupCtx, r, "") })
	if err := group.Wait(); err != nil || len(t.seen.files) > 0 {
		return err
	}
	if ignored, err := r.ignored(ctx); !ignored {
		return err
	}
	// The repository says nothing about a folder that it ignores and never held.
	if len(s.base.blobs) == 0 {
		if opt.Base != "" {
			return errIgnored(opt.Base)
		}
		s.Commit = "" // Prefix stays: git apply counts paths from the root here too
	}
	return t.walk(ctx, "", nil)
}

func errIgnored(base string) error {
	return badInput("base %q was given, but git ignores this folder (leave base out)", base)
}
