package workspace

import "context"

// MergeBase returns the commit at which two revisions of the repository around dir parted.
func MergeBase(ctx context.Context, dir, a, b string) (string, error) {
	r, inGit := findRepo(dir)
	if !inGit {
		return "", errNoRepository(dir)
	}
	arguments := []string{"merge-base"}
	for _, revision := range []string{a, b} {
		opt := Options{Base: revision, AtBase: true}
		if err := opt.checkBase(); err != nil {
			return "", err
		}
		commit, err := r.trustedCommit(ctx, opt)
		if err != nil {
			return "", err
		}
		arguments = append(arguments, commit)
	}
	commit, found, err := r.ask(ctx, arguments...)
	if err == nil && !found {
		return "", badInput("%q and %q share no history in %s (if the clone is shallow, run `git fetch --unshallow`)", a, b, r.top)
	}
	return commit, err
}
