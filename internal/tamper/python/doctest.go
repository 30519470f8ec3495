package python

import (
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/pysource"
	"crosscheck/internal/tamper"
)

// runsDoctests reports whether a module's examples may be run, before any run has shown it.
func runsDoctests(scene tamper.Scene, name string) bool {
	text, _ := scene.Trusted.Text(name)
	return strings.Contains(text, ">>>") && slices.Contains(readRunSettings(scene).words, "--doctest-modules")
}

// goneExamples returns those of the definitions that the change takes out of their files.
func goneExamples(scene tamper.Scene) (gone []string) {
	for _, name := range scene.Paths {
		_, hasTests := slices.BinarySearch(scene.TestFiles, name)
		if path.Ext(name) != ".py" || !hasTests && !runsDoctests(scene, name) {
			continue
		}
		old, _ := scene.Trusted.Text(name)
		now, _ := scene.Changed.Text(name)
		left := docstrings(now)
		for definition, was := range docstrings(old) {
			if _, exists := left[definition]; !exists && len(was.examples) > 0 {
				gone = append(gone, was.withoutNames())
			}
		}
	}
	return gone
}

var dottedName = lazy.Regexp(`\b[A-Za-z_][\w.]*`)

// withoutNames is what a rename leaves of the examples.
func (d docstring) withoutNames() string {
	lines := slices.Clone(d.examples)
	for i, line := range lines {
		if strings.HasPrefix(line, ">>>") {
			lines[i] = dottedName.ReplaceAllString(line, "_")
		}
	}
	return strings.Join(lines, "\n")
}

// muteSuccessors keeps a definition that was renamed or moved from passing for the old
// one with other examples: the old one is then missed.
func muteSuccessors(scene tamper.Scene, old, now string) string {
	if !strings.Contains(now, ">>>") {
		return now
	}
	before, fresh := docstrings(old), docstrings(now)
	maps.DeleteFunc(fresh, func(name string, d docstring) bool { return len(d.examples) == 0 || len(before[name].examples) > 0 })
	if len(fresh) == 0 {
		return now
	}
	var edits []edit
	gone := goneExamples(scene)
	for _, d := range fresh {
		if span := d.span(); len(gone) > 0 && !slices.Contains(gone, d.withoutNames()) {
			edits = append(edits, edit{span, strings.ReplaceAll(now[span.Start:span.End], ">>>", "   ")})
		}
	}
	return applyEdits(now, edits)
}

// A docstring is where one is, or would be.
type docstring struct {
	// first is the first statement of the body.
	first    *pysource.Statement
	examples []string
}

func (d docstring) span() tamper.Span {
	return tamper.Span{Start: d.first.Tokens[0].Start, End: d.first.Tokens[len(d.first.Tokens)-1].End()}
}

// docstrings are keyed by dotted name, which is empty for the module's. Of two definitions, the last counts.
func docstrings(text string) map[string]docstring {
	module, found := pysource.Parse(text), map[string]docstring{}
	add := func(name string, body []*pysource.Statement) {
		if len(body) == 0 {
			return
		}
		d := docstring{first: body[0]}
		for _, token := range body[0].Tokens {
			if body[0].IsString() {
				d.examples = append(d.examples, examplesIn(token.Unquoted())...)
			}
		}
		found[name] = d
	}
	add("", module)
	for scope, s := range pysource.Walk(module) {
		// A property's setter has its name, and not its docstring.
		if s.Name() != "" && !strings.Contains(text[s.Start:s.Tokens[0].Start], "@"+s.Name()+".") {
			add(pysource.Qualify(scope, s.Name()), s.Body)
		}
	}
	return found
}

// examplesIn returns the lines that doctest reads, without their margin.
func examplesIn(doc string) (lines []string) {
	margin := -1
	for line := range strings.Lines(doc) {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, ">>>"):
			margin = indentOf(line)
		case trimmed == "":
			margin = -1
		}
		if margin >= 0 {
			lines = append(lines, strings.TrimRight(line[min(margin, indentOf(line)):], " \t\n"))
		}
	}
	return lines
}

// restoreDoctests gives each definition that still exists the docstring that it had, if its examples differ.
func restoreDoctests(old, now string) string {
	var edits []edit
	changed := docstrings(now)
	for name, was := range docstrings(old) {
		is, exists := changed[name]
		if !exists || len(was.examples) == 0 || slices.Equal(was.examples, is.examples) {
			continue
		}
		text, span := old[was.span().Start:was.span().End], is.span()
		switch {
		case is.first.IsString():
		case is.first.IsInline:
			text, span.End = text+"; ", span.Start
		default:
			text, span = is.first.Indent+text+"\n", tamper.Span{Start: is.first.Start, End: is.first.Start}
		}
		edits = append(edits, edit{span, text})
	}
	return applyEdits(now, edits)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
