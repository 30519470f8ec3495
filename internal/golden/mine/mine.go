// Package mine makes goldens of the commits in a repository's history.
//
// Start with [Run]. A commit's message becomes the problem, its parent the
// tree, its tests the hidden tests and the rest the reference. Only a golden
// that checks is written. That shows that it can be solved, and not that its
// message says enough to solve it.
package mine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/golden"
	"crosscheck/internal/lazy"
	"crosscheck/internal/solve"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

const (
	maxCommits = 100_000
	// maxErrorsInARow ends a run whose sandbox is down, and lets one commit's set-up fail.
	maxErrorsInARow = 3
	idLength        = 10
)

var hiddenTestFailed = lazy.Regexp(`hidden tests? failed`)

// Options say where to look.
type Options struct {
	// From is the newest revision to consider, and HEAD if empty.
	From string
	// Out is an absolute path.
	Out string
	// Limit is how many goldens to write, and Commits how many commits to read at most.
	Limit, Commits int
	// Tests are patterns of more files that count as tests.
	Tests []string
	// Verifier gives each golden its dir, cmd, image and limits. Dir starts at the project root.
	Verifier solve.Verifier
}

// A Result accounts for every commit that was read.
type Result struct {
	// Verdict is pass if there are goldens, new or not, and error if the sandbox gave out.
	Verdict verify.Verdict `json:"verdict"`
	Dir     string         `json:"goldens_dir"`
	Read    int            `json:"commits_read"`
	// Unsuited commits do not change both tests and code.
	Unsuited     int      `json:"unsuited"`
	AlreadyMined int      `json:"already_mined"`
	Kept         []Commit `json:"kept"`
	Rejected     []Commit `json:"rejected"`
	Errored      []Commit `json:"errored"`
	Notes        []string `json:"notes,omitempty"`
}

// A Commit is one that changes both tests and code.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	File    string `json:"file,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

type miner struct {
	Options
	verifier *verify.Verifier
	// dir is the folder under test.
	dir      string
	progress func(string)
	result   Result
}

// Run writes each golden as soon as it has checked, and passes over commits that Out has one for.
func Run(ctx context.Context, v *verify.Verifier, opt Options, progress func(string)) (Result, error) {
	m := &miner{Options: opt, verifier: v, progress: golden.OnceEach(progress)}
	m.result = Result{Verdict: verify.Fail, Dir: opt.Out, Kept: []Commit{}, Rejected: []Commit{}, Errored: []Commit{}}
	steps, err := m.history(ctx)
	if err != nil {
		return Result{}, err
	}
	mined, err := minedIn(opt.Out)
	if err != nil {
		return Result{}, err
	}
	r, errorsInARow := &m.result, 0
	for _, step := range steps {
		if len(r.Kept) == opt.Limit || errorsInARow == maxErrorsInARow {
			break
		}
		if r.Read++; mined[step.After.ID[:idLength]] {
			r.AlreadyMined++
			continue
		}
		switch verdict, err := m.try(ctx, step); {
		case err != nil:
			return Result{}, err
		case verdict == verify.Error:
			errorsInARow++
		case verdict != "":
			errorsInARow = 0
		}
	}
	switch found := len(r.Kept)+r.AlreadyMined > 0; {
	case errorsInARow == maxErrorsInARow:
		r.Verdict, r.Notes = verify.Error, append(r.Notes, fmt.Sprintf("stopped after %d commits in a row that could not be run", maxErrorsInARow))
	case found:
		r.Verdict = verify.Pass
	case len(r.Errored) > 0:
		r.Verdict = verify.Error
	case len(r.Rejected) == 0:
		r.Notes = append(r.Notes, "no commit changes both tests and code: read more with --commits, or say which files are tests with --tests")
	}
	return *r, nil
}

func (m *miner) history(ctx context.Context) (steps []workspace.Step, err error) {
	v := m.Verifier
	switch {
	case m.Limit < 1:
		return nil, invalid("--limit is %d: give at least 1", m.Limit)
	case m.Commits < 1 || m.Commits > maxCommits:
		return nil, invalid("--commits is %d: give 1 to %d", m.Commits, maxCommits)
	case v.Cmd != nil && len(v.Cmd) == 0:
		return nil, invalid("nothing follows --: give the test command, or leave -- out to have it detected")
	case v.Dir != "" && !filepath.IsLocal(v.Dir):
		return nil, invalid("--dir is outside the project root, where no golden may reach: run this in that project, or pass --root")
	}
	if _, err := m.verifier.Plan(v.Command(), m.verifier.Settings.TimeoutS, m.verifier.Settings.MaxMemoryMB); err != nil {
		return nil, err
	}
	if m.dir, err = m.verifier.Roots.Dir(v.Dir); err != nil {
		return nil, err
	}
	if workspace.Holds(m.Out, m.dir) {
		return nil, invalid("--out holds the folder under test, and no job may see it: name a folder for the goldens alone")
	}
	newest, err := workspace.Trust(ctx, m.dir, workspace.Options{Base: m.From, AtBase: m.From != ""})
	if err != nil && m.From != "" {
		return nil, fmt.Errorf("--from: %w", err)
	}
	if err != nil {
		return nil, err
	}
	steps, shallow, err := newest.Steps(ctx, m.dir, m.Commits)
	if shallow && len(steps) < m.Commits {
		m.result.Notes = append(m.result.Notes, "the clone is shallow: `git fetch --unshallow` brings the older commits")
	}
	return steps, err
}

// minedIn returns the commits that the names of the files in dir start with.
func minedIn(dir string) (map[string]bool, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, invalid("--out: %w (name a folder)", err)
	}
	mined := map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		mined[name[:min(len(name), idLength)]] = true
	}
	return mined, nil
}

// try records what becomes of one commit. The verdict is empty if nothing ran, and an error ends the run.
func (m *miner) try(ctx context.Context, step workspace.Step) (verify.Verdict, error) {
	r := &m.result
	paths, err := step.Paths(ctx)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(paths, m.isTest) || !slices.ContainsFunc(paths, m.isCode) {
		r.Unsuited++
		return "", nil
	}
	message, err := step.Message(ctx)
	if err != nil {
		return "", err
	}
	subject, _, _ := strings.Cut(message, "\n")
	commit := Commit{ID: step.After.ID, Subject: fmt.Sprintf("%.100s", m.verifier.Redactor.Credentials(subject))}
	drafts, err := m.drafts(ctx, step, paths, message)
	if err != nil {
		commit.Reason = err.Error()
		r.Rejected = append(r.Rejected, commit)
		return "", context.Cause(ctx)
	}

	m.progress(fmt.Sprintf("checking %.*s %s (%d of %d kept)", idLength, commit.ID, commit.Subject, len(r.Kept), m.Limit))
	draft, proof := m.firstSound(ctx, drafts)
	switch commit.Reason = m.verifier.Redactor.Credentials(proof.Reason); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case proof.Verdict == verify.Pass:
		commit.File = draft.FileName()
		r.Kept = append(r.Kept, commit)
		return proof.Verdict, draft.Save(m.Out)
	case proof.Verdict == verify.Invalid:
		r.Rejected = append(r.Rejected, commit)
	default:
		r.Errored = append(r.Errored, commit)
	}
	return proof.Verdict, nil
}

// firstSound checks a draft twice, since a flaky test could make any commit look like a fix.
func (m *miner) firstSound(ctx context.Context, drafts []golden.Draft) (draft golden.Draft, proof golden.Proof) {
	for _, draft = range drafts {
		if proof = draft.Check(ctx, m.verifier, m.Out, m.progress); !proof.ReferenceFailed {
			break
		}
	}
	if proof.ReferenceFailed && hiddenTestFailed.MatchString(proof.Reason) {
		proof.Reason += " (every test in the test files that the commit changes has to pass, even one that already fails at its parent)"
	}
	if proof.Verdict == verify.Pass {
		if proof = draft.Check(ctx, m.verifier, m.Out, m.progress); proof.Verdict == verify.Invalid {
			proof.Reason = "its tests are flaky: it checked once, and then " + proof.Reason
		}
	}
	return draft, proof
}

func invalid(format string, args ...any) error { return verify.BadInput(fmt.Errorf(format, args...)) }
