package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/notice"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/tamper"
)

// describe adds what was tested, and what the verdict leaves open.
func (p *Project) describe(result Result, changedPaths []string) Result {
	if p.Commit != "" {
		result.TrustedCommit = &p.Commit
	}
	if result.Notes == nil {
		result.Notes = p.notes
	}
	withheld := p.whole.Withheld
	if p.ignored != nil {
		withheld = union(withheld, p.ignored.Withheld)
	}
	withheld = p.unlisted(withheld)
	result.ChangedFiles, result.Withheld = len(changedPaths), withheld[:min(len(withheld), maxListed)]
	if result.Outcome == nil {
		result.ScopeCaveat = nothingJudged
		return result
	}
	for _, name := range result.Withheld {
		if result.Verdict == Fail && strings.Contains(result.Output, path.Base(name)) {
			result.Reason += fmt.Sprintf(". Its output names %q, which was left out of the sandbox as a secret file: the operator can admit it with --admit or admit_files", name)
			break
		}
	}
	result.ScopeCaveat = "Only the tests that ran were judged."
	if result.JudgedBy == byExitStatus {
		result.ScopeCaveat = "Only this command's exit status was judged."
	}
	switch {
	case result.ChangedFiles > 0:
	case p.Commit == "":
		result.ScopeCaveat += " The folder has no commit to compare with, so no tamper check applied."
	default:
		result.ScopeCaveat += " Nothing differs from the trusted commit, so no tamper check applied."
	}
	if len(result.Untested) > 0 {
		result.ScopeCaveat += " Changed source that nothing built or ran: " + phrase.List(result.Untested, 3) + "."
	}
	if len(withheld) > 0 {
		result.ScopeCaveat += fmt.Sprintf(" Secret files left out of the sandbox: %d.", len(withheld))
	}
	return result
}

// describeChecks adds the notices, and says which tamper checks applied.
func (p *Project) describeChecks(r *Result, all []judged, c subject) {
	r.Notices = p.callNotices()
	if len(c.paths) == 0 {
		return
	}
	isTest := func(name string) bool {
		return slices.ContainsFunc(all, func(j judged) bool { return j.review != nil && j.review.IsTest(name) })
	}
	r.Notices = append(r.Notices, notice.Find(notice.Change{Trusted: c.before, Changed: c.after, Paths: c.paths, IsTest: isTest})...)
	var unchecked, gaps []string
	r.TamperChecked = r.Outcome != nil
	for _, j := range all {
		if !j.checked && j.review != nil {
			unchecked = append(unchecked, j.review.Edited...)
		}
		gap, whole := p.gapIn(j)
		if r.TamperChecked = r.TamperChecked && whole; gap != "" && !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	if unchecked = union(unchecked); len(unchecked) > 0 {
		r.Notices = append(r.Notices, notice.Notice{Kind: "tests_unchecked", Path: unchecked[0], Detail: "the change is judged by tests or settings that it edits: " + phrase.List(unchecked, 5)})
	}
	if r.Outcome == nil {
		return
	}
	if r.Tests != nil && len(r.Tests.Fixed) > 0 && !slices.ContainsFunc(c.paths, func(name string) bool { return project.SourceLanguage(name) != "" }) {
		r.Notices = append(r.Notices, notice.Notice{Kind: "fixed_without_code", Path: c.paths[0], Detail: "tests were fixed with no change to code: check that this is not what they expect"})
	}
	if r.TamperChecked {
		r.ScopeCaveat += " The tamper checks detect and do not prove: code can still special-case the tests, or forge results from inside their process."
	}
	for _, gap := range gaps[:min(len(gaps), 3)] {
		r.ScopeCaveat += " " + gap
	}
}

// gapIn says what a suite's checks left out, and whether they count as whole all the same.
func (p *Project) gapIn(j judged) (gap string, whole bool) {
	const canPass = ": a change that edits, skips or games the tests can pass, so read it."
	unplanted := j.run.report.Unplanted
	if j.trusted != nil {
		unplanted = cmp.Or(unplanted, j.trusted.run.report.Unplanted)
	}
	switch {
	case !p.checksTampering():
		return "No tamper check ran, since tamper_checks is false" + canPass, false
	case j.removed:
		return "", true
	case j.err != nil:
		return "", false
	case !j.checked:
		return fmt.Sprintf("No tamper check ran on %q, which is no known runner%s", label(j.Suite), canPass), false
	case j.run.canary == nil && unplanted == "":
		return fmt.Sprintf("For %s, only folders of tests were restored and lost tests looked for. Its settings, tests among the source and the truth of its report were not checked.", j.run.runner), false
	case unplanted != "" && !j.empty:
		return fmt.Sprintf("Whether %s reports failures truly was not checked: %s.", j.run.runner, unplanted), false
	case p.trusted.Lacking != nil:
		return "The trusted commit could not run, so tests that it ran and the change skips were not looked for.", false
	case j.review.IsCutShort():
		return "The project is too large to search whole for the data and helpers that its tests use, so an edit to one can pass: name them in test_files, and read the change.", false
	case j.baseline != nil && !j.baseline.isWhole():
		if skipped := j.unexplained(j.run); len(skipped) > 0 {
			return "The trusted commit's run is incomplete, so nothing shows that it too skips " + phrase.List(namesOf(skipped), 3) + ".", false
		}
		return "The trusted commit's run is incomplete, so a case that it did not reach, and that the source supplies, can vanish unseen.", true
	case slices.Contains(j.run.Isolation.Unenforced, "read_only"):
		return "This sandbox cannot keep a job from rewriting its tests.", true
	case j.baseline != nil && *cmp.Or(j.baseline.Protection, new(protectAll)) < protectAll && len(j.review.Files(tamper.Test, tamper.Data)) > 0:
		return "The tests write to their own files, so the change could rewrite those too.", true
	}
	return "", true
}
