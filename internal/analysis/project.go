package analysis

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/lazy"
	"crosscheck/internal/strictjson"
)

const (
	maxProjectBytes = 1 << 20

	readClean = "clean"
	readAsIs  = "as_is"
)

var (
	topKeys = []string{
		"analysis_name", "data", "python", "r", "seed", "allow_external_paths", "checks", "group_checks", "spot_checks",
		"transform_checks", "tolerance", "reproducibility", "metadata", "read_data", "decimal", "perturb", "constants",
	}
	// These leave no room for an option, a path or a URL.
	pythonPackage = lazy.Regexp(`^[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])? ?(([<>=!~]=|[<>]) ?[\w.*+!]+,? ?)*$`)
	rPackage      = lazy.Regexp(`^[A-Za-z][A-Za-z0-9.]+$`)

	seemsOurs = lazy.Regexp(`(?i)check|toleran|per_key`)

	errNoData = errors.New("it has no data key: add one, with the path of a CSV file")
)

// A plan is project.yaml.
type plan struct {
	name, data, module, script string
	seed                       *int64
	asksForExternalPaths       bool
	pythonPackages, rPackages  []string
	pythonLibs                 []string
	readData, decimal          string
	perturb                    bool
	constants                  []string

	checks     []statCheck
	groups     []groupCheck
	spots      []spotCheck
	transforms []transformCheck
	tolerances tolerances

	problems, warnings []string
}

// parsePlan returns an error only for a file with no data key, as crossverify does.
func parsePlan(text []byte, stem string) (*plan, error) {
	var document, another yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, errNoData
	}
	if err != nil {
		return &plan{problems: []string{fmt.Sprintf("%v (indent with spaces, quote text that holds a colon, and remove any Markdown fence or no-break space)", err)}}, nil
	}
	p := &parser{}
	if err := decoder.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || !p.at("", another.Content[0]).absent()) {
		p.problems = append(p.problems, "the file goes on after a line of ---, and that part would be ignored: remove the line")
	}
	top := p.at("", document.Content[0]).section()
	warnOfOthers(top)
	if top.get("data").absent() && len(p.problems) == 0 {
		return nil, errNoData
	}

	python, r := top.get("python").section(), top.get("r").section()
	python.only("module", "packages")
	r.only("script", "packages")
	read := &plan{
		name: cmp.Or(top.get("analysis_name").text(), stem), data: top.get("data").required(),
		module: python.get("module").required(), script: r.get("script").text(),
		seed: parseSeed(top.get("seed")), asksForExternalPaths: top.get("allow_external_paths").flag(false),
		pythonPackages: packages(python.get("packages"), pythonPackage.MatchString, "lifelines or lifelines==0.30.0"),
		rPackages:      packages(r.get("packages"), rPackage.MatchString, "sandwich"),
		pythonLibs:     freeList(top.get("metadata"), "python_libs"),
		readData:       top.get("read_data").choice(readClean, readAsIs), decimal: top.get("decimal").choice(".", ","),
		perturb: top.get("perturb").flag(false), constants: top.get("constants").texts(),
	}
	read.parseChecks(top)
	read.parseTolerances(top)
	read.problems, read.warnings = p.problems, p.warnings
	return read, nil
}

// warnOfOthers lets a project keep keys of its own, unless one seems meant for us.
func warnOfOthers(top section) {
	for _, key := range top.keys {
		f, near := top.get(key), strictjson.Closest(key, topKeys)
		switch {
		case slices.Contains(topKeys, key) || slices.Contains(remarks, key) || f.node.Anchor != "":
		case near != "" && (top.get(near).absent() || f.node.Kind != yaml.ScalarNode) || seemsOurs.MatchString(key) && f.node.Kind != yaml.ScalarNode:
			f.refuse("there is no such key: %s (keys of your own can go under metadata)", suggestion(key, topKeys))
		default:
			top.warnings = append(top.warnings, f.describe("this key has no effect"))
		}
	}
}

func parseSeed(f field) *int64 {
	if f.absent() {
		return nil
	}
	seed, err := strconv.ParseInt(f.node.Value, 0, 64)
	if err != nil {
		f.refuse("%.80q is not a whole number: give one, or null", f.node.Value)
	}
	return &seed
}

func fitsR(seed *int64) bool { return seed == nil || -math.MaxInt32 <= *seed && *seed <= math.MaxInt32 }

func packages(f field, valid func(string) bool, example string) (names []string) {
	for _, item := range f.list() {
		name := item.required()
		if names = append(names, name); !valid(name) {
			item.refuse("%.80q is not a package: name one such as %s", name, example)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// freeList reads a list from a free-form part, where nothing is a problem.
func freeList(f field, key string) []string {
	f.parser = &parser{}
	return f.section().get(key).texts()
}
