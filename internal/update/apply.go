package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"crosscheck/internal/phrase"
	"crosscheck/internal/statedir"
)

const (
	buildTimeout = 30 * time.Minute
	unbuiltKey   = "unbuilt"
)

// An unbuilt record says that the checkout has moved on from its binary. It is
// written before the move, so that a kill at any point leaves it true.
type unbuilt struct {
	BuiltFrom string `json:"built_from"`
	Binary    string `json:"binary"`
}

// records are kept in .git, since they belong to the checkout and not to a home.
func (i Install) records(ctx context.Context) (statedir.Dir, error) {
	gitDir, err := i.git(ctx, "rev-parse", "--absolute-git-dir")
	return statedir.Dir{Path: filepath.Join(gitDir, "crosscheck"), Version: 1}, err
}

// builtFrom is head, unless an update got there and the binary is still the old one.
func (i Install) builtFrom(ctx context.Context, head string) string {
	var left unbuilt
	if records, err := i.records(ctx); err == nil {
		if found, _ := records.Get(unbuiltKey, &left); found && left.Binary == i.stamp() {
			if _, err := i.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", left.BuiltFrom, head); err == nil {
				return left.BuiltFrom
			}
		}
	}
	return head
}

// Apply fast-forwards the checkout and builds it. The binary is replaced, in one
// step, only by one that has built and started.
func (i Install) Apply(ctx context.Context, progress func(string)) Result {
	if i.Checkout == "" {
		return i.updateByHand()
	}
	records, err := i.records(ctx)
	if err == nil {
		err = os.MkdirAll(records.Path, 0o700)
	}
	lock := flock.New(filepath.Join(records.Path, "update.lock"))
	defer lock.Close()
	if err == nil {
		err = takeTurn(ctx, lock, progress)
	}
	if err != nil {
		return Result{}.failed(Failed, "lock the checkout", err, "Update as the user who owns "+i.Checkout+".")
	}

	r, up := i.compare(ctx)
	switch r.Status {
	case Available:
		return i.advance(ctx, r, up, records, progress).hidingLogin(up.url)
	case Diverged:
		return r.Refused(r.Reason, r.NextStep)
	}
	return r
}

func takeTurn(ctx context.Context, lock *flock.Flock, progress func(string)) error {
	locked, err := lock.TryLock()
	if err == nil && !locked {
		progress("waiting for another update to end")
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	return err
}

func (i Install) advance(ctx context.Context, r Result, up upstream, records statedir.Dir, progress func(string)) Result {
	if up.branch == "" {
		return r.failed(PullFailed, "fast-forward", errors.New("the checkout is pinned to a commit or tag"), "Run "+i.typed("switch BRANCH")+", and update again.")
	}
	changes, err := i.gitOnFiles(ctx, "status", "--porcelain", "--untracked-files=no")
	if err == nil && changes != "" {
		r.Stdout, err = changes, errors.New("the checkout has uncommitted changes")
	}
	if err != nil {
		return r.failed(PullFailed, "fast-forward", err, "Put them aside with "+i.typed("stash")+", and update again.")
	}

	progress("fast-forwarding " + i.Checkout + " by " + phrase.Count(*r.Behind, "commit"))
	if err = records.Put(unbuiltKey, unbuilt{r.CurrentSHA, i.stamp()}); err == nil {
		r.NewSHA, err = i.fastForward(ctx, up, r.LatestSHA)
	}
	if err != nil {
		return r.failed(PullFailed, "fast-forward", err, "Clear what stops "+i.typed("pull --ff-only")+", and update again.")
	}
	progress("building, which can take a few minutes")
	if err := i.rebuild(ctx); err != nil {
		return r.failed(Failed, "build the new version, so the old binary stays", err, "Update again to retry the build, or run "+i.typedBuild()+".")
	}
	_ = records.Delete(unbuiltKey) // its stamp no longer matches anyway

	r.Status, r.Reason, r.UpdateAvailable = Updated, "crosscheck moved on by "+phrase.Count(*r.Behind, "commit")+", and was built again", false
	r.RestartRequired, r.RestartInstructions = true, "A running server is still the old version: restart the MCP host, or reconnect it to crosscheck."
	return r
}

func (i Install) fastForward(ctx context.Context, up upstream, sha string) (head string, err error) {
	limited, cancel := withRemoteTimeout(ctx)
	defer cancel()
	if err := i.fetch(limited, up); err != nil { // moves origin/BRANCH too, as a pull would
		return "", err
	}
	ctx = context.WithoutCancel(ctx) // a stopped merge would leave half the files changed
	if _, err := i.gitOnFiles(ctx, "-c", "branch."+up.branch+".mergeOptions=", "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", sha); err != nil {
		return "", err
	}
	return i.git(ctx, "rev-parse", "HEAD")
}

// rebuild builds as `make build` does, but beside the binary and not over it.
func (i Install) rebuild(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, buildTimeout, fmt.Errorf("it took over %v", buildTimeout))
	defer cancel()
	fresh := filepath.Join(filepath.Dir(i.Binary), "."+filepath.Base(i.Binary)+".new")
	defer os.Remove(fresh)
	_ = os.Remove(fresh) // go refuses to overwrite what a killed build left half written
	if _, err := i.run(ctx, "go", "build", "-trimpath", "-o", fresh, mainPackage); err != nil {
		return err
	}
	if _, err := i.run(ctx, fresh, "version"); err != nil {
		return fmt.Errorf("it does not start: %w", err)
	}
	if old, err := os.Stat(i.Binary); err == nil {
		if err := os.Chmod(fresh, old.Mode().Perm()); err != nil {
			return err
		}
	}
	return os.Rename(fresh, i.Binary)
}
