package runner

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

var (
	// goFrame is two lines of a stack trace: a call, and where it is.
	goFrame         = lazy.Regexp(`(?m)^(\S.*)\n\t(.+\.(?:go|s):\d+)( \+0x.*| fp=.*)?\n`)
	goRuntimeCall   = lazy.Regexp(`^(created by )?(testing\.|runtime\.|panic\(|main\.main\()`)
	emptyGoroutine  = lazy.Regexp(`(?m)^goroutine \d+ .*:\n(\n|\z)`)
	goLogPlace      = lazy.Regexp(`(?m)^( *)([^\s/:][^\n/:]*\.go)(:\d+: )`)
	goCompilerPlace = lazy.Regexp(`(?m)^(vet: |\t)?([^\s/:][^\n:]*\.\w+)(:\d+(?::\d+)?: )`)
)

// goMessage makes a failure's message of all that the test printed or, if that
// is too long, of the essential part.
func goMessage(all, essential string) string {
	message := tidyGoOutput(all)
	if len(message) > maxMessageChars && essential != "" && !strings.Contains(all, "\ngoroutine ") {
		message = tidyGoOutput(essential)
	}
	return trimMessage(message)
}

// tidyGoOutput drops the stack frames that are not the project's.
func tidyGoOutput(text string) string {
	text = goFrame.ReplaceAllStringFunc(text, func(frame string) string {
		parts := goFrame.FindStringSubmatch(frame)
		if goRuntimeCall.MatchString(parts[1]) && !strings.HasPrefix(parts[2], workDir+"/") ||
			path.IsAbs(parts[2]) && !strings.HasPrefix(parts[2], workDir+"/") {
			return ""
		}
		return parts[1] + "\n\t" + parts[2] + "\n"
	})
	return plainText(emptyGoroutine.ReplaceAllString(text, ""))
}

// placeGoLogs adds the folder to the bare file names that t.Log prints.
func placeGoLogs(message, folder string, files []string) string {
	return goLogPlace.ReplaceAllStringFunc(message, func(place string) string {
		parts := goLogPlace.FindStringSubmatch(place)
		if _, found := slices.BinarySearch(files, path.Join(folder, parts[2])); !found {
			return place
		}
		return path.Join(folder, parts[2]) + parts[3]
	})
}

// placeGoErrors makes the compiler's paths, which start at dir, start at the top of the tree.
func placeGoErrors(message, dir string) string {
	return plainText(goCompilerPlace.ReplaceAllStringFunc(message, func(place string) string {
		parts := goCompilerPlace.FindStringSubmatch(place)
		return parts[1] + path.Join(dir, parts[2]) + parts[3]
	}))
}

// goShortPath is how go, started in dir, names a file of the tree.
func goShortPath(dir, name string) string {
	short := project.Relative(dir, name)
	if !strings.Contains(short, "/") {
		return "./" + short
	}
	return short
}

// blamedGoFile is the file that a compiler's message starts with.
func blamedGoFile(message string, tree *project.Tree) string {
	if place := goCompilerPlace.FindStringSubmatch(message); place != nil && tree.Has(place[2]) {
		return place[2]
	}
	return ""
}

// splitGoStderr returns go's complaints by package, and all of them under "".
// That is where build errors are before Go 1.24.
func splitGoStderr(stderr string) map[string]string {
	complaints := map[string]string{"": stderr}
	for _, section := range strings.Split("\n"+stderr, "\n# ")[1:] {
		title, text, _ := strings.Cut(section, "\n")
		if name := goPackageOf(strings.Trim(title, "[]")); text != "" && complaints[name] == "" {
			complaints[name] = "# " + section
		}
	}
	return complaints
}

// goPackageOf turns a build's name, such as "a_test [a.test]", into its package.
func goPackageOf(build string) string {
	name, binary, _ := strings.Cut(build, " ")
	if tested := strings.TrimSuffix(name, "_test"); binary == "["+tested+".test]" {
		return tested
	}
	return strings.TrimSuffix(name, ".test")
}
