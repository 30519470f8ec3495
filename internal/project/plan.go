package project

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/shell"
)

// maxInputBytes bounds what project.json hands to set-up, which is read on every call.
const maxInputBytes = 256 << 20

// A Planner holds all that goes into a plan besides the tree.
type Planner struct {
	Detectors []Detector
	File      File
	// Dir is the folder under test.
	Dir string
	// Cmd and Image, if set, are the caller's. With Cmd there is one suite, in Dir.
	Cmd   []string
	Image string
	// BareShell keeps a Cmd in no known language out of the detected environment.
	BareShell bool
}

// Plan returns the tree's suites, those outside Dir included.
func (p Planner) Plan(tree *Tree) []Suite {
	choices := Choices{Managers: p.File.PackageManagers, Cmds: map[string][]string{}}
	for _, declared := range p.File.Suites {
		if declared.Cmd != nil {
			choices.Cmds[declared.Dir] = declared.Cmd
		}
	}
	if p.Cmd != nil {
		choices.Cmds[p.Dir] = p.Cmd
	}
	var modules, suites []Suite
	for _, detector := range p.Detectors {
		for _, module := range detector.Detect(tree, choices) {
			module.Prepare = startingIn(module.Dir, module.Prepare)
			modules = append(modules, module)
		}
	}
	for _, declared := range p.File.Suites {
		suites = append(suites, p.declare(tree, modules, declared))
	}
	if len(InScope(suites, p.Dir)) == 0 {
		suites = nil
		for _, module := range modules {
			suites = append(suites, p.apply(tree, module, p.File.Settings))
		}
	}
	if p.Cmd != nil {
		suites = []Suite{p.withCmd(tree, suites)}
	}
	for i := range suites {
		if p.Image != "" {
			suites[i].Recipe.Image, suites[i].Recipe.Dockerfile = p.Image, ""
		}
	}
	return named(suites)
}

// startingIn ties commands to their folder, since a suite's own may be another.
func startingIn(dir string, commands []string) []string {
	if len(commands) == 0 {
		return nil
	}
	return append([]string{"cd " + shell.Quote(path.Join(WorkDir, dir))}, commands...)
}

// Top returns the folder that has to be copied for the code in dir to be tested.
func Top(tree *Tree, detectors []Detector, dir string) string {
	top := dir
	if name := FindFile(tree, dir); name != "" {
		top = File{Path: name}.Folder()
	}
	for _, detector := range detectors {
		top = Common(top, detector.Top(tree, dir))
	}
	return top
}

// hostFor returns the suite whose environment a command in dir should have. If
// there is a choice, it returns a bare suite and the candidates.
func hostFor(suites []Suite, dir string, cmd []string) (host Suite, candidates []string) {
	language := Shell
	if cmd != nil {
		language = LanguageOf(cmd)
	}
	fitting := slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool {
		return language != Shell && s.Language != language && (!s.Declared || s.Language != Shell)
	})
	if fitting = innermost(fitting, dir); len(fitting) == 0 && language != Shell { // as with sh -c "cd api && go test"
		fitting = slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool { return s.Language != language || !Within(dir, s.Dir) })
	}
	if i := slices.IndexFunc(fitting, func(s Suite) bool { return s.Declared && cmd != nil && s.runs(cmd[0]) }); i >= 0 {
		return fitting[i], nil
	}
	if len(fitting) > 0 && !slices.ContainsFunc(fitting[1:], func(s Suite) bool { return s.Recipe.Hash() != fitting[0].Recipe.Hash() }) {
		return fitting[0], nil
	}
	for _, s := range fitting {
		candidates = append(candidates, s.Language+" in "+s.Dir)
	}
	return Suite{Language: language, Recipe: Recipe{Language: language}}, candidates
}

func (s Suite) runs(program string) bool {
	return s.Cmd != nil && path.Base(s.Cmd[0]) == path.Base(program)
}

func (p Planner) declare(tree *Tree, modules []Suite, declared FileSuite) Suite {
	settings := p.File.under(declared.Settings)
	suite, candidates := hostFor(modules, declared.Dir, declared.Cmd)
	if isJavaBuild(declared.Cmd) {
		suite, candidates = Suite{Language: Shell, Recipe: Recipe{Language: Shell, Env: javaHomes}}, nil
	}
	switch {
	case declared.Cmd != nil:
		suite.Cmd, suite.CmdProblem = declared.Cmd, nil
	case suite.CmdProblem == nil && (suite.Cmd == nil || suite.Dir != declared.Dir):
		suite.CmdProblem = fmt.Errorf("%s lists a suite in %q, where no one test command was detected: give it a cmd", p.File.Path, declared.Dir)
	}
	if candidates != nil && settings.Image+settings.Dockerfile+p.Image == "" {
		suite.RecipeProblem = fmt.Errorf("the suite in %q could be %s: give it an image in %s", declared.Dir, strings.Join(candidates, " or "), p.File.Path)
	}
	if len(tree.Under(declared.Dir)) == 0 {
		suite.CmdProblem = fmt.Errorf("%s lists a suite in %q, which holds no file: correct its dir", p.File.Path, declared.Dir)
	}
	uses := slices.Concat(declared.Uses, Reach(modules, suite))
	if suite.Dir != "" && suite.Dir != declared.Dir {
		uses = append(uses, suite.Dir)
	}
	suite.Name, suite.Dir, suite.Reports, suite.Uses = declared.Name, declared.Dir, declared.Report, uses
	suite.Declared, suite.BuildOnly = true, false
	suite.Detected = append(slices.Clone(suite.Detected), "the suite, from "+p.File.Path)
	return p.apply(tree, suite, settings)
}

func (p Planner) withCmd(tree *Tree, suites []Suite) Suite {
	if p.BareShell && p.File.Path == "" && LanguageOf(p.Cmd) == Shell {
		suites = nil
	}
	suite, candidates := hostFor(suites, p.Dir, p.Cmd)
	if suite.Dir == "" {
		suite.Dir = p.Dir
		suite = p.apply(tree, suite, p.File.Settings)
	}
	if candidates != nil {
		suite.Detected = append(suite.Detected, "no one environment fits the command, since it could be "+strings.Join(candidates, " or "))
	}
	if !suite.runs(p.Cmd[0]) || suite.Dir != p.Dir {
		suite.Reports = nil
	}
	suite.Name, suite.Dir, suite.Cmd, suite.CmdProblem, suite.BuildOnly = "", p.Dir, p.Cmd, nil, false
	return suite
}

// under lays one suite's settings over the file's.
func (s Settings) under(own Settings) Settings {
	if own.Image+own.Dockerfile == "" {
		own.Image, own.Dockerfile = s.Image, s.Dockerfile
	}
	if own.Prepare == nil {
		own.Prepare = s.Prepare
	}
	if own.Services == nil {
		own.Services = s.Services
	}
	own.SetUp, own.Env = cmp.Or(own.SetUp, s.SetUp), merged(s.Env, own.Env)
	own.TimeoutS, own.MemoryMB = cmp.Or(own.TimeoutS, s.TimeoutS), cmp.Or(own.MemoryMB, s.MemoryMB)
	return own
}

func merged[V any](base, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

func (p Planner) apply(tree *Tree, suite Suite, settings Settings) Suite {
	suite.Env, suite.OwnPrepare = merged(suite.Env, settings.Env), startingIn(suite.Dir, settings.Prepare)
	suite.Services, suite.Limits = settings.Services, settings.Limits
	r := &suite.Recipe
	if settings.Image+settings.Dockerfile != "" {
		r.Image, r.Dockerfile, r.Version = settings.Image, settings.Dockerfile, ""
		suite.Detected = append(slices.Clone(suite.Detected), "the image, from "+p.File.Path)
	}
	var inputs []string
	if r.Dockerfile != "" && p.Image == "" {
		inputs = append(inputs, r.Dockerfile)
	}
	if setUp := settings.SetUp; setUp != nil {
		setUp = &SetUp{Before: failingWhole(setUp.Before), Install: failingWhole(setUp.Install), After: failingWhole(setUp.After), Inputs: setUp.Inputs}
		if setUp.Install != nil {
			r.Install, suite.RecipeProblem = setUp.Install, nil
		}
		// Install is what gives set-up its network.
		r.Before, r.Install = slices.Concat(setUp.Before, r.Before), slices.Concat(r.Install, setUp.After)
		if len(setUp.Before) > 0 {
			r.Install = append(r.Install, ":")
		}
		r.Dir, inputs = cmp.Or(r.Dir, suite.Dir), append(inputs, setUp.Inputs...)
		suite.Detected = append(slices.Clone(suite.Detected), "set-up, from "+p.File.Path)
	}
	if len(inputs) > 0 {
		files, err := readInputs(tree, inputs)
		r.Files, suite.Uses = merged(r.Files, files), slices.Concat(suite.Uses, slices.Sorted(maps.Keys(files)))
		if err != nil {
			suite.RecipeProblem = fmt.Errorf("%s: %w", p.File.Path, err)
		}
	}
	return suite
}

// failingWhole stops set-up at a failure before "&&", which sh -e lets pass.
func failingWhole(commands []string) []string {
	commands = slices.Clone(commands)
	for i, command := range commands {
		if strings.Contains(command, "&&") {
			commands[i] += "\n[ $? = 0 ]"
		}
	}
	return commands
}

// readInputs takes each pattern as a file, a folder and a glob.
func readInputs(tree *Tree, patterns []string) (map[string]patch.File, error) {
	files, total := map[string]patch.File{}, 0
	for _, pattern := range patterns {
		found := false
		for _, name := range tree.paths {
			if !Matches([]string{pattern}, name) {
				continue
			}
			data, err := tree.Read(name)
			if err != nil {
				return files, err
			}
			if total += len(data); total > maxInputBytes {
				return files, fmt.Errorf("set-up's inputs are over %d MiB: list fewer", maxInputBytes>>20)
			}
			file, _ := tree.File(name) // for its mode
			files[name], found = patch.File{Data: data, Mode: file.Mode.Perm() | 0o644}, true
		}
		if !found {
			return files, fmt.Errorf("set-up's input %q matches no file: correct it, commit the file, or admit it if it is withheld", pattern)
		}
	}
	return files, nil
}

// named calls each suite by its folder, with as much more as tells it apart.
func named(suites []Suite) []Suite {
	inDir, taken := map[string]int{}, map[string]int{}
	for _, s := range suites {
		inDir[s.Dir]++
	}
	for i, s := range suites {
		name := cmp.Or(s.Name, s.Dir)
		if s.Name == "" && inDir[s.Dir] > 1 {
			name = strings.TrimPrefix(s.Dir+"/"+s.Language, "./")
		}
		if taken[name]++; taken[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, taken[name])
		}
		suites[i].Name = name
	}
	return suites
}
