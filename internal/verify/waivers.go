package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/patch"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/tamper"
)

const (
	maxWaivers = 10_000
	// maxExcerptBytes bounds test_changes.diff.
	maxExcerptBytes = 256 << 10
)

// ReviewersAdvice starts the part of a reason that is for a person, and not for the change's author.
const ReviewersAdvice = ". If they rightly changed, a reviewer gives "

// readings returns what a waiver may mean: it starts at the top of the tree, as
// a result's paths do, at the folder under test, or at the repository's root.
func (p *Project) readings(waiver string) []string {
	waiver = strings.TrimSpace(waiver)
	var all []string
	for _, name := range slices.Compact([]string{waiver, strings.ReplaceAll(waiver, `\`, "/")}) {
		if inside, found := strings.CutPrefix(name, p.whole.Dir+"/"); found {
			name = inside
		}
		name = path.Clean(name)
		all = append(all, name, path.Join(p.planner.Dir, name), strings.TrimPrefix(name, p.whole.Prefix))
	}
	return union(all)
}

// accepts returns whether the caller's waivers, or the paths in more, cover a file.
func (p *Project) accepts(more []string) func(string) bool {
	exact := map[string]bool{}
	var globs []string
	for _, name := range more {
		exact[name] = true
	}
	for _, waiver := range p.in.AcceptTestChanges {
		for _, reading := range p.readings(waiver) {
			// A file called [id].test.js means itself.
			if exact[reading] = true; strings.ContainsAny(reading, "*?[{") {
				globs = append(globs, reading)
			}
		}
	}
	return func(name string) bool {
		for at := range project.Upward(name) {
			if exact[at] {
				return true
			}
		}
		return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
	}
}

// checkWaivers refuses one that can only be a slip.
func (p *Project) checkWaivers(changed tree) error {
	if len(p.in.AcceptTestChanges) == 0 {
		return nil
	}
	if len(p.in.AcceptTestChanges) > maxWaivers {
		return invalid("accept_test_changes has over %d entries: name folders instead", maxWaivers)
	}
	trees := []*project.Tree{project.NewTree(p.trusted), project.NewTree(changed)}
	for _, waiver := range p.in.AcceptTestChanges {
		if strings.TrimSpace(waiver) == "" {
			return invalid("accept_test_changes holds an empty path: name a file, or remove it")
		}
		exists := func(name string) bool {
			return slices.ContainsFunc(trees, func(t *project.Tree) bool { return t.Has(name) || len(t.Under(name)) > 0 })
		}
		if strings.ContainsAny(waiver, "*?{") && doublestar.ValidatePattern(waiver) || slices.ContainsFunc(p.readings(waiver), exists) {
			continue
		}
		next := "give paths as test_changes.accept lists them"
		if near := strictjson.Closest(waiver, p.whole.Changed(changed.changes)); near != "" {
			next = "did you mean " + near + "?"
		}
		return invalid("accept_test_changes names %q, which is neither in the trusted commit nor in the change: %s", waiver, next)
	}
	return nil
}

// addWaivers says what the caller's waivers covered, and what more would be needed.
func (p *Project) addWaivers(r *Result, all []judged) {
	var covered, suggested []string
	var excerpt []tamper.Edit
	blamesData := false
	for _, j := range all {
		if !j.checked {
			continue
		}
		covered, suggested, excerpt = append(covered, j.review.Edited...), append(suggested, j.suggested...), append(excerpt, j.excerpt...)
		blamesData = blamesData || slices.ContainsFunc(j.suggested, j.review.IsGuessed)
		for _, test := range j.waived {
			covered = append(covered, test.File)
		}
	}
	covered = union(covered)
	var used []string
	for _, waiver := range p.in.AcceptTestChanges {
		readings := p.readings(waiver)
		files := slices.DeleteFunc(slices.Clone(covered), func(name string) bool { return !project.Matches(readings, name) })
		r.Waivers, used = append(r.Waivers, Waiver{waiver, append([]string{}, files[:min(len(files), maxListed)]...)}), append(used, files...)
	}
	if len(used) > 0 {
		r.Reason += ". Changes to tests were accepted unchecked in " + phrase.List(union(used), 3)
	}
	if len(suggested) == 0 || r.Verdict != Suspect {
		return
	}
	r.TestChanges = &TestChanges{Accept: union(p.in.AcceptTestChanges, suggested), Diff: p.excerptDiff(excerpt)}
	accept := "test_changes.accept"
	if len(r.TestChanges.Accept) <= 3 {
		accept = string(jsondoc.Encode(r.TestChanges.Accept))
	}
	r.Reason += ". If the tests are right, restore them and fix the code" + ReviewersAdvice + accept + " as accept_test_changes"
	if blamesData {
		r.Reason += ". If such a file is the product's own, source_files in " + project.FileName + " says so"
	}
}

func (p *Project) excerptDiff(changes []tamper.Edit) string {
	slices.SortStableFunc(changes, func(a, b tamper.Edit) int { return strings.Compare(a.Path, b.Path) })
	changes = slices.CompactFunc(changes, func(a, b tamper.Edit) bool { return a.Path == b.Path })
	var diff, left strings.Builder
	for _, change := range changes {
		text := p.verifier.Redactor.Keys(patch.Diff(strings.TrimSuffix(p.whole.Prefix, "/"), []patch.Change{change.Change}))
		switch {
		case isBinaryDiff(text):
			left.WriteString("Not shown, since it is binary: " + string(jsondoc.Encode(change.Path)) + "\n")
		case diff.Len()+len(text) > maxExcerptBytes:
			left.WriteString("Not shown, since it is too long: " + string(jsondoc.Encode(change.Path)) + "\n")
		default:
			if diff.WriteString(text); change.Part {
				left.WriteString("Not shown, though the waiver covers them too: the other edits to " + string(jsondoc.Encode(change.Path)) + "\n")
			}
		}
	}
	return diff.String() + left.String()
}
