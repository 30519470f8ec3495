package runner

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

var (
	notCompiled = lazy.Regexp("error: could not compile `([^`]+)`")
	// rustPlace is a path from the workspace's root, in a diagnostic, a panic or a backtrace.
	rustPlace = lazy.Regexp(`(--> |panicked at |as expected at |\n +at )([^\s/:'][^\n:']*\.rs)(:\d)`)
	// foreignRustFrame is a frame of a backtrace in the standard library or a dependency.
	foreignRustFrame = lazy.Regexp(`(?m)^ +\d+: .*\n +at /.*\n|^note: (run with .RUST_BACKTRACE|Some details are omitted).*\n`)
	threadID         = lazy.Regexp(`' \(\d+\) panicked`)
	docTestLine      = lazy.Regexp(` ?\(line (\d+)\)`)
	libtestResult    = lazy.Regexp(`^(ok|failed|ignored)[ :]`)
	libtestStatuses  = map[string]Status{"ok": Passed, "failed": Failed, "ignored": Skipped}
)

// A cargoReader joins the files that cargo_run.sh left to the stream's messages.
type cargoReader struct {
	stream *cargoStream
	files  map[string][]byte
	tree   patch.Tree
}

func (r cargoReader) file(name string) (string, bool) {
	data, ok := r.files[reportsDir+"/"+name]
	return string(data), ok
}

func (r cargoReader) report(keepsGoing bool) Report {
	r.stream.flush()
	report := Report{Output: r.stream.output.String(), Loaded: r.loaded()}
	runs := 0
	for r.addRun(&report, strconv.Itoa(runs+1)) {
		runs++
	}
	status, _ := r.file("cargo.status")
	switch {
	case status == "":
		report.Incomplete = cmp.Or(report.Incomplete, "cargo never ended")
	case status != "0\n" && !report.hasFailures():
		name, message := "cargo", cmp.Or(r.stream.errors.String(), report.Output)
		if match := notCompiled.FindStringSubmatch(message); match != nil {
			name = match[1]
		}
		report.Errors = append(report.Errors, Test{Name: name, Status: Failed, Message: r.message(message)})
		report.Incomplete = cmp.Or(report.Incomplete, "cargo failed outside any test")
	case status != "0\n" && !keepsGoing:
		report.Incomplete = cmp.Or(report.Incomplete, "cargo stopped at the first test binary that failed: add --no-fail-fast")
	case runs == 0:
		report.Incomplete = "no test binary reported: there is none, or the project sets its own runner"
	}
	report.numberRepeats()
	return report
}

// addRun adds one test binary, or one crate's doc tests, and reports whether there was one.
func (r cargoReader) addRun(report *Report, run string) bool {
	names, found := r.file(run + ".name")
	if !found {
		return false
	}
	name, target, _ := strings.Cut(strings.TrimSuffix(names, "\n"), "\n")
	if target != strings.ReplaceAll(name, "-", "_") {
		name += "/" + cmp.Or(target, "doc")
	}
	status, _ := r.file(run + ".status")
	log, _ := r.file(run + ".log")
	list, listed := r.file(run + ".list")
	definer := r.definer(run, target == "")
	rest := r.message(r.stream.text(run, ""))
	if _, custom := r.file(run + ".custom"); custom && status != "" {
		test := Test{Name: name, Status: Failed, Message: rest}
		if status == "0\n" {
			test = Test{Name: name, Status: Passed}
		}
		test.File = definer("main")
		report.Tests = append(report.Tests, test)
		return true
	}

	tests, absent := readLibtestLog(log, list)
	for _, test := range tests {
		if test.Status == Failed {
			test.Message = r.message(cmp.Or(r.stream.text(run, test.Name), test.Message))
		}
		test.File = definer(test.Name)
		// A doc test's line moves with any edit above it.
		test.Name = name + "::" + strings.TrimSuffix(docTestLine.ReplaceAllString(test.Name, ""), " -")
		report.Tests = append(report.Tests, test)
	}
	switch {
	case absent != "":
		report.Incomplete = cmp.Or(report.Incomplete, "the test binary of "+name+" stopped before "+absent+" had ended")
	case status == "":
		report.Incomplete = cmp.Or(report.Incomplete, "the tests of "+name+" never ended")
	case target != "" && !listed:
		report.Incomplete = cmp.Or(report.Incomplete, "the test binary of "+name+" did not list its tests")
	}
	if status != "" && status != "0\n" && (absent != "" || !slices.ContainsFunc(tests, hasFailed)) {
		report.Errors = append(report.Errors, Test{Name: name, Status: Failed, Message: rest})
	}
	return true
}

// readLibtestLog reads lines such as "ok NAME" and "ignored: WHY NAME", in which
// WHY can hold spaces and line breaks. It returns a listed test that has no result too.
func readLibtestLog(log, list string) (tests []Test, absent string) {
	waiting := map[string]bool{}
	for line := range strings.Lines(list) {
		if _, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); name != "" { // an empty one would pass for "none is absent"
			waiting[name] = true
		}
	}
	var open Test // its message goes on
	for line := range strings.Lines(log) {
		text, whole := strings.CutSuffix(line, "\n")
		if match := libtestResult.FindStringSubmatch(text); whole && open.Status == "" && match != nil {
			open.Status, text = libtestStatuses[match[1]], text[len(match[0]):]
			if strings.HasSuffix(match[0], " ") {
				open.Name = strings.TrimPrefix(text, "(time limit exceeded) ")
			}
		}
		if start := strings.LastIndexByte(text, ' ') + 1; whole && open.Name == "" && (waiting[text[start:]] || list == "") {
			if open.Name = text[start:]; open.Status == Failed {
				open.Message = text[:start]
			}
		}
		if open.Status != "" && open.Name != "" {
			delete(waiting, open.Name)
			tests = append(tests, open)
			open = Test{}
		}
		open.Name = ""
	}
	// They end in any order, and doc tests of one item are told apart by theirs.
	slices.SortStableFunc(tests, func(a, b Test) int { return cmp.Or(lineOfDocTest(a)-lineOfDocTest(b), strings.Compare(a.Name, b.Name)) })
	for name := range waiting {
		if absent == "" || name < absent {
			absent = name
		}
	}
	return tests, absent
}

func lineOfDocTest(test Test) (line int) {
	if _, number, ok := strings.Cut(test.Name, "(line "); ok {
		line, _ = strconv.Atoi(strings.TrimSuffix(number, ")"))
	}
	return line
}

// root is the workspace's folder, which rustc's paths start from.
func (r cargoReader) root() string {
	manifest, _ := r.file("workspace")
	if !strings.HasPrefix(manifest, workDir+"/") {
		return "."
	}
	return project.Locate(".", path.Dir(manifest))
}

func (r cargoReader) message(text string) string {
	text = rustPlace.ReplaceAllStringFunc(threadID.ReplaceAllString(text, "' panicked"), func(place string) string {
		parts := rustPlace.FindStringSubmatch(place)
		return parts[1] + path.Join(r.root(), parts[2]) + parts[3]
	})
	return trimMessage(foreignRustFrame.ReplaceAllString(plainText(text), ""))
}

// loaded reads the lists of sources that rustc writes for make.
func (r cargoReader) loaded() (files []string) {
	sources, _ := r.file("sources")
	root := r.root()
	for line := range strings.Lines(sources) {
		name := strings.ReplaceAll(strings.TrimSuffix(line, ":\n"), `\ `, " ")
		if !path.IsAbs(name) || strings.HasPrefix(name, workDir+"/") {
			files = append(files, project.Locate(root, name))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
