package tamper

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// maxScannedBytes bounds each search for the names of data files.
const maxScannedBytes = 128 << 20

var (
	// tableName is that of a folder or module which holds cases, even as code.
	tableName = lazy.Regexp(`(?i)(^|[-_.])(fixtures?|goldens?|expected|expectations|(test[-_]?)?cases|test[-_]?(data|vectors))$`)
	// sampleFolders hold data beside code.
	sampleFolders = strings.Fields("data example examples sample samples snapshots spec specs")
	// productFolders are read by frameworks, so that source need not name them.
	productFolders = strings.Fields("assets config doc docs i18n locale locales migrations public resources static templates views")
	// commonFiles are read by tests that check a version or a link, and are no data of theirs.
	commonFiles = lazy.Regexp(`(?i)^(package\.json|go\.(mod|sum)|pyproject\.toml|setup\.cfg|Cargo\.toml|(Makefile|Dockerfile|VERSION|README|CHANGELOG)(\..*)?|` +
		`(CHANGES|HISTORY|NEWS|LICEN[CS]E)(\.(md|rst|adoc|txt))?)$`)
)

// namedOnlyByTests finds data outside the usual folders: what the trusted
// commit's tests name or link to, and its source does not name.
func namedOnlyByTests(scene Scene, roles map[string]Role, undecided, code []string) (data []string) {
	holdsCode := map[string]bool{}
	for _, name := range code {
		for dir := path.Dir(name); !holdsCode[dir]; dir = path.Dir(dir) {
			holdsCode[dir] = true
		}
	}
	namesOf, isName := map[string][]string{}, map[string]bool{}
	for _, name := range undecided {
		namesOf[name] = namesFor(name, scene.Suite.Dir, holdsCode)
		for _, word := range namesOf[name] {
			isName[word] = true
		}
	}
	if len(isName) == 0 {
		return nil
	}
	search := func(files []string) (found map[string]bool, whole bool) {
		found = map[string]bool{}
		whole = scanNames(scene.Trusted, files, func(word []byte) {
			if isName[string(word)] {
				found[string(word)] = true
			}
		})
		return found, whole
	}
	byTests, whole := search(slices.DeleteFunc(slices.Sorted(maps.Keys(roles)), func(name string) bool { return roles[name] != Test && roles[name] != Data }))
	if !whole {
		scene.NoteCutShort()
	}
	if len(byTests) == 0 {
		return nil
	}
	// What this search misses only counts more files as data.
	bySource, _ := search(slices.DeleteFunc(slices.Clone(code), func(name string) bool {
		return roles[name] != Undecided && roles[name] != Shared || len(namesOf[name]) > 0
	}))
	for _, name := range undecided {
		words := namesOf[name]
		if slices.ContainsFunc(words, func(word string) bool { return byTests[word] && !bySource[word] && !bySource[words[0]] }) {
			data = append(data, name)
		}
	}
	return data
}

// namesFor returns the words by which a test could mean a file, its own name
// first. It is empty for one that cannot be data.
func namesFor(name, suiteDir string, holdsCode map[string]bool) (words []string) {
	base, isCode := path.Base(name), project.SourceLanguage(name) != ""
	stem := strings.TrimSuffix(base, path.Ext(base))
	for dir := path.Dir(name); !project.Within(dir, suiteDir); dir = path.Dir(dir) {
		folder := path.Base(dir)
		if tableName.MatchString(folder) || !isCode && (slices.Contains(sampleFolders, folder) || !holdsCode[dir] && !slices.Contains(productFolders, folder)) {
			words = append(words, folder)
		}
	}
	switch {
	case commonFiles.MatchString(base) && !slices.ContainsFunc(words, tableName.MatchString), isCode && words == nil && !tableName.MatchString(stem):
		return nil
	case isCode:
		return append([]string{stem, base}, words...)
	}
	return append([]string{base}, words...)
}

// scanNames visits each part of a path that the code in files may hold in a string,
// an import or an embed directive, or that a symlink among them leads through.
// It reports whether it read all that it had to.
func scanNames(tree *project.Tree, files []string, visit func(word []byte)) (whole bool) {
	isCode := func(name string) bool { return project.SourceLanguage(name) != "" }
	isData := func(name string) bool { return !isCode(name) }
	left, whole := maxScannedBytes, true
	// Code comes first, so that large fixtures cannot crowd it out.
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Clone(files), isData), slices.DeleteFunc(slices.Clone(files), isCode)) {
		file, err := tree.File(name)
		if err != nil && isCode(name) && tree.Has(name) {
			whole = false
		}
		if left -= len(file.Data); left < 0 {
			return false
		}
		isLink := file.Mode&fs.ModeSymlink != 0
		if !isLink && isData(name) {
			continue
		}
		for line := range bytes.Lines(file.Data) {
			separators := "\"'`/\\"
			switch start, _, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" ")); {
			case string(start) == "//go:embed":
				separators += " \r\n"
			case path.Ext(name) == ".py" && (string(start) == "import" || string(start) == "from"):
				separators = " .,()\r\n"
			case !isLink && !bytes.ContainsAny(line, "\"'`"):
				continue
			}
			for word := range bytes.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
				visit(word)
			}
		}
	}
	return whole
}
