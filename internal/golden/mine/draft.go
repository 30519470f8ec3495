package mine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"crosscheck/internal/consult"
	"crosscheck/internal/excerpt"
	"crosscheck/internal/golden"
	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/solve"
	"crosscheck/internal/workspace"
)

const (
	maxChangedFiles = 30
	maxFixBytes     = 64 << 10
	// shownBytes is what a prompt's files are filled up to. Those that the fix edits may exceed it.
	shownBytes = 96 << 10
)

var (
	testPath     = lazy.Regexp(`(?i)(?:^|/)(?:tests?|spec|test[_-]?data|__(?:tests|snapshots|fixtures|mocks)__)/|(?:^|/)(?:tests?|conftest|test_[^/]*|[^/]*[_.](?:test|spec))\.\w+$`)
	notCodePath  = lazy.Regexp(`(?i)\.(?:md|rst|adoc)$|(?:^|/)(?:\.[^/]*|docs?/.*|(?:changelog|changes|news|readme|authors|license)(?:\.txt)?)$|(?:^|/)\.(?:github|circleci|crosscheck)/`)
	notInAName   = lazy.Regexp(`[^a-z0-9]+`)
	errNoProblem = errors.New("its message states no problem, once any quotation of the fix is taken out")
)

func (m *miner) isTest(name string) bool {
	return !strings.Contains("/"+name, "/.crosscheck/") && !strings.Contains("/"+name, "/.github/") &&
		(runner.IsTestFile(name) || testPath.MatchString(name) || project.Matches(m.Tests, name))
}

func (m *miner) isCode(name string) bool { return !m.isTest(name) && !notCodePath.MatchString(name) }

// drafts returns the goldens that a commit could make, best first. Its error says why there is none.
func (m *miner) drafts(ctx context.Context, step workspace.Step, paths []string, message string) ([]golden.Draft, error) {
	if len(paths) > maxChangedFiles {
		return nil, fmt.Errorf("it changes %d files, and the limit is %d", len(paths), maxChangedFiles)
	}
	opt := workspace.Options{Private: append(slices.Clone(m.verifier.Roots.Private), m.Out)}
	before, err := step.Before.Take(ctx, m.dir, opt)
	if err != nil {
		return nil, err
	}
	defer before.Close()
	after, err := step.After.Take(ctx, m.dir, opt)
	if err != nil {
		return nil, err
	}
	defer after.Close()

	var fix, tests []patch.Change
	for _, name := range paths {
		switch change, err := changeOf(name, before, after); {
		case err != nil || change.Old == nil && change.New == nil: // withheld, so no job would have it
		case m.isTest(name):
			tests = append(tests, change)
		case m.isCode(name):
			fix = append(fix, change)
		}
	}
	draft := golden.Draft{Description: "Mined from commit " + step.After.ID + ".", Problem: solve.Input{Verifier: m.Verifier}}
	v := &draft.Problem.Verifier
	v.Kind, v.Base, v.IgnoreExistingFailures = solve.Tests, step.Before.ID, new(true)
	if draft.HiddenFiles, err = hiddenFiles(tests); err != nil {
		return nil, err
	}
	diff := patch.Diff("", fix)
	switch {
	case len(fix) == 0:
		return nil, errors.New("it changes no code that a job would see")
	case len(diff) > maxFixBytes:
		return nil, fmt.Errorf("its fix is over %d KB", maxFixBytes>>10)
	}
	if draft.Problem.Problem = problemOf(withoutCommitIDs(message, slices.Concat(fix, tests)), fix); draft.Problem.Problem == "" {
		return nil, errNoProblem
	}
	draft.Name, draft.Reference = nameOf(step.After.ID, draft.Problem.Problem), quoted(diff)
	if names := newNames(fix, tests); len(names) > 0 {
		draft.Problem.Context = "The tests that judge the change use these new names: " + strings.Join(names, ", ") + "."
	}
	for _, name := range m.shownFiles(before, fix) {
		draft.Problem.Files = append(draft.Problem.Files, path.Join(v.Dir, name))
	}

	drafts := []golden.Draft{draft}
	// A fix that changes what old tests expect can pass only if they may change too.
	edited := slices.DeleteFunc(slices.Clone(tests), func(c patch.Change) bool { return c.Old == nil })
	if len(edited) > 0 {
		draft.Problem.Files = slices.Clone(draft.Problem.Files)
		draft.Problem.Context = strings.TrimSpace(draft.Problem.Context + " Some existing tests expect the old behaviour: update them too.")
		for _, c := range edited {
			v.AcceptTestChanges = append(v.AcceptTestChanges, c.Path)
			if !excerpt.IsBinary(c.Old.Data) {
				draft.Problem.Files = append(draft.Problem.Files, path.Join(v.Dir, c.Path))
			}
		}
		draft.Reference = quoted(patch.Diff("", slices.Concat(fix, edited)))
		drafts = append(drafts, draft)
	}
	// A secret that history has dropped must not come back into the tree.
	_, hidden := sides(tests)
	if text := message + "\n" + hidden + draft.Reference; m.verifier.Redactor.Credentials(text) != text {
		return nil, errors.New("its golden would hold what looks like a credential")
	}
	return drafts, nil
}

func changeOf(name string, before, after patch.Tree) (patch.Change, error) {
	old, errOld := patch.ReadIfPresent(before, name)
	now, errNow := patch.ReadIfPresent(after, name)
	return patch.Change{Path: name, Old: old, New: now}, errors.Join(errOld, errNow)
}

func hiddenFiles(tests []patch.Change) (map[string]string, error) {
	files := map[string]string{}
	for _, c := range tests {
		if c.New == nil {
			continue
		}
		if !utf8.Valid(c.New.Data) || c.New.Mode&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("its test file %q is not UTF-8 text", c.Path)
		}
		files[c.Path] = string(c.New.Data)
	}
	if len(files) == 0 {
		return nil, errors.New("it only removes tests")
	}
	return files, nil
}

func quoted(diff string) string { return strings.TrimSpace(consult.Fenced("", diff)) }

func nameOf(commit, problem string) string {
	subject, _, _ := strings.Cut(problem, "\n")
	return strings.Trim(fmt.Sprintf("%.*s-%.48s", idLength, commit, strings.Trim(notInAName.ReplaceAllString(strings.ToLower(subject), "-"), "-")), "-")
}

// shownFiles is empty for a project that solve shows whole. In a larger one a
// model could not guess what to read, so it gets the files that the fix edits,
// sorted in among the code that lies nearest to them.
func (m *miner) shownFiles(before *workspace.Snapshot, fix []patch.Change) (names []string) {
	var total, shown int64
	var others []workspace.File
	for _, file := range before.Files {
		size := file.Content.Size()
		total += size
		i := slices.IndexFunc(fix, func(c patch.Change) bool { return c.Path == file.Path })
		switch {
		case file.Mode&fs.ModeSymlink != 0:
		case i >= 0 && !excerpt.IsBinary(fix[i].Old.Data):
			names, shown = append(names, file.Path), shown+size
		case size > 0 && m.isCode(file.Path) && project.SourceLanguage(file.Path) != "":
			others = append(others, file)
		}
	}
	if total <= shownBytes {
		return nil
	}
	nearness := func(file workspace.File) (longest int) {
		for _, c := range fix {
			for dir := range project.Upward(path.Dir(c.Path)) {
				if project.Within(dir, file.Path) {
					longest = max(longest, len(dir))
				}
			}
		}
		return longest
	}
	slices.SortStableFunc(others, func(a, b workspace.File) int { return nearness(b) - nearness(a) })
	for _, file := range others {
		if size := file.Content.Size(); shown+size <= shownBytes {
			names, shown = append(names, file.Path), shown+size
		}
	}
	slices.Sort(names)
	return names
}
