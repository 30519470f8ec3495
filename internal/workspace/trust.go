package workspace

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"crosscheck/internal/lazy"
)

// trustedCommit returns the commit that opt names, or "" before the first one.
func (r repo) trustedCommit(ctx context.Context, opt Options) (string, error) {
	if opt.Base == "" {
		// Not HEAD^{commit}: a lost object must fail later, not pass for a new repository.
		head, _, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		return head, err
	}
	base, ok, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", opt.Base+"^{commit}")
	if err != nil {
		return "", err
	}
	if !ok || strings.Trim(base, "0123456789abcdef") != "" {
		return "", badInput("base %q is not a commit in %s (check the name, or run `%s`: a CI clone often holds one branch and one commit)", opt.Base, r.top, r.fetchCommand(ctx, opt.Base))
	}
	if opt.AtBase || opt.Pinned {
		return base, nil
	}
	commit, ok, err := r.ask(ctx, "merge-base", base, "HEAD")
	if err == nil && !ok {
		return "", badInput("base %q and HEAD share no history in %s (if the clone is shallow, run `%s`)", opt.Base, r.top, r.fetchCommand(ctx, opt.Base))
	}
	if err == nil && opt.Getenv != nil {
		// The job's own commit, by any name but the target's, is no base.
		sign, target := PullRequest(opt.Getenv)
		if sign == "" || opt.Base == target || "origin/"+opt.Base == target {
			return commit, nil
		}
		if head, _, _ := r.ask(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); head == commit {
			opt.Base = ""
			return "", opt.checkBase()
		}
	}
	return commit, err
}

// wholeHistory is the depth that --unshallow stands for. Unlike that, it suits any clone.
const wholeHistory = "2147483647"

var (
	commitID   = lazy.Regexp(`^[0-9a-f]{40,64}$`)
	branchName = lazy.Regexp(`^[\w][\w./+@-]*$`)
)

// fetchCommand brings base, and the history that it shares with HEAD.
func (r repo) fetchCommand(ctx context.Context, base string) string {
	if shallow, _, _ := r.ask(ctx, "rev-parse", "--is-shallow-repository"); shallow == "true" {
		head, _, _ := r.ask(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		return strings.TrimSpace("git fetch --unshallow " + fetchArguments(base) + " " + head)
	}
	return "git fetch " + fetchArguments(base)
}

// fetchArguments repeat only a name that is safe to paste into a shell.
func fetchArguments(base string) string {
	switch branch, remote := strings.CutPrefix(strings.TrimPrefix(base, "refs/remotes/"), "origin/"); {
	case commitID.MatchString(base):
		return "origin " + base
	case !branchName.MatchString(branch):
		return "origin"
	case remote:
		return "origin +refs/heads/" + branch + ":refs/remotes/origin/" + branch
	default:
		return "origin " + branch + ":" + branch
	}
}

// checkBase refuses a base, or the lack of one, before git sees it.
func (opt Options) checkBase() error {
	if strings.HasPrefix(opt.Base, "-") || len(opt.Base) > 1024 || strings.ContainsFunc(opt.Base, unicode.IsControl) {
		return badInput("base %.80q is not a git revision (name a branch, tag or commit)", opt.Base)
	}
	if opt.Base != "" && opt.Base != "HEAD" && opt.Base != "@" || opt.Getenv == nil {
		return nil
	}
	if sign, target := PullRequest(opt.Getenv); sign != "" {
		return inputError{errors.New("no base other than HEAD was given in a pull request's CI job (" + sign +
			" is set), so the change would vouch for itself (fetch the target branch, as with `git fetch --depth=" + wholeHistory + " " + fetchArguments(target) +
			"`, and pass it as base, such as " + target + ")")}
	}
	return nil
}
