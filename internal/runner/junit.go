package runner

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

// Declared reads the JUnit files that cmd writes. Each of reports is a file, a
// folder or a pattern with *, from dir. A copy that the tree held is never read.
func Declared(cmd []string, dir string, reports []string) *Session {
	session := &Session{Runner: "junit", Cmd: cmd}
	var declared []declaredReport
	var stale []string
	for _, report := range reports {
		d := newDeclaredReport(project.Locate(dir, report))
		declared, session.Reports = append(declared, d), append(session.Reports, d.patterns...)
		for _, pattern := range d.patterns {
			stale = append(stale, strings.ReplaceAll(shell.Quote(path.Join(workDir, pattern)), "*", "'*'"))
		}
	}
	session.Before = `for crosscheck_stale in ` + strings.Join(stale, " ") + `; do
	if [ -d "$crosscheck_stale" ]; then
		find "$crosscheck_stale/" -name '*.xml' ! -type d -exec rm -f {} +
	else
		rm -f "$crosscheck_stale"
	fi || exit
done`
	session.Read = func(files map[string][]byte) Report { return readDeclared(declared, dir, files) }
	return session
}

// maxAnyDepth is how many folders ** stands for.
const maxAnyDepth = 6

// A declaredReport is one of a suite's report paths, from the top of the tree.
type declaredReport struct {
	name string
	// patterns are for the shell, and matches takes their files and the XML in their folders.
	patterns []string
	matches  *regexp.Regexp
}

func newDeclaredReport(name string) declaredReport {
	d := declaredReport{name: name, patterns: []string{name}}
	if strings.HasSuffix(name, "*") { // Maven writes text files beside its reports
		d.patterns = []string{name + ".xml", name + "/*.xml"}
	}
	if strings.Contains(d.patterns[0], "**/") || strings.HasSuffix(name, "**") {
		before, after, _ := strings.Cut(strings.Replace(d.patterns[0], "**.xml", "**/*.xml", 1), "**/")
		d.patterns = nil
		for depth := range maxAnyDepth + 1 {
			d.patterns = append(d.patterns, before+strings.Repeat("*/", depth)+after)
		}
	}
	var choices []string
	for _, pattern := range d.patterns {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(path.Join(workDir, pattern), "\uFFFD"))
		choices = append(choices, strings.ReplaceAll(quoted, `\*`, `[^/]*`))
	}
	d.matches = regexp.MustCompile(`^(` + strings.Join(choices, "|") + `)(/.*\.xml)?$`)
	return d
}

func readDeclared(declared []declaredReport, dir string, files map[string][]byte) Report {
	var report Report
	found := make([]bool, len(declared))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		matches := func(d declaredReport) bool { return d.matches.MatchString(name) }
		if !slices.ContainsFunc(declared, matches) {
			continue
		}
		file := readJUnit(files[name])
		if file.companion {
			continue
		}
		for i, d := range declared {
			found[i] = found[i] || matches(d)
		}
		report.Tests, report.Errors = append(report.Tests, file.tests...), append(report.Errors, file.errors...)
		if file.problem != "" {
			report.Incomplete = cmp.Or(report.Incomplete, fmt.Sprintf("the report %s %s", strings.TrimPrefix(name, workDir+"/"), file.problem))
		}
	}
	if i := slices.Index(found, false); i >= 0 {
		report.Incomplete = cmp.Or(report.Incomplete, "the command wrote no JUnit report at "+declared[i].name)
	}
	for _, tests := range [][]Test{report.Tests, report.Errors} {
		for i := range tests {
			tests[i].File = junitTreePath(dir, tests[i].File)
		}
	}
	report.numberRepeats()
	return report
}

// junitTreePath takes a file attribute to start where the command did.
func junitTreePath(dir, file string) string {
	name := project.Locate(dir, file)
	if file == "" || path.IsAbs(file) && !strings.HasPrefix(file, workDir+"/") || !fs.ValidPath(name) {
		return ""
	}
	return name
}
