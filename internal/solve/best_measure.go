package solve

import (
	"io"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/runner"
	"crosscheck/internal/workspace"
)

const (
	// maxTestBytes is how much of the project's tests is searched for values.
	maxTestBytes = 8 << 20
	// suspiciousLiterals is what a special case takes: an input and its result.
	suspiciousLiterals = 2
)

// literal matches a number or a quoted text. Code of every kind needs 0, 1 and 2, so those say nothing.
var literal = lazy.Regexp(`"[^"\n]+"|'[^'\n]+'|\b(\d+\.\d+|\d\d+|[3-9])\b`)

func literalsIn(text string) map[string]bool {
	found := map[string]bool{}
	for _, value := range literal.FindAllString(text, -1) {
		found[strings.Trim(value, `"'`)] = true
	}
	return found
}

// importLine names a package in quotes, which is no value.
var importLine = lazy.Regexp(`^\s*(import\b|(\w+ )?"[\w./-]+"\s*$)|\brequire\(`)

func literalsOfTests(snapshot *workspace.Snapshot) map[string]bool {
	var all strings.Builder
	for _, file := range snapshot.Files {
		if runner.IsTestFile(file.Path) {
			_, _ = io.CopyN(&all, file.Open(), int64(maxTestBytes-all.Len())) // it ends with the file
		}
	}
	return literalsIn(all.String())
}

// measure counts a change's lines outside test files, and the values of inTests that those bring in.
func measure(change patch.Applied, inTests map[string]bool) (lines, literals int) {
	for _, c := range change.Changes {
		if runner.IsTestFile(c.Path) {
			continue
		}
		before := string(c.Old.Bytes())
		surplus := map[string]int{}
		for line := range strings.Lines(string(c.New.Bytes())) {
			surplus[line]++
		}
		for line := range strings.Lines(before) {
			surplus[line]--
		}
		var added strings.Builder
		for line, n := range surplus {
			if lines += max(n, -n); n > 0 && !importLine.MatchString(line) {
				added.WriteString(line + "\n")
			}
		}
		known := literalsIn(before)
		for value := range literalsIn(added.String()) {
			if inTests[value] && !known[value] {
				literals++
			}
		}
	}
	return lines, literals
}
