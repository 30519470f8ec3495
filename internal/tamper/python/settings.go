package python

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
	"crosscheck/internal/pyini"
	"crosscheck/internal/tamper"
)

var (
	settingsFiles = []string{"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", ".coveragerc", ".coveragerc.toml"}
	fileOptions   = []string{"-c", "--config-file", "--rcfile", "--cov-config"}
	settingWord   = lazy.Regexp(`[^\s"',]+`)
)

// runSettings is what the command, and the trusted commit's settings, tell pytest.
type runSettings struct {
	dir string
	// words are the command's and those of addopts, with options split from their values.
	words                []string
	patterns, pythonPath []string
}

func readRunSettings(scene tamper.Scene) runSettings {
	s := runSettings{dir: scene.Suite.Dir}
	folder, options := findPytestOptions(scene.Trusted, s.dir)
	list := func(key string) []string { return settingWord.FindAllString(options[key], -1) }
	s.patterns = list("python_files")
	for _, root := range list("pythonpath") {
		s.pythonPath = append(s.pythonPath, path.Join(folder, root))
	}
	given := slices.Concat(scene.Suite.Cmd, list("addopts"), strings.Fields(scene.Suite.Env["PYTEST_ADDOPTS"]), []string{"PYTHONPATH=" + scene.Suite.Env["PYTHONPATH"]})
	for _, word := range given {
		key, value, _ := strings.Cut(word, "=")
		switch s.words = append(s.words, key); key {
		case "python_files":
			s.patterns = strings.Fields(value)
		case "PYTHONPATH":
			for root := range strings.SplitSeq(value, ":") {
				s.pythonPath = append(s.pythonPath, s.locate(root))
			}
		default:
			s.words = append(s.words, strings.Fields(value)...)
		}
	}
	return s
}

// locate returns the tree's path for one that the command gives.
func (s runSettings) locate(name string) string { return project.Locate(s.dir, name) }

// findPytestOptions looks where pytest does, and gives each value as words.
func findPytestOptions(tree *project.Tree, dir string) (string, map[string]string) {
	for folder := range project.Upward(dir) {
		for _, base := range []string{"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", pyproject, "tox.ini", "setup.cfg"} {
			text, _ := tree.Text(path.Join(folder, base)) // pytest reports an unreadable one
			if options := pytestOptions(base, text); len(options) > 0 {
				return folder, options
			}
		}
	}
	return dir, nil
}

func pytestOptions(base, text string) map[string]string {
	options := map[string]string{}
	if path.Ext(base) != ".toml" {
		for _, section := range pyini.Parse(text) {
			if section.Title == "pytest" || section.Title == "tool:pytest" {
				for _, entry := range section.Entries {
					options[entry.Key] = entry.Value
				}
			}
		}
		return options
	}
	var doc table
	_ = toml.Unmarshal([]byte(text), &doc) // likewise
	for _, keys := range [][]string{{"pytest"}, {"tool", "pytest"}, {"tool", "pytest", "ini_options"}} {
		for key, value := range loose.Table(doc, keys...) {
			if options[key] = fmt.Sprint(value); strings.HasPrefix(options[key], "[") {
				options[key] = strings.TrimSuffix(options[key][1:], "]")
			}
		}
	}
	return options
}

func (s runSettings) valuesOf(options ...string) (values []string) {
	for i, word := range s.words[:max(len(s.words)-1, 0)] {
		if slices.Contains(options, word) {
			values = append(values, s.words[i+1])
		}
	}
	return values
}

// configures reports whether the runner takes settings or arguments from a file.
func (s runSettings) configures(name string) bool {
	return slices.Contains(settingsFiles, path.Base(name)) ||
		slices.ContainsFunc(s.valuesOf(fileOptions...), func(file string) bool { return s.locate(file) == name }) ||
		slices.ContainsFunc(s.words, func(word string) bool { return strings.HasPrefix(word, "@") && s.locate(word[1:]) == name })
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name))
		return matched
	})
}

// collects reports whether python_files marks a file as a test. A pattern that any module fits marks none.
func (s runSettings) collects(name string) bool {
	return matchesAny(s.patterns, name) && !matchesAny(s.patterns, "any.py") && path.Base(name) != "__init__.py"
}

func (s runSettings) isDoctestText(name string) bool {
	return project.Within(s.dir, name) && !project.IsProse(name) && matchesAny(s.valuesOf("--doctest-glob"), name)
}
