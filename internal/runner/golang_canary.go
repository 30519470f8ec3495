package runner

import (
	_ "embed" // for the template
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

//go:embed golang_canary.tmpl
var goCanaryText string

var (
	goCanaryTemplate = template.Must(template.New("").Parse(goCanaryText))
	goCopyPath       = lazy.Regexp(`[^\s"]*/tools/go-copy-(\d+)\.go`)
)

const (
	goOverlayTool = "go-overlay.json"
	goOverlayFlag = "-overlay=" + toolsDir + "/" + goOverlayTool
	// maxGoOverlayBytes bounds the copies of test files that one job is sent.
	maxGoOverlayBytes = 64 << 20
)

// A canary is named after a real test, with one word from each of these lists.
var goNameParts = [][]string{
	strings.Fields("With Without After Before Given Under Despite Using Keeps Rejects Accepts Handles Ignores Reports Allows Skips"),
	strings.Fields("Empty Nested Repeated Missing Large Partial Default Shared Stale Mixed Trailing Unknown Sorted Custom Short Zero"),
	strings.Fields("Input Values Options Fields Entries Prefix Names Keys Limits State Items Arguments Config Order Range Result"),
}

// A goPlanting is a canary for each package clause whose tests a command runs.
// Each lies in a copy of a real test file, which only the compiler sees.
type goPlanting struct {
	sources goSources
	filter  goFilter
	random  *rand.Rand
	changed []string
	// ending is shared by the canaries' names, and by no other test's.
	ending, subtest string
	// names are by the file that holds the canary, and copies lists those files in the order of their tools.
	names  map[string]string
	copies []string
	tools  map[string]string
	// unfiltered is false if the command's -run would leave a canary out.
	unfiltered bool
}

// plantGo returns nil, and why, for a command that a canary could disturb.
func plantGo(canary *Canary, args goTestArgs, sources goSources, dir string) (*goPlanting, string) {
	run, runErr := parseGoPattern(args.flags["run"])
	skip, skipErr := parseGoPattern(args.flags["skip"])
	_, seedErr := strconv.ParseInt(args.flags["shuffle"], 10, 64)
	switch {
	case runErr != nil || skipErr != nil || args.flags["count"] == "0":
		return nil, "the command selects no test"
	case args.flags["overlay"] != "":
		return nil, "the command has an -overlay of its own"
	case seedErr == nil:
		return nil, "one more test would change the order that -shuffle's seed gives"
	}
	p := &goPlanting{
		sources: sources, filter: goFilter{run, skip}, random: canary.Rand(), changed: canary.Changed,
		names: map[string]string{}, tools: map[string]string{}, unfiltered: true,
	}
	groups := map[string][]*goFile{}
	var taken []string
	for _, name := range goTestFilesFor(sources.tree, dir, args.packages) {
		file := sources.file(name)
		key := path.Dir(name) + " " + file.pkg
		groups[key], taken = append(groups[key], file), append(taken, file.tests...)
	}
	for all := strings.Join(taken, " "); strings.Contains(all, p.ending); {
		for _, words := range goNameParts {
			p.ending += oneOf(p.random, words)
		}
	}
	p.subtest = strings.ToLower(oneOf(p.random, goNameParts[1]))
	p.plantAll(groups)
	return p, ""
}

func oneOf[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// goTestFilesFor lists the test files that the packages on a command line can have.
func goTestFilesFor(tree *project.Tree, dir string, packages []string) (files []string) {
	if packages == nil {
		packages = []string{"."}
	}
	for _, pattern := range packages {
		fixed, _, wild := strings.Cut(pattern, "...")
		top := project.Locate(dir, fixed)
		switch {
		case isGoTestFile(pattern):
			files = append(files, top)
			continue
		case path.Ext(pattern) == ".go":
			continue
		case !strings.HasPrefix(fixed, ".") && !strings.HasPrefix(fixed, workDir): // an import path
			top, wild = ".", true
		case wild && !strings.HasSuffix(fixed, "/"):
			top = path.Dir(top)
		}
		for _, name := range tree.Under(top) {
			if base := path.Base(name); isGoTestFile(name) && base[0] != '_' && base[0] != '.' && (wild || path.Dir(name) == top) {
				files = append(files, name)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (p *goPlanting) plantAll(groups map[string][]*goFile) {
	replace, room := map[string]string{}, maxGoOverlayBytes
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		for _, host := range p.hosts(groups[key]) {
			data, _ := p.sources.tree.Read(host.name)
			if len(data) > room {
				continue
			}
			room -= len(data)
			tool, name := goCopyTool(len(p.copies)), oneOf(p.random, p.namesIn(host))
			p.tools[tool] = p.withCanary(string(data), host, name, p.assertionsFor(host, groups[key]))
			p.names[host.name], p.copies = name, append(p.copies, host.name)
			p.unfiltered = p.unfiltered && p.filter.asksFor(name+"/"+p.subtest)
			replace[path.Join(workDir, host.name)] = path.Join(toolsDir, tool)
		}
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace})
	p.tools[goOverlayTool] = string(overlay)
}

func goCopyTool(index int) string { return fmt.Sprintf("go-copy-%d.go", index) }

// hosts picks one file that is in every build or, if there is none, all that may be in this one.
func (p *goPlanting) hosts(group []*goFile) []*goFile {
	able := slices.DeleteFunc(slices.Clone(group), func(f *goFile) bool { return p.namesIn(f) == nil })
	if certain := slices.DeleteFunc(slices.Clone(able), func(f *goFile) bool { return f.conditional }); len(certain) > 0 {
		return []*goFile{oneOf(p.random, certain)}
	}
	return able
}

// namesIn lists what a canary in the file could be called.
func (p *goPlanting) namesIn(file *goFile) (names []string) {
	for _, test := range file.tests {
		name := test + p.ending
		if !strings.HasPrefix(test, "Test") {
			name = "Test" + name
		}
		if p.filter.runs(test) && !p.filter.skips(name) && !p.filter.skips(name+"/"+p.subtest) {
			names = append(names, name)
		}
	}
	return names
}

// assertionsFor leaves out a library that is the project itself, whose coverage the calls would raise.
func (p *goPlanting) assertionsFor(host *goFile, group []*goFile) (keys []string) {
	for _, file := range group {
		if file == host || !file.conditional {
			keys = append(keys, file.assertions...)
		}
	}
	own := p.sources.modulePath(path.Dir(host.name))
	keys = slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, own+"/") })
	slices.Sort(keys)
	return slices.Compact(keys)
}

// withCanary adds to existing lines only, so that messages keep their line numbers.
func (p *goPlanting) withCanary(text string, host *goFile, name string, assertions []string) string {
	imports := `; import ($reflect "reflect"; $sync "sync"; $testing "testing"; $unsafe "unsafe"`
	var mistakes []string
	for i, key := range assertions {
		dot := strings.LastIndexByte(key, '.')
		imports += fmt.Sprintf("; $lib%d %q", i, key[:dot])
		mistakes = append(mistakes, strings.ReplaceAll(goAssertions[key], "@", fmt.Sprintf("$lib%d%s", i, key[dot:])))
	}
	var function strings.Builder
	_ = goCanaryTemplate.Execute(&function, map[string]any{"Name": name, "Subtest": p.subtest, "Mistakes": mistakes}) // a test runs it
	spell := strings.NewReplacer("$", "_"+p.ending+"_", "\n", " ", "\t", "").Replace
	at := oneOf(p.random, host.afterFuncs)
	return text[:host.afterPackage] + spell(imports+")") + text[host.afterPackage:at] + ";" + spell(function.String()) + text[at:]
}

func (p *goPlanting) isIn(files []string) bool {
	return p != nil && slices.ContainsFunc(files, func(name string) bool { return p.names[name] != "" })
}

// owns reports whether a test is a canary, or a canary's subtest.
func (p *goPlanting) owns(test string) bool {
	root, _, _ := strings.Cut(test, "/")
	return p != nil && strings.HasSuffix(root, p.ending)
}

// unmask gives the copies in a compiler's message the paths of their originals.
func (p *goPlanting) unmask(text, dir string) string {
	if p == nil {
		return text
	}
	return goCopyPath.ReplaceAllStringFunc(text, func(found string) string {
		index, _ := strconv.Atoi(goCopyPath.FindStringSubmatch(found)[1])
		if index >= len(p.copies) {
			return found
		}
		return goShortPath(dir, p.copies[index])
	})
}
