package node

import (
	"encoding/json"
	"path"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

// maxScriptBytes passes over bundles, which are nobody's helpers.
const maxScriptBytes = 1 << 20

var (
	importOf   = lazy.Regexp("^(?:from|import|require(?:\\.resolve|Actual)?|importActual)\\s*\\(?\\s*['\"`]([^'\"`\\s]+)['\"`]")
	pathWord   = lazy.Regexp(`[\w@.$~+/-]*[./][\w@.$~+/-]+|[\w-]+`)
	extensions = strings.Fields(".js .ts .cjs .mjs .tsx .jsx .cts .mts")
)

// specifiers lists what a script imports.
func specifiers(text string) (found []string) {
	const reach = 300
	for _, word := range []string{"from", "import", "require"} {
		for rest := text; ; rest = rest[1:] {
			at := strings.Index(rest, word)
			if at < 0 {
				break
			}
			rest = rest[at:]
			if match := importOf.FindStringSubmatch(rest[:min(len(rest), reach)]); match != nil {
				found = append(found, match[1])
			}
		}
	}
	return found
}

// packageOf returns "" for a path, or an entry of "imports".
func packageOf(specifier string) string {
	if strings.ContainsAny(specifier[:1], "./#") {
		return ""
	}
	parts := strings.SplitN(specifier, "/", 3)
	if specifier[0] == '@' && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// findFile resolves a path as Node and TypeScript do, or returns "".
func findFile(tree *project.Tree, name string) string {
	if tree.Has(name) {
		return name
	}
	stems := []string{name, path.Join(name, "index")}
	if isScript(name) {
		stems = append(stems, strings.TrimSuffix(name, path.Ext(name)))
	}
	for _, stem := range stems {
		for _, extension := range extensions {
			if tree.Has(stem + extension) {
				return stem + extension
			}
		}
	}
	return ""
}

// A manifest is the part of a package.json that says what its files are for.
type manifest struct {
	dir                                           string
	Main, Module, Source, Bin, Exports, Files     any
	Imports                                       map[string]any
	Dependencies, PeerDependencies                map[string]any
	DevDependencies                               map[string]any
	Jest, Mocha, Babel, C8, NYC, Ava, Tap, Vitest any
}

func readManifest(tree *project.Tree, dir string) *manifest {
	m := &manifest{dir: dir}
	text, _ := tree.Text(path.Join(dir, manifestName))
	_ = json.Unmarshal([]byte(text), m) // detection reports a broken one
	return m
}

// targets returns where a specifier leads by a table such as "imports" or "paths".
func targets(table map[string]any, specifier string) (found []string) {
	for key, value := range table {
		if part, matches := matchKey(key, specifier); matches {
			for _, target := range loose.Leaves(value) {
				found = append(found, strings.ReplaceAll(target, "*", part))
			}
		}
	}
	return found
}

// matchKey returns what the key's star stands for.
func matchKey(key, specifier string) (part string, matches bool) {
	before, after, wild := strings.Cut(key, "*")
	if !wild {
		return "", key == specifier
	}
	part, starts := strings.CutPrefix(specifier, before)
	part, ends := strings.CutSuffix(part, after)
	return part, starts && ends
}
