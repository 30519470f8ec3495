package project

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

// Shell stands for any language that is not detected.
const Shell = "shell"

var languagePrograms = map[string]*lazy.Pattern{
	Python: lazy.Regexp(`^(python[0-9.]*|pytest|py\.test|pip3?|tox|uv|poetry|coverage|django-admin|.*\.py)$`),
	Go:     lazy.Regexp(`^(go|gofmt)$`),
	Node:   lazy.Regexp(`^(node|npm|npx|pnpm|yarn|jest|vitest|mocha|.*\.[cm]?js)$`),
	Rust:   lazy.Regexp(`^(cargo|rustc)$`),
}

var (
	wrappers       = []string{"sh", "bash", "dash", "env", "timeout", "nice", "exec", "time", "if", "then", "do", "!"}
	shellSeparator = lazy.Regexp("[;&|(){}`\n]")
)

// LanguageOf names the toolchain that a command needs: python, go, node, rust or shell.
func LanguageOf(argv []string) string {
	programs := []string{programOf(argv)}
	if slices.Contains(wrappers, path.Base(argv[0])) {
		for _, arg := range argv[1:] {
			for _, command := range shellSeparator.Split(arg, -1) {
				programs = append(programs, programOf(strings.Fields(command)))
			}
		}
	}
	for _, program := range programs {
		for language, pattern := range languagePrograms {
			if pattern.MatchString(program) {
				return language
			}
		}
	}
	return Shell
}

// programOf skips wrappers, with their options, durations and assignments.
func programOf(words []string) string {
	for _, word := range words {
		name := path.Base(word)
		if !slices.Contains(wrappers, name) && !strings.Contains(word, "=") && strings.IndexAny(name, "-0123456789") != 0 {
			return name
		}
	}
	return ""
}

var sourceLanguages = map[string]string{
	".go": Go, ".py": Python, ".pyx": Python, ".rs": Rust,
	".js": Node, ".cjs": Node, ".mjs": Node, ".jsx": Node, ".ts": Node, ".cts": Node, ".mts": Node, ".tsx": Node, ".vue": Node, ".svelte": Node,
}

var otherSource = strings.Fields(".c .cc .cpp .cs .dart .ex .h .hpp .hs .java .jl .kt .lua .php .pl .r .rb .scala .sh .swift .zig")

// SourceLanguage returns a file's language, Shell for source in any other, and
// "" for a file that is not source.
func SourceLanguage(name string) string {
	extension := strings.ToLower(path.Ext(name))
	if slices.Contains(otherSource, extension) {
		return Shell
	}
	return sourceLanguages[extension]
}

// javaHomes keep what set-up downloads: Java takes its home from the user
// database, and not from HOME.
var javaHomes = map[string]string{"MAVEN_OPTS": "-Duser.home=/sandbox/home", "MAVEN_CONFIG": "", "GRADLE_USER_HOME": "/sandbox/home/.gradle"}

func isJavaBuild(cmd []string) bool {
	return cmd != nil && slices.Contains([]string{"mvn", "mvnw", "gradle", "gradlew"}, programOf(cmd))
}
