package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/shell"
	"crosscheck/internal/strictjson"
)

const (
	// FileName is where a project states what detection cannot.
	FileName = ".crosscheck/project.json"
	// MaxFileBytes bounds that file.
	MaxFileBytes = 1 << 20

	fileVersion = 1
	maxSuites   = 200
	maxServices = 8
	maxReruns   = 5
)

var managers = []string{"pip", "uv", "poetry", "npm", "pnpm", "yarn"}

// A File is project.json. Once parsed, its paths start at the top of the tree.
// The zero value states nothing.
type File struct {
	Version int `json:"version" jsonschema:"The file's format, which is 1. It may be left out."`
	Settings
	PackageManagers []string    `json:"package_managers" jsonschema:"Settles a choice among pip, uv, poetry, npm, pnpm and yarn."`
	Suites          []FileSuite `json:"suites" jsonschema:"The suites to run, in place of the detected ones. Each takes its environment from the module that it lies in."`
	Include         []string    `json:"include" jsonschema:"Files, folders or globs that git ignores and the tests need. They come from the disk, for the trusted commit's run too, and never count as changed."`

	TestFiles   []string `json:"test_files" jsonschema:"Files, folders or globs that the [tamper checks](tamper.md#the-trusted-commits-tests) should take for tests."`
	SourceFiles []string `json:"source_files" jsonschema:"Those that they should take for source. This wins over test_files."`

	MustPass               []string `json:"must_pass" jsonschema:"[Tests that have to pass](results.md#must_pass), besides the caller's."`
	IgnoreExistingFailures bool     `json:"ignore_existing_failures" jsonschema:"[Let tests go on failing](results.md#ignore_existing_failures) if they fail on the trusted commit, unless the caller says otherwise. By default false."`
	Reruns                 *int     `json:"reruns" jsonschema:"The most [reruns](results.md#flaky-tests) of a suite, 0 to 5. By default 1."`
	Flaky                  string   `json:"flaky" jsonschema:"With pass, a suite passes if a rerun does. By default fail."`

	// Path is where it was read, and is empty if there is none.
	Path string `json:"-"`
}

// Settings are for every suite, or for one, which then wins key by key.
type Settings struct {
	Image      string             `json:"image" jsonschema:"The image to install on."`
	Dockerfile string             `json:"dockerfile" jsonschema:"Builds that image instead. It can read set-up's inputs."`
	SetUp      *SetUp             `json:"setup" jsonschema:"How dependencies are installed. A suite's replaces the top one whole."`
	Prepare    []string           `json:"prepare" jsonschema:"Shell commands that run offline in each job before cmd, such as a code generator. One that fails or calls exit makes the verdict fail."`
	Env        map[string]string  `json:"env" jsonschema:"Variables for the tests, taken literally. A suite's are merged with the top ones."`
	Services   map[string]Service `json:"services" jsonschema:"[Servers](projects.md#services), such as a database, to start beside each job."`
	Limits
}

// Limits are nil for the default.
type Limits struct {
	TimeoutS *float64 `json:"timeout_s" jsonschema:"The time limit of each run, unless the caller gives one. The operator's ceiling applies."`
	MemoryMB *int     `json:"memory_mb" jsonschema:"The memory limit of each run, likewise."`
}

// SetUp holds shell commands. Install replaces the detected ones.
type SetUp struct {
	Before  []string `json:"before" jsonschema:"Shell commands to run first, such as apt-get update && apt-get install -y libpq-dev."`
	Install []string `json:"install" jsonschema:"Shell commands in place of the detected ones. An empty list installs nothing."`
	After   []string `json:"after" jsonschema:"Shell commands to run last."`
	Inputs  []string `json:"inputs" jsonschema:"Files, folders or globs that set-up can read besides the manifests."`
}

// A FileSuite is a suite as project.json lists it.
type FileSuite struct {
	Name   string   `json:"name" jsonschema:"What results call the suite. By default, its folder."`
	Dir    string   `json:"dir" jsonschema:"Its folder, where cmd starts. By default, the project's."`
	Cmd    []string `json:"cmd" jsonschema:"The test command, as a list of arguments. By default it is detected."`
	Report oneOrAll `json:"report" jsonschema:"The JUnit XML that cmd writes, from dir: a file, a folder or a pattern with *."`
	Uses   []string `json:"uses" jsonschema:"Other folders or files whose change calls for this suite."`
	Settings
}

// A Service runs beside each job.
type Service struct {
	Image    string            `json:"image" jsonschema:"Required. The same [rules](sandbox.md#images) apply as to any other image."`
	Cmd      []string          `json:"cmd" jsonschema:"Replaces the image's entrypoint and command."`
	Env      map[string]string `json:"env" jsonschema:"Its variables."`
	Port     int               `json:"port" jsonschema:"It is ready once it listens here, which may take two minutes. By default, the image's lowest port."`
	Ready    string            `json:"ready" jsonschema:"A shell command in its container that has to succeed too. By default pg_isready, if the image has it."`
	Writable []string          `json:"writable" jsonschema:"Folders that it needs to write besides its image's volumes. They start empty."`
	MemoryMB int               `json:"memory_mb" jsonschema:"Its memory limit, by default 1024. Its data counts, and may take half."`
}

type oneOrAll []string

func (o *oneOrAll) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*o = oneOrAll{one}
	} else if json.Unmarshal(data, (*[]string)(o)) != nil {
		return errors.New("expected a path, or an array of them")
	}
	return nil
}

// FindFile returns the path of the nearest project.json at or above dir, or "".
func FindFile(tree *Tree, dir string) string {
	if folder, found := tree.Nearest(dir, FileName); found {
		return path.Join(folder, FileName)
	}
	return ""
}

// ParseFile reads the project.json at name.
func ParseFile(name string, data []byte) (File, error) {
	f := File{Version: fileVersion, Path: name}
	if err := f.parse(data); err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Folder holds .crosscheck.
func (f File) Folder() string { return path.Dir(path.Dir(f.Path)) }

func (f *File) parse(data []byte) error {
	if len(data) > MaxFileBytes {
		return errors.New("it is over 1 MiB: shorten it")
	}
	text, err := decodeText(data)
	if err != nil || strings.TrimSpace(text) == "" {
		return err
	}
	// Before the strict decoder, which would blame a newer file's new keys.
	var head struct{ Version float64 }
	if json.Unmarshal([]byte(text), &head) == nil && head.Version > fileVersion {
		return fmt.Errorf("version: %v is newer than this program reads; upgrade crosscheck", head.Version)
	}
	if err := strictjson.DecodeCommented([]byte(text), f); err != nil {
		return err
	}
	switch f.Flaky = strings.ToLower(f.Flaky); {
	case f.Version != fileVersion:
		return fmt.Errorf("version: use %d, or remove the key", fileVersion)
	case !slices.Contains([]string{"", "fail", "pass"}, f.Flaky):
		return fmt.Errorf("flaky: %q is unknown; use fail or pass", f.Flaky)
	case f.Reruns != nil && (*f.Reruns < 0 || *f.Reruns > maxReruns):
		return fmt.Errorf("reruns: %d is out of range; use 0 to %d", *f.Reruns, maxReruns)
	case f.Suites != nil && len(f.Suites) == 0 || len(f.Suites) > maxSuites:
		return fmt.Errorf("suites: list 1 to %d, or remove the key to have them detected", maxSuites)
	}
	for i, manager := range f.PackageManagers {
		if f.PackageManagers[i] = strings.ToLower(manager); !slices.Contains(managers, f.PackageManagers[i]) {
			return fmt.Errorf("package_managers: %q is unknown; use any of %s", manager, strings.Join(managers, ", "))
		}
	}
	if err := cmp.Or(f.resolve(f.Folder()), placeAll("include", f.Folder(), f.Include),
		placeAll("test_files", f.Folder(), f.TestFiles), placeAll("source_files", f.Folder(), f.SourceFiles)); err != nil {
		return err
	}
	for i := range f.Suites {
		if err := f.Suites[i].resolve(f.Folder()); err != nil {
			return fmt.Errorf("suites[%d].%w", i, err)
		}
	}
	return nil
}

func (s *FileSuite) resolve(folder string) error {
	if s.Cmd != nil && (len(s.Cmd) == 0 || strings.TrimSpace(s.Cmd[0]) == "") {
		return errors.New(`cmd: it is empty; give a list such as ["make", "test"], or remove the key to have it detected`)
	}
	if err := place("dir", folder, &s.Dir); err != nil {
		return err
	}
	if slices.Contains(s.Report, "") {
		return errors.New("report: the path is empty; name the JUnit file that cmd writes, or remove the key")
	}
	return cmp.Or(placeAll("report", s.Dir, slices.Clone(s.Report)), placeAll("uses", folder, s.Uses), s.Settings.resolve(folder))
}

func (s *Settings) resolve(folder string) error {
	if s.Image != "" && s.Dockerfile != "" {
		return errors.New("image: a dockerfile is given too; keep one")
	}
	if len(s.Services) > maxServices {
		return fmt.Errorf("services: there are over %d; list fewer", maxServices)
	}
	errs := []error{checkVariables("env", s.Env)}
	if s.Dockerfile != "" {
		errs = append(errs, place("dockerfile", folder, &s.Dockerfile))
	}
	if s.SetUp != nil {
		errs = append(errs, placeAll("setup.inputs", folder, s.SetUp.Inputs))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		switch service := s.Services[name]; {
		case service.Image == "":
			return fmt.Errorf("services.%s.image: it is required; name one such as postgres:17", name)
		case service.Port < 0 || service.Port > 65535:
			return fmt.Errorf("services.%s.port: %d is out of range; use 1 to 65535", name, service.Port)
		default:
			errs = append(errs, checkVariables("services."+name+".env", service.Env))
		}
	}
	return cmp.Or(errs...)
}

func checkVariables(key string, env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !shell.IsVariable(name) {
			return fmt.Errorf("%s: %q cannot name a variable; use letters, digits and _", key, name)
		}
	}
	return nil
}

// place makes a path or pattern that starts at folder start at the top.
func place(key, folder string, name *string) error {
	placed := path.Join(folder, strings.ReplaceAll(*name, `\`, "/"))
	if path.IsAbs(*name) || placed == ".." || strings.HasPrefix(placed, "../") {
		return fmt.Errorf("%s: %q is outside the project; give a path inside it", key, *name)
	}
	*name = placed
	return nil
}

func placeAll(key, folder string, names []string) error {
	for i := range names {
		if !doublestar.ValidatePattern(names[i]) {
			return fmt.Errorf("%s: %q is not a valid pattern; close its bracket or brace", key, names[i])
		}
		if err := place(key, folder, &names[i]); err != nil {
			return err
		}
	}
	return nil
}
