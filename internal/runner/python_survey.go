package runner

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/pysource"
)

// A pythonSurvey tells the reporter which code is the change's. crosscheck_plan.py explains each list.
type pythonSurvey struct {
	kept, changedTests, tooling []string
	hasChangedSource            bool
	newImports, vouched         []string
}

var pythonComparisons = []string{"__eq__", "__contains__", "__lt__", "__le__"}

// pythonText is empty for what cannot be read.
func pythonText(tree patch.Tree, name string) string {
	if tree == nil {
		return ""
	}
	file, _ := tree.Read(name)
	return string(file.Data)
}

func inPythonTestFolder(name string) bool {
	return holdsAnyWord(strings.Split(path.Dir(name), "/"), "test", "tests")
}

func surveyPython(canary *Canary) (s pythonSurvey) {
	// The run of the trusted tests has some of the changed files as they were.
	changed := slices.DeleteFunc(slices.Clone(canary.Changed), func(name string) bool {
		if path.Ext(name) != ".py" {
			return true
		}
		old := pythonText(canary.Trusted, name)
		return old != "" && old == pythonText(canary.Tree, name)
	})
	for _, name := range canary.Tree.Paths() {
		if _, isChanged := slices.BinarySearch(changed, name); !isChanged && path.Ext(name) == ".py" {
			s.kept = append(s.kept, name)
		}
	}
	var source, imported []string
	// Keyed by the last part of the path, so that a file can move.
	wasTooling := map[string]bool{}
	before, after := map[string][]string{}, map[string][]string{}
	for _, name := range changed {
		switch {
		case inPythonTestFolder(name) || pysource.HasTestName(name):
			s.changedTests = append(s.changedTests, name)
		default:
			old, now := pysource.Parse(pythonText(canary.Trusted, name)), pysource.Parse(pythonText(canary.Tree, name))
			oldImports, imports := pysource.Imports(old), pysource.Imports(now)
			if pysource.ImportsRunner(oldImports) {
				wasTooling[name] = true
				wasTooling[path.Base(name)] = wasTooling[path.Base(name)] || now == nil
			}
			source, imported = append(source, name), append(imported, imports...)
			s.addNewImports(oldImports, imports)
			addPythonComparisons(before, old)
			addPythonComparisons(after, now)
		}
	}
	s.hasChangedSource = len(source) > 0
	s.tooling = slices.DeleteFunc(source, func(name string) bool { return !wasTooling[name] && !wasTooling[path.Base(name)] })
	// A test's name does not hide a module that the source imports.
	parts := strings.Split(strings.Join(imported, "."), ".")
	s.changedTests = slices.DeleteFunc(s.changedTests, func(name string) bool {
		return !inPythonTestFolder(name) && slices.Contains(parts, strings.TrimSuffix(path.Base(name), ".py"))
	})
	for method, words := range before {
		if slices.Equal(words, after[method]) || isPythonMatcher(method, words) {
			s.vouched = append(s.vouched, method)
		}
	}
	return s
}

func (s *pythonSurvey) addNewImports(old, now []string) {
	for _, name := range now {
		if top, _, _ := strings.Cut(name, "."); top != "" && !slices.Contains(old, name) {
			s.newImports = append(s.newImports, strings.TrimLeft(top, "_"))
		}
	}
}

func addPythonComparisons(bodies map[string][]string, module []*pysource.Statement) {
	for scope, s := range pysource.Walk(module) {
		if slices.Contains(pythonComparisons, s.Name()) {
			method := pysource.Qualify(scope[strings.LastIndexByte(scope, '.')+1:], s.Name())
			bodies[method] = append(bodies[method], pysource.Words(s.Body...)...)
		}
	}
}

// isPythonMatcher reports whether an __eq__ accepts things without asking whether
// they are equal, as a value's would. A stub that accepts nothing is no matcher.
func isPythonMatcher(method string, body []string) bool {
	isStub := !holdsAnyWord(body, "return") || len(body) == 2 && !holdsAnyWord(body, "True")
	return strings.HasSuffix(method, ".__eq__") && !isStub && !holdsAnyWord(body, "==", "!=", "__eq__")
}

func (s pythonSurvey) assignments() string {
	var text strings.Builder
	for _, list := range []struct {
		name  string
		items []string
	}{{"KEPT", s.kept}, {"CHANGED_TESTS", s.changedTests}, {"TOOLING", s.tooling}, {"NEW_IMPORTS", s.newImports}, {"VOUCHED", s.vouched}} {
		text.WriteString(list.name + " = [")
		for _, item := range slices.Compact(slices.Sorted(slices.Values(list.items))) {
			fmt.Fprintf(&text, "%+q, ", item)
		}
		text.WriteString("]\n")
	}
	if s.hasChangedSource {
		text.WriteString("HAS_CHANGED_SOURCE = True\n")
	}
	return text.String()
}
