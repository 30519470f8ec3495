package review

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

const (
	maxRelatedBytes     = 64 << 10
	maxRelatedFileBytes = 24 << 10
	// maxSearchedBytes bounds the search for callers.
	maxSearchedBytes = 32 << 20
)

var (
	testName   = lazy.Regexp(`(^|/)(test_[^/]*|[^/]*(_test|\.test|\.spec)\.\w+|tests?\.py)$|(^|/)(tests?|__tests__)/`)
	definition = lazy.Regexp(`^\s*(?:(?:export|default|async|pub)\s+)*(?:func|def|function|class|fn|type)\s+(?:\([^)]*\)\s*)?(\w{3,})`)
	manifests  = strings.Fields("go.mod package.json Cargo.toml pyproject.toml")
)

// looksLikeTest goes by the name alone.
func looksLikeTest(name string) bool { return testName.MatchString(name) }

func stemOf(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

// related lists unchanged files that help to judge the change or to write a
// test of it: its tests, its manifest, its callers and its neighbours.
func (c *change) related(v view, skip func(name string) bool, room int) (listings []string) {
	around := neighbourhoodOf(v)
	changed := map[string]bool{}
	for _, e := range c.edits {
		changed[e.Path] = true
	}
	type candidate struct {
		name      string
		relevance int
	}
	var candidates []candidate
	searched := 0
	for _, name := range c.after.Paths() {
		isManifest := slices.Contains(manifests, path.Base(name)) && around.above[path.Dir(name)]
		if changed[name] || skip(name) || project.IsForeign(name) || !isManifest && !around.languages[project.SourceLanguage(name)] {
			continue
		}
		found := candidate{name, around.relevanceByName(name, isManifest)}
		if searched < maxSearchedBytes {
			file, _ := c.after.Read(name) // an unreadable file names nothing
			if searched += len(file.Data); len(file.Data) <= maxRelatedFileBytes && around.isUsedIn(string(file.Data)) {
				found.relevance += 3
			}
		}
		if found.relevance > 0 {
			candidates = append(candidates, found)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.relevance, a.relevance) })
	room = min(room, maxRelatedBytes)
	for _, found := range candidates {
		file, err := c.after.Read(found.name)
		if err != nil || file.Mode&fs.ModeSymlink != 0 || len(file.Data) == 0 || len(file.Data) > min(room, maxRelatedFileBytes) {
			continue
		}
		if text := numbered(found.name, c.lines(&file)); len(text) <= room {
			listings, room = append(listings, text), room-len(text)
		}
	}
	return listings
}

// A neighbourhood is where a change lies, and what it touches.
type neighbourhood struct {
	languages, folders, above, stems map[string]bool
	// names are the functions and types in which a line changed.
	names map[string]bool
}

func neighbourhoodOf(v view) neighbourhood {
	n := neighbourhood{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, l := range v.listings {
		if !isSource(l.Path) {
			continue
		}
		n.languages[project.SourceLanguage(l.Path)], n.folders[path.Dir(l.Path)], n.stems[stemOf(l.Path)] = true, true, true
		for folder := range project.Upward(path.Dir(l.Path)) {
			n.above[folder] = true
		}
		if l.from != "" || l.New == nil { // whatever imports the old name is now broken
			n.names[stemOf(l.oldPath())] = true
		}
		enclosing := ""
		for _, line := range l.merged {
			if match := definition.FindStringSubmatch(line.Text); match != nil {
				enclosing = match[1]
			}
			if line.Op != ' ' && enclosing != "" && !strings.HasPrefix(enclosing, "__") {
				n.names[enclosing] = true
			}
		}
	}
	return n
}

func (n neighbourhood) relevanceByName(name string, isManifest bool) (relevance int) {
	tested := strings.TrimSuffix(strings.TrimPrefix(stemOf(name), "test_"), "_test")
	switch {
	case isManifest || looksLikeTest(name) && n.stems[tested]:
		relevance = 5
	case looksLikeTest(name) && n.folders[path.Dir(name)]:
		relevance = 2
	case n.folders[path.Dir(name)]:
		relevance = 1
	}
	return relevance
}

func (n neighbourhood) isUsedIn(text string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return n.names[word] })
}
