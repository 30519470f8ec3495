package python

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

// A givenCommand is what a command that was not detected asks of the environment.
type givenCommand struct {
	// isKnown is unset for one such as "make test", which may use the detected runner.
	isKnown                  bool
	launcher                 string
	packages, extras, groups []string
}

const everything = "*"

var (
	shellWord    = lazy.Regexp(`&&|;|[^\s;&|()"']+`)
	pythonBinary = lazy.Regexp(`^python[\d.]*$`)
	// runnerPackages maps a program or a module to the package that has it.
	runnerPackages = map[string]string{
		"pytest": "pytest", "py.test": "pytest", "coverage": "coverage", "nose2": "nose2", "django-admin": "django", "django": "django",
	}
	pluginPackages = map[string]string{"-n": "pytest-xdist", "--numprocesses": "pytest-xdist", "--cov": "pytest-cov"}
)

func readCommand(cmd []string) (given givenCommand) {
	words := shellWord.FindAllString(strings.Join(cmd, " "), -1)
	for i, word := range words {
		option, value, hasValue := strings.Cut(word, "=")
		if !hasValue && i+1 < len(words) {
			value = words[i+1]
		}
		isLaunching := given.launcher == uv && !given.isKnown
		switch base := path.Base(word); {
		case base == uv || base == poetry:
			given.launcher = base
		case isLaunching && option == "--with":
			given.packages = append(given.packages, value)
		case isLaunching && option == "--extra":
			given.extras = append(given.extras, normalName(value))
		case isLaunching && (option == "--group" || option == "--only-group"):
			given.groups = append(given.groups, normalName(value))
		case isLaunching && option == "--all-extras":
			given.extras = append(given.extras, everything)
		case isLaunching && option == "--all-groups":
			given.groups = append(given.groups, everything)
		case isLaunching && i > 0 && words[i-1] == "--with":
		case pythonBinary.MatchString(base):
			given.isKnown = true
			if value == "-c" && slices.Contains(cmd, word) {
				return given // the rest is a program's text
			}
		case runnerPackages[base] != "" && (!given.isKnown || slices.Contains([]string{"-m", "&&", ";"}, words[i-1])):
			given.isKnown, given.packages = true, append(given.packages, runnerPackages[base])
		case pluginPackages[option] != "" && slices.Contains(given.packages, "pytest"):
			given.packages = append(given.packages, pluginPackages[option])
		}
	}
	return given
}
