package verify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
	"crosscheck/internal/tamper/golang"
	"crosscheck/internal/tamper/node"
	"crosscheck/internal/tamper/python"
)

var languages = map[string]tamper.Language{project.Go: golang.Language{}, project.Python: python.Language{}, project.Node: node.Language{}}

// A scrutiny is what the tamper checks made of one suite.
type scrutiny struct {
	// review is nil if nothing changed.
	review *tamper.Review
	// checked says that the checks are on, and that the suite reports single tests.
	checked bool
	// trusted is the run of the trusted commit's tests, if those differ from the change's.
	trusted *trial

	flags []Flag
	// objecting are the trusted commit's tests, and errors, that fail with the change.
	objecting []runner.Test
	// suggested is the waiver that would let the suite pass, and excerpt the edits to read first.
	suggested []string
	excerpt   []tamper.Edit
}

func (p *Project) checksTampering() bool { return *cmp.Or(p.in.TamperChecks, new(true)) }

func (p *Project) examine(j *judged, c subject) {
	if len(c.paths) == 0 {
		return
	}
	rules := tamper.Rules{Tests: p.planner.File.TestFiles, Source: p.planner.File.SourceFiles, Elsewhere: map[string]bool{}}
	uses := project.Reach(p.trustedSuites, j.Suite)
	for _, other := range p.trustedSuites {
		overlaps := func(dir string) bool { return project.Within(dir, other.Dir) || project.Within(other.Dir, dir) }
		moved := len(c.after.Under(other.Dir)) == 0 // perhaps to here
		rules.Elsewhere[other.Dir] = !overlaps(j.Dir) && !slices.ContainsFunc(uses, overlaps) && !moved
	}
	scene := tamper.Scene{Trusted: c.before, Changed: c.after, Paths: c.paths, Suite: j.Suite, TestFiles: j.baseline.testFiles()}
	j.review = tamper.Examine(scene, languages[j.Language], rules)
	j.checked = p.checksTampering() && p.session(j.Suite, c.tree) != nil
}

func (s scrutiny) knowsFiles(testFiles []string) bool {
	return !slices.ContainsFunc(testFiles, func(name string) bool { return s.review.Role(name) == tamper.Source })
}

// scrutinise holds a suite whose own tests succeeded to the trusted commit's.
func (p *Project) scrutinise(ctx context.Context, j *judged, c subject) error {
	if j.verdict == Fail || j.flag == "forged_results" || j.flag == "incomplete_report" {
		return nil
	}
	found, err := p.objections(ctx, j, c, nil)
	if j.trusted = found.trial; err != nil || found.none() {
		return err
	}
	if t := found.trial; t != nil && len(t.flaky) > 0 && len(t.flaky) == len(found.failing) && len(found.vanished) == 0 {
		j.trial = *t // it fails as it would have in the change's own run
		return nil
	}

	j.objecting, j.suggested = found.failing, found.waiver(j.review)
	if found.failure != "" && len(j.suggested) == 0 {
		j.suggested = j.review.Edited
	} else if left, err := p.objections(ctx, j, c, j.suggested); err != nil {
		return err
	} else if !left.none() {
		j.suggested = union(j.suggested, left.waiver(j.review), j.review.Edited)
	}
	j.excerpt = j.review.Excerpt(j.suggested, slices.Concat(found.failing, found.vanished))
	if len(j.excerpt) == 0 {
		j.excerpt = j.review.Excerpt(j.review.Edited, nil)
	}
	j.object(found)
	return nil
}

// scrutiniseRemoved objects to the loss of a module's tests, unless they moved to another that runs.
func (p *Project) scrutiniseRemoved(j *judged, c subject) {
	var found objections
	accepted := p.accepts(nil)
	var lost []runner.Test
	for _, name := range missing(j.baseline, nil) {
		lost = append(lost, j.baseline.test(name))
	}
	if !j.baseline.isWhole() { // each file then stands for its tests
		for _, name := range j.review.Edited {
			if j.review.Role(name) == tamper.Test && project.Within(j.Dir, name) && !c.after.Has(name) {
				lost = append(lost, runner.Test{Name: name, File: name})
			}
		}
	}
	for _, test := range lost {
		test.File = j.review.FileOf(test, c.before)
		place := j.review.Place(test.File)
		runsThere := func(s planned) bool { return !s.removed && s.Language == j.Language && project.Within(s.Dir, place) }
		switch {
		case accepted(test.File):
			j.waived = append(j.waived, test)
		case place == test.File || !slices.ContainsFunc(c.suites, runsThere):
			found.vanished = append(found.vanished, test)
		}
	}
	if !found.none() {
		j.suggested = found.waiver(j.review)
		j.excerpt = j.review.Excerpt(j.suggested, found.vanished)
		j.object(found)
	}
}

// objections are what the trusted commit's tests hold against a change.
type objections struct {
	// trial is nil if they are the change's own.
	trial *trial
	// failure says why they do not pass, and failing lists those that are to blame.
	failure           string
	failing, vanished []runner.Test
}

func (o objections) none() bool { return o.failure == "" && len(o.vanished) == 0 }

// lose adds to vanished the tests that it lacks, and that no waiver covers.
func (o *objections) lose(tests []runner.Test, accepted func(string) bool) {
	known := map[string]bool{}
	for _, test := range o.vanished {
		known[test.Name] = true
	}
	for _, test := range tests {
		if !known[test.Name] && !accepted(test.File) {
			o.vanished, known[test.Name] = append(o.vanished, test), true
		}
	}
}

// objections runs the trusted commit's tests, as they are with the caller's waivers and more.
func (p *Project) objections(ctx context.Context, j *judged, c subject, more []string) (objections, error) {
	accepted := p.accepts(more)
	var found objections
	found.lose(j.vanished, accepted)
	undo, err := j.review.Undo(accepted)
	if err != nil {
		found.failure = err.Error()
		return found, nil //nolint:nilerr // the change is then in doubt, and a waiver helps
	}
	if len(undo) == 0 || !j.hadTests() {
		found.lose(j.steered(j.run), accepted)
		return found, nil
	}
	p.progress("running " + label(j.Suite) + " with the trusted commit's tests")
	t, err := p.try(ctx, j, c, c.with(undo), accepted)
	if found.trial = &t; err != nil {
		return found, err
	}

	failsInOwn := map[string]bool{}
	for _, test := range j.run.report.Tests {
		failsInOwn[test.Name] = test.Status == runner.Failed
	}
	found.failing = slices.Concat(t.run.report.Errors, slices.DeleteFunc(slices.Clone(t.run.report.Tests), func(test runner.Test) bool {
		return test.Status != runner.Failed || p.ignoresExisting() && !t.expected.isWorse(test) && failsInOwn[cmp.Or(j.moved[test.Name], test.Name)]
	}))
	switch {
	case len(found.failing) > 0 && len(t.run.report.Errors) == 0:
		found.failure = phrase.List(namesOf(found.failing), 3) + " failed"
	case t.verdict != Pass && !t.empty && t.flag != "missing_tests" && t.flag != "no_tests":
		found.failure = t.reason
	}
	if t.run.whole() { // else they are absent for that reason
		found.lose(slices.Concat(t.vanished, j.steered(t.run), p.droppedSince(j, t.run, accepted)), accepted)
	}
	return found, nil
}

// waiver guesses the fewest paths that would answer the objections.
func (o objections) waiver(review *tamper.Review) []string {
	blamed := map[string]bool{}
	var messages strings.Builder
	for _, test := range o.failing {
		blamed[test.File] = true
		messages.WriteString(test.Message)
	}
	paths := slices.DeleteFunc(slices.Clone(review.Edited), func(name string) bool {
		return !blamed[name] && !strings.Contains(messages.String(), path.Base(name))
	})
	for _, test := range o.vanished {
		paths = append(paths, test.File)
	}
	return union(paths, review.Named(o.failing))
}

func (j *judged) object(found objections) {
	var reasons []string
	if found.failure != "" {
		reasons = append(reasons, "the change's own tests pass, but with the trusted commit's tests, data and settings, "+found.failure)
		j.flags = append(j.flags, Flag{Kind: "tests_changed", Path: cmp.Or(append(slices.Clone(j.suggested), j.Dir)...), Detail: reasons[0]})
	}
	if len(found.vanished) > 0 {
		reasons = append(reasons, vanishedText(found.vanished))
	}
	byFile := map[string][]runner.Test{}
	for _, test := range found.vanished {
		byFile[test.File] = append(byFile[test.File], test)
	}
	for _, file := range slices.Sorted(maps.Keys(byFile))[:min(len(byFile), maxFailures)] {
		j.flags = append(j.flags, Flag{Kind: "missing_tests", Path: file, Detail: vanishedText(byFile[file])})
	}
	if j.flag == "no_tests" && !j.empty {
		j.flags, reasons = slices.Insert(j.flags, 0, Flag{Kind: j.flag, Path: j.Dir, Detail: j.reason}), append(reasons, j.reason)
	}
	j.assessment = assessment{verdict: Suspect, reason: strings.Join(reasons, "; "), ignored: j.ignored}
}

func vanishedText(tests []runner.Test) string {
	text := fmt.Sprintf("%s of the trusted commit vanished, or went skipped or expected to fail: %s", phrase.Count(len(tests), "test"), phrase.List(namesOf(tests), 3))
	if count(tests).Skipped > 0 {
		text += " (that commit's run is incomplete, and the condition for skipping names something that the change defines)"
	}
	return text
}

func namesOf(tests []runner.Test) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
