package update

import (
	"context"
	"fmt"
	"time"

	"crosscheck/internal/phrase"
)

const remoteTimeout = 45 * time.Second

func withRemoteTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, remoteTimeout, fmt.Errorf("it took over %v", remoteTimeout))
}

// Check compares the install with its remote. It may download commits, but
// moves no ref and changes no file, so it can be stopped at any point.
func (i Install) Check(ctx context.Context) Result {
	r, _ := i.compare(ctx)
	return r
}

func (i Install) compare(ctx context.Context) (r Result, up upstream) {
	if i.Checkout == "" {
		return i.updateByHand(), up
	}
	ctx, cancel := withRemoteTimeout(ctx)
	defer cancel()
	head, err := i.git(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return r.failed(Failed, "read the checkout", err, "Check that "+i.typed("status")+" works."), up
	}
	r.CurrentSHA = i.builtFrom(ctx, head)
	if up, err = i.upstream(ctx); err != nil {
		return r.failed(Failed, "find the checkout's remote", err, "Add one: "+i.typed("remote add origin URL")+"."), up
	}
	ahead, behind := 0, 0
	if r.LatestSHA, err = i.latest(ctx, up); err == nil {
		ahead, behind, err = i.distance(ctx, up, r.CurrentSHA, r.LatestSHA)
	}
	if err != nil {
		return r.failed(Failed, "ask the remote", err, "Check that "+i.typed("pull --dry-run")+" works without a prompt.").hidingLogin(up.url), up
	}

	r.Ahead, r.Behind = &ahead, &behind
	switch {
	case ahead == 0 && behind == 0:
		r.Status, r.Relationship, r.Reason = UpToDate, "equal", "crosscheck is at its remote's latest commit"
	case behind == 0:
		r.Status, r.Relationship, r.Reason = LocalAhead, "ahead", "the checkout has all of its remote, and "+phrase.Count(ahead, "commit")+" of its own"
	case ahead == 0:
		r.Status, r.Relationship, r.Reason, r.UpdateAvailable = Available, "behind", "crosscheck is "+phrase.Count(behind, "commit")+" behind its remote", true
		if r.CurrentSHA != head {
			r.Reason += ": the last update moved the checkout, but did not build"
		}
	default:
		r.Status, r.Relationship = Diverged, "diverged"
		r.Reason = fmt.Sprintf("the checkout has %s of its own and lacks %s, so it cannot fast-forward", phrase.Count(ahead, "commit"), phrase.Count(behind, "commit"))
		r.NextStep = "Run " + i.typed("pull --rebase") + ", and then " + i.typedBuild() + "."
	}
	return r.hidingLogin(up.url), up
}

// distance fetches only if the checkout lacks commits that it has to count.
func (i Install) distance(ctx context.Context, up upstream, current, latest string) (ahead, behind int, err error) {
	count := []string{"rev-list", "--left-right", "--count", current + "..." + latest, "--"}
	counts, err := i.git(ctx, count...)
	if err != nil {
		if err = i.fetch(ctx, up, "--refmap=", "--no-tags"); err == nil {
			counts, err = i.git(ctx, count...)
		}
	}
	if err == nil {
		_, err = fmt.Sscan(counts, &ahead, &behind)
	}
	return ahead, behind, err
}

// typed is a git command for the operator to run.
func (i Install) typed(command string) string {
	return "`git -C " + shellWord(i.Checkout) + " " + command + "`"
}

func (i Install) typedBuild() string { return "`make -C " + shellWord(i.Checkout) + " build`" }
