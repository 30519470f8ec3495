package agent

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

// shortestCommitID is git's own.
const shortestCommitID = 7

// watch comes before an executor in place, so that a run that is killed leaves its record too.
func (r *round) watch(ctx context.Context) error {
	head, err := workspace.Head(ctx, r.dir)
	if err != nil {
		return err
	}
	r.head = head.ID
	if err := r.registry.exec(`INSERT OR IGNORE INTO agent_heads VALUES (?, ?, ?, ?)`, r.top, r.head, r.project.Commit, r.terms.CallersBase); err != nil {
		return err
	}
	if r.desk.Around == nil {
		if r.desk.Around, err = r.survey(ctx, r.project.Snapshot); err != nil {
			return err
		}
	}
	return r.desk.save(r.desk.dir)
}

// checkHead keeps the record of a HEAD that has moved.
func (r *round) checkHead(ctx context.Context) {
	head, err := workspace.Head(ctx, r.dir)
	if err != nil || head.ID != r.head {
		r.note("HEAD moved from %.12s to %.12s during the run: executors here trust no other commit until the operator names one, with --base and its id", r.head, head.ID)
		return
	}
	_ = r.registry.exec(`DELETE FROM agent_heads WHERE checkout = ? AND head = ?`, r.top, r.head) // the next executor tries again
}

// distrustMovedHead stops an executor that commits in place from vouching for its own work.
// A branch's name does not vouch either, since that may have moved with HEAD.
func (d *dispatch) distrustMovedHead(ctx context.Context, earlier []terms) error {
	if !d.terms.Executor || d.writerLock == nil {
		return nil
	}
	var before string
	var then terms
	err := d.Store.DB().QueryRow(`SELECT head, trusted_commit, callers_base FROM agent_heads WHERE checkout = ?`, d.top).Scan(&before, &then.Commit, &then.CallersBase)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	head, err := workspace.Head(ctx, d.dir)
	named := d.atTerminal() && len(d.in.Base) >= shortestCommitID && strings.HasPrefix(d.project.Commit, d.in.Base)
	switch {
	case err != nil:
		return err
	case head.ID == before || named && d.project.Commit == head.ID:
		if d.in.Action != DryRun {
			return d.registry.exec(`DELETE FROM agent_heads WHERE checkout = ?`, d.top)
		}
	case named || slices.ContainsFunc(earlier, func(old terms) bool { return old.Executor && old.Commit == d.terms.Commit }):
	case d.in.Base != "" && d.project.Commit != then.Commit:
		return refuse(Blocked, reasonHeadMoved, "HEAD moved from %.12s while an executor worked in place, so base may be that executor's own commit "+
			"(leave it out; or the operator can read the commits, and give --base %.12s)", before, d.project.Commit)
	default:
		d.terms.Commit, d.terms.CallersBase = then.Commit, then.CallersBase
	}
	return nil
}

func (r *round) survey(ctx context.Context, of *workspace.Snapshot) (*workspace.Survey, error) {
	private := r.verifier.Roots.Private
	also := slices.Clone(r.project.Roots().Private[len(private):]) // the hidden tests
	for _, name := range slices.Concat(of.Withheld, secretsIn(of)) {
		if name = filepath.Join(r.dir, name); !slices.ContainsFunc(private, func(own string) bool { return workspace.Holds(realPath(own), name) }) {
			also = append(also, name)
		}
	}
	return workspace.TakeSurvey(ctx, r.dir, private, also)
}

// collectInPlace returns an error, beside the changes, if the user's tree is not the snapshot with those made.
func (r *round) collectInPlace(ctx context.Context) ([]patch.Change, error) {
	r.checkHead(ctx)
	after, err := workspace.Take(ctx, r.dir, workspace.Options{Private: r.project.Roots().Private})
	if err != nil {
		return nil, err
	}
	defer after.Close()
	edits, err := editsIn(after, r.desk.Seen)
	if err != nil {
		return nil, err
	}
	for _, name := range r.project.LinkedSecrets() {
		delete(edits, name) // its diff would quote a secret, and the survey covers it
	}
	changes, unreadable := r.changesOf(edits)
	around, err := r.survey(ctx, after)
	if err != nil {
		return changes, err
	}
	changed, hidden := around.Since(r.desk.Around)
	for _, c := range changes {
		if info, err := os.Lstat(filepath.Join(r.dir, c.Path)); c.New == nil && err == nil && !info.IsDir() && !slices.ContainsFunc(changes, replaces(c.Path)) {
			hidden = joined(hidden, []string{filepath.Join(r.dir, c.Path)})
			r.desk.owe(c)
		}
	}
	var owed []string
	for name, mark := range r.desk.Owed {
		if file, err := patch.ReadIfPresent(after, name); err != nil || markOf(file) != mark {
			owed = append(owed, name)
		}
	}
	slices.Sort(owed)
	if err := r.desk.save(r.desk.dir); err != nil {
		return changes, err
	}
	switch {
	case len(changed) > 0:
		return changes, fmt.Errorf("no patch shows what has changed outside the folder, or in secret files, hidden tests or git's settings: %s (put them back; or look at them, then run verify)", r.listInCheckout(changed))
	case len(hidden) > 0:
		return changes, fmt.Errorf("git now ignores files that it did not: %s (remove them or the new rules; or look at them, then run verify)", r.listInCheckout(hidden))
	case len(unreadable) > 0:
		return changes, fmt.Errorf("it touches secret or very large files: %s (look at them, then run verify)", listOf(unreadable))
	case len(owed) > 0:
		return changes, fmt.Errorf("an earlier round changed uncommitted tests, or made git ignore files: %s (put them back as they were; or look at them, then run verify)", listOf(owed))
	}
	r.desk.Around, r.desk.Owed = nil, nil
	return changes, r.desk.save(r.desk.dir)
}

func (d *desk) owe(c patch.Change) {
	if d.Owed == nil {
		d.Owed = marks{}
	}
	if _, known := d.Owed[c.Path]; !known {
		d.Owed[c.Path] = markOf(c.Old)
	}
}

// replaces finds a link that has taken the place of a folder above name.
func replaces(name string) func(patch.Change) bool {
	return func(c patch.Change) bool { return c.New != nil && project.Within(c.Path, name) }
}

// rememberOwed keeps the next round from passing on uncommitted tests that this one spoilt, of which its snapshot would know nothing.
func (r *round) rememberOwed(changes []patch.Change, result verify.Result) {
	if !r.key.InPlace || result.Verdict != verify.Suspect || result.TestChanges == nil {
		return
	}
	_, uncommitted, _ := r.project.Difference(patch.Applied{})
	for _, c := range changes {
		// The result's paths may start above the folder.
		isTest := slices.ContainsFunc(result.TestChanges.Accept, func(test string) bool {
			return project.Matches([]string{test}, c.Path) || strings.HasSuffix(test, "/"+c.Path)
		})
		if isTest && slices.Contains(uncommitted, c.Path) {
			r.desk.owe(c)
		}
	}
	if err := r.desk.save(r.desk.dir); err != nil {
		r.note("the next round will not know which uncommitted tests this one changed: %v", err)
	}
}

func (r *round) listInCheckout(paths []string) string {
	names := make([]string, len(paths))
	for i, name := range paths {
		names[i] = strings.TrimPrefix(name, r.top+"/")
		if slices.ContainsFunc(r.verifier.Roots.Private, func(own string) bool { return workspace.Holds(realPath(own), name) }) {
			names[i] = "one of the operator's hidden tests" // whose names a caller must not learn
		}
	}
	return listOf(slices.Compact(names))
}

// realPath leaves a path that is not there as it is.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}
