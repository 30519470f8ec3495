package agent

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

const claudeSettings = ".claude/settings.json"

// These are the files and folders, at any depth, that a CLI obeys without being asked to.
var (
	settingNames     = []string{".claude", ".codex", ".agents", ".agent", ".gemini", ".antigravity", ".mcp.json"}
	instructionNames = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
)

var (
	importLine  = lazy.Regexp(`(?:^|[\s(*_])@((?:\\ |[^\s#])+)`)
	commandLine = lazy.Regexp(`(?m)^[\s-]*command\s*[:=](.*)`)
)

// settingsTest takes docs/agents.md for a setting only where a CLI in the folder that holds dir would.
func settingsTest(dir string) func(name string) bool {
	_, err := os.Stat(filepath.Join(filepath.Dir(dir), strings.ToUpper(filepath.Base(dir))))
	return func(name string) bool {
		return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			folded := func(setting string) bool { return strings.EqualFold(part, setting) }
			return slices.ContainsFunc(settingNames, folded) || slices.Contains(instructionNames, part) || err == nil && slices.ContainsFunc(instructionNames, folded)
		})
	}
}

// settingsIn returns a test for the settings, and for all that those of the tree link to, import or run.
func settingsIn(tree patch.Tree, isSetting func(string) bool) func(string) bool {
	// What is named is one file, and a link's target may be a folder. A link may also lie on the way to either.
	var targets, linkFolders []string
	named, onTheWay := map[string]bool{}, map[string]bool{}
	covered := func(name string) bool {
		return isSetting(name) || onTheWay[strings.ToLower(name)] || slices.ContainsFunc(targets, func(target string) bool { return project.Within(target, name) })
	}
	leadTo := func(name string) {
		for folder := name; filepath.IsLocal(folder) && folder != "."; folder = path.Dir(folder) {
			onTheWay[strings.ToLower(folder)] = true
		}
	}
	paths, read := tree.Paths(), map[string]bool{}
	for known := -1; known < len(read); {
		known = len(read)
		for _, name := range paths {
			if read[name] || !covered(name) {
				continue
			}
			read[name] = true
			file, err := tree.Read(name)
			if err != nil {
				continue
			}
			if file.Mode == fs.ModeSymlink {
				target := path.Join(path.Dir(name), string(file.Data))
				targets, linkFolders = append(targets, target), joined(linkFolders, []string{path.Dir(name)})
				leadTo(target)
				continue
			}
			for _, found := range importLine.FindAllStringSubmatch(string(file.Data), -1) {
				imported := strings.ReplaceAll(found[1], `\ `, " ")
				for _, folder := range append([]string{path.Dir(name)}, linkFolders...) {
					leadTo(path.Join(folder, imported))
					leadTo(path.Join(folder, strings.TrimRight(imported, ".,;:!?)*_")))
				}
			}
			if named[name] {
				continue // a package.json that a hook names is no list of hooks
			}
			for _, word := range commandWords(file.Data, paths) {
				for folder := range project.Upward(path.Dir(name)) {
					script := path.Join(folder, word)
					named[script] = named[script] || !covered(script)
					leadTo(script)
				}
			}
		}
	}
	return covered
}

// commandWords returns what may be the project's files in a setting's commands.
func commandWords(setting []byte, paths []string) (words []string) {
	var commands []string
	var document any
	if json.Unmarshal(setting, &document) == nil {
		commands = commandsIn(document, false)
	}
	for _, found := range commandLine.FindAllSubmatch(setting, -1) {
		commands = append(commands, string(found[1]))
	}
	for _, command := range commands {
		command = strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(command)
		for word := range strings.FieldsFuncSeq(command, func(c rune) bool { return strings.ContainsRune(" \t\r\n;&|()<>=`,[]", c) }) {
			if word[0] == '$' { // as in $CLAUDE_PROJECT_DIR/check.sh
				_, word, _ = strings.Cut(word, "/")
			}
			words = append(words, strings.TrimPrefix(word, "/"))
		}
		for _, name := range paths {
			if strings.ContainsAny(name, " ()[]") && strings.Contains(command, name) {
				words = append(words, name)
			}
		}
	}
	return words
}

// commandsIn finds the strings under the keys that can hold a command.
func commandsIn(value any, runs bool) (commands []string) {
	switch value := value.(type) {
	case string:
		if runs {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			commands = append(commands, commandsIn(item, runs)...)
		}
	case map[string]any:
		for key, item := range value {
			holds := slices.ContainsFunc([]string{"hooks", "command", "args", "Helper", "Refresh", "Export"}, func(end string) bool { return strings.HasSuffix(key, end) })
			commands = append(commands, commandsIn(item, runs || holds)...)
		}
	}
	return commands
}

// trustsSettings is false outside git, and of a commit that a caller chose.
func (r *round) trustsSettings() bool { return r.project.Commit != "" && !r.terms.CallersBase }

// trustSettings makes over put back the trusted commit's settings, and lists those that this changes.
// seen is the project under it.
func (r *round) trustSettings(over map[string]*patch.File, seen marks) (reset []string) {
	trusted := r.trusted()
	current := func(name string) string {
		if file, changed := over[name]; changed {
			return markOf(file)
		}
		return seen[name]
	}
	covered := settingsTest(r.Dir)
	if r.trustsSettings() {
		covered = settingsIn(trusted, covered)
	}
	names := slices.Concat(trusted.Paths(), r.project.Paths(), slices.Collect(maps.Keys(over)))
	names = slices.DeleteFunc(names, func(name string) bool { return !covered(name) })
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		file, err := patch.ReadIfPresent(trusted, name)
		if err != nil || !r.trustsSettings() {
			file = nil
		}
		for folder := range project.Upward(path.Dir(name)) {
			if current(folder) != "" {
				file = nil // a file has taken its folder's place
			}
		}
		if markOf(file) != current(name) {
			over[name], reset = file, append(reset, name)
		}
	}
	return reset
}

// changedScripts are the files that Claude Code's trusted settings run, and that the user's folder has otherwise.
func (r *round) changedScripts() []string {
	trusted, changed, _ := r.project.Difference(patch.Applied{})
	covered := settingsIn(trusted, func(name string) bool { return name == claudeSettings })
	return slices.DeleteFunc(changed, func(name string) bool { return name == claudeSettings || !covered(name) })
}

// trustedText returns "" for a file that the trusted commit lacks.
func (r *round) trustedText(name string) string {
	const maxLinks = 8
	if !r.trustsSettings() {
		return ""
	}
	trusted := r.trusted()
	for range maxLinks {
		file, err := trusted.Read(name)
		if err != nil {
			break
		}
		if file.Mode != fs.ModeSymlink {
			return string(file.Data)
		}
		name = path.Join(path.Dir(name), string(file.Data))
	}
	return ""
}
