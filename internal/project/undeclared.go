package project

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

// maxSearchedBytes bounds the search. A suite that is not reached is taken to use every other.
const maxSearchedBytes = 256 << 20

var (
	settingsExtensions = strings.Fields(".json .toml .ini .cfg .pth .yaml .yml")
	lockFile           = lazy.Regexp(`^(package-lock\.json|pnpm-lock\.yaml|pylock\.(.*\.)?toml)$`)
)

// WithUndeclaredUses adds to each Python and Node suite what its files name by a
// relative path or a package's name. Those languages can load code that no
// manifest lists.
func WithUndeclaredUses(tree *Tree, suites []Suite) []Suite {
	isModule, byName := map[string]bool{}, map[string]map[string][]string{Python: {}, Node: {}}
	for _, s := range suites {
		isModule[s.Dir] = true
		if name := importName(tree, s); name != "" {
			byName[s.Language][name] = append(byName[s.Language][name], s.Dir)
		}
	}
	suites, left := slices.Clone(suites), maxSearchedBytes
	for i, s := range suites {
		if byName[s.Language] == nil {
			continue
		}
		used := map[string]bool{}
		for _, name := range tree.Under(s.Dir) {
			if left < 0 || !mayNameCode(name, s.Language) {
				continue
			}
			data, _ := tree.Read(name) // an unreadable file names nothing
			left -= len(data)
			eachName(data, func(word string, quoted bool) {
				if strings.HasPrefix(word, "../") {
					s.markReached(used, path.Join(path.Dir(name), word), isModule)
					s.markReached(used, path.Join(s.Dir, word), isModule)
				}
				if quoted && SourceLanguage(name) != "" {
					for _, dir := range byName[s.Language][packageOf(word)] {
						used[dir] = true
					}
				}
			})
		}
		if left < 0 {
			maps.Copy(used, isModule)
		}
		maps.DeleteFunc(used, func(name string, _ bool) bool { return Within(name, s.Dir) })
		suites[i].Uses = slices.Concat(s.Uses, slices.Sorted(maps.Keys(used)))
	}
	return suites
}

func mayNameCode(name, language string) bool {
	return SourceLanguage(name) == language || slices.Contains(settingsExtensions, path.Ext(name)) && !lockFile.MatchString(path.Base(name))
}

// markReached marks the modules that hold target. If those are only around the suite,
// it marks target's branch of the tree, since a whole one would hold every change.
func (s Suite) markReached(used map[string]bool, target string, isModule map[string]bool) {
	branch, inModule := "", false
	for at := range Upward(target) {
		if Within(at, s.Dir) {
			break
		}
		if branch = at; isModule[at] {
			used[at], inModule = true, true
		}
	}
	if inModule || branch == "" || Within(s.Dir, target) {
		return
	}
	if used[branch] = true; branch == target {
		// An import may lack the file's extension, or have that of its compiled form.
		for _, extension := range append(slices.Collect(maps.Keys(sourceLanguages)), ".json") {
			used[target+extension], used[strings.TrimSuffix(target, path.Ext(target))+extension] = true, true
		}
	}
}

// importName is what another module's code would call this one.
func importName(tree *Tree, s Suite) string {
	switch s.Language {
	case Python:
		return path.Base(s.Dir) // as in parents[2] / "lib"
	case Node:
		var manifest struct{ Name string }
		text, _ := tree.Text(path.Join(s.Dir, "package.json"))
		_ = json.Unmarshal([]byte(text), &manifest) // a broken one is its suite's problem
		return manifest.Name
	}
	return ""
}

func packageOf(specifier string) string {
	first, rest, _ := strings.Cut(specifier, "/")
	if strings.HasPrefix(first, "@") {
		second, _, _ := strings.Cut(rest, "/")
		return first + "/" + second
	}
	return first
}

// eachName visits the words that follow a quote, and the paths that lead upward.
func eachName(text []byte, visit func(word string, quoted bool)) {
	const quotes = "\"'`"
	for start := 0; start < len(text); {
		size := bytes.IndexAny(text[start:], quotes+" \t\r\n=:,>}")
		if size < 0 {
			size = len(text) - start
		}
		word, quoted := bytes.TrimPrefix(text[start:start+size], []byte("/")), start > 0 && strings.IndexByte(quotes, text[start-1]) >= 0
		if len(word) > 0 && (quoted || bytes.HasPrefix(word, []byte("../"))) {
			visit(string(word), quoted)
		}
		start += size + 1
	}
}
