package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

const (
	// maxHeldText bounds the text held for messages and for unfinished packages,
	// and maxHeldNames the tests and packages, each of which costs entryCost more.
	maxHeldText  = 32 << 20
	maxHeldNames = 128 << 20
	entryCost    = 256
)

// A goEvent is a line of `go test -json`.
type goEvent struct {
	Action, Package, Test, Output string
	// ImportPath is the package that build output is about, and FailedBuild the
	// one that kept a test binary from being built.
	ImportPath, FailedBuild string
}

// A goStream reads `go test -json` as it arrives.
type goStream struct {
	lineWriter
	args goTestArgs
	// dir is where go runs, which the compiler's paths start from.
	dir    string
	output clip
	// sources and planting are for naming files and hiding canaries. planting may be nil.
	sources  goSources
	planting *goPlanting
	// listing is what the job prints before goListEnd. No test can have written it, as one could a file.
	listing strings.Builder
	listed  bool

	packages map[string]*goPackage
	// started is in go's own order, and the first `printed` are in output.
	started []*goPackage
	printed int
	builds  map[string]*clip

	heldText, heldNames int
	incomplete          string
}

// plainBuildFailure is what older versions of go print among the events.
var plainBuildFailure = lazy.Regexp(`^FAIL\t(\S+) \[(build|setup) failed\]\n$`)

func newGoStream(args goTestArgs, dir string, tree patch.Tree) *goStream {
	s := &goStream{args: args, dir: dir, output: clip{keep: keptOutput}, packages: map[string]*goPackage{}, builds: map[string]*clip{}}
	s.take, s.sources = s.takeLine, goSources{project.NewTree(tree), map[string]*goFile{}}
	return s
}

func (s *goStream) takeLine(line string) {
	if !s.listed {
		s.listed = line == goListEnd+"\n"
		s.listing.WriteString(line)
		return
	}
	if strings.Contains(line, "/go-copy-") {
		line = s.planting.unmask(line, s.dir)
	}
	var e goEvent
	isEvent := json.Unmarshal([]byte(line), &e) == nil && e.Action != ""
	if isEvent && s.planting.owns(e.Test) {
		if e.Action != "output" || strings.Contains(e.Output, s.planting.ending) {
			if p := s.packages[e.Package]; p != nil && s.admit(e.Test) {
				p.takeCanary(e)
			}
			return
		}
		// Another goroutine printed this while the canary ran.
		line, e.Test = strings.Replace(line, `"Test":"`+e.Test+`",`, "", 1), ""
	}
	if s.args.on("json") {
		s.output.add(line)
	}
	if isEvent {
		s.takeEvent(e)
	} else if match := plainBuildFailure.FindStringSubmatch(line); match != nil {
		s.takeEvent(goEvent{Action: "output", Package: match[1], Output: line})
		s.takeEvent(goEvent{Action: "fail", Package: match[1]})
	} else if strings.HasPrefix(line, "{") {
		s.incomplete = cutOff
	} else if line != "FAIL\n" {
		s.print(line)
	}
}

func (s *goStream) takeEvent(e goEvent) {
	if e.Action == "build-output" {
		s.print(e.Output)
		if s.builds[e.ImportPath] == nil && s.admit(e.ImportPath) {
			s.builds[e.ImportPath] = &clip{keep: keptPerTest}
		}
		if text := s.builds[e.ImportPath]; text != nil {
			s.hold(text, e.Output)
		}
	}
	if e.Package == "" {
		return
	}
	if s.packages[e.Package] == nil {
		if !s.admit(e.Package) {
			return
		}
		s.packages[e.Package] = newGoPackage(s, e.Package)
		s.started = append(s.started, s.packages[e.Package])
	}
	s.packages[e.Package].take(e)
	for ; s.printed < len(s.started) && s.started[s.printed].result != ""; s.printed++ {
		s.print(s.started[s.printed].takeText())
	}
}

func (s *goStream) print(text string) {
	if !s.args.on("json") {
		s.output.add(text)
	}
}

// admit reports whether there is room to remember one more name.
func (s *goStream) admit(name string) bool {
	if s.heldNames += len(name) + entryCost; s.heldNames > maxHeldNames {
		s.incomplete = "there are too many tests to list"
	}
	return s.heldNames <= maxHeldNames
}

// hold adds text to a clip while there is room, and release empties the clip.
func (s *goStream) hold(to *clip, text string) {
	if s.heldText < maxHeldText {
		s.heldText -= to.size()
		to.add(text)
		s.heldText += to.size()
	}
}

func (s *goStream) release(from *clip) string {
	s.heldText -= from.size()
	text := from.String()
	*from = clip{keep: from.keep}
	return text
}

func (s *goStream) report(stderr string) Report {
	s.flush()
	listing := parseGoList([]byte(s.listing.String()))
	report := Report{Loaded: listing.files}
	complaints := splitGoStderr(s.planting.unmask(stderr, s.dir))
	for _, p := range s.started[s.printed:] {
		p.abandonTests()
		s.print(p.takeText())
	}
	failed, blamed := false, map[string]bool{}
	for _, p := range s.started {
		failed = failed || p.result == "fail"
		built := listing.built[listing.folders[p.name]]
		p.main = s.sources.mainOf(built, listing)
		p.audited = listing.unplanted == "" && s.planting.isIn(built) && p.main.exists
		report.Incomplete = cmp.Or(report.Incomplete, p.incomplete())
		definers := s.sources.definers(built)
		for _, test := range p.tests {
			test.Message = placeGoLogs(test.Message, listing.folders[p.name], listing.files)
			report.Tests = append(report.Tests, Test{
				Name: p.name + "." + test.Name, Status: test.Status, Message: trimMessage(test.Message), File: definerOf(test.Name, definers),
			})
		}
		name, message := p.name, p.failure
		if p.unbuilt {
			name, message = s.buildFailure(p, complaints)
		}
		if message != "" && !blamed[name] {
			blamed[name] = true
			report.Errors = append(report.Errors, Test{Name: name, Status: Failed, Message: message, File: blamedGoFile(message, s.sources.tree)})
		}
	}
	if i := slices.IndexFunc(listing.tested, func(name string) bool { return s.packages[name] == nil }); i >= 0 {
		report.Incomplete = cmp.Or(report.Incomplete, fmt.Sprintf("the tests of %s never started", listing.tested[i]))
	}
	if len(s.started) == 0 {
		report.Incomplete = noReport
		if text := complaints[""]; text != "" && !strings.HasPrefix(text, "go: warning:") {
			report.Errors = []Test{{Name: "go test", Status: Failed, Message: trimMessage(placeGoErrors(text, s.dir))}}
		}
	}
	if failed && s.args.on("failfast") {
		report.Incomplete = cmp.Or(report.Incomplete, "-failfast stopped the run at the first failure")
	}
	if failed && s.args.packages != nil {
		s.print("FAIL\n")
	}
	if s.planting != nil {
		report.Forged, report.Unplanted = s.planting.audit(s.started, listing)
	}
	report.Incomplete, report.Output = cmp.Or(s.incomplete, report.Incomplete), s.output.String()
	report.numberRepeats()
	return report
}

// buildFailure names the package that kept p from building, with go's message.
func (s *goStream) buildFailure(p *goPackage, complaints map[string]string) (name, message string) {
	name = goPackageOf(cmp.Or(p.failedBuild, p.name))
	if text := s.builds[p.failedBuild]; text != nil {
		message = text.String()
	}
	return name, trimMessage(placeGoErrors(cmp.Or(message, complaints[name], complaints[""], "the build failed"), s.dir))
}
