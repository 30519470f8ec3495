package mine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
)

const (
	// minQuotedBytes keeps a line such as "}" from counting as a quotation.
	minQuotedBytes = 8
	maxNewNames    = 30
	removedMark    = "[...]"
)

var (
	// trailer names people and other commits, and says nothing of the problem.
	trailer     = lazy.Regexp(`(?im)^[ \t]*(?:(?:[a-z-]+-(?:by|on|to)|change-id|cc):.*|\(cherry picked from commit \w+\)|this reverts commit \w+\.?)[ \t\r]*$`)
	pastedDiff  = lazy.Regexp(`(?m)^[ \t]*(?:diff --git |--- a/|@@ -\d).*(?:\n[ \t]*[-+@ \\].*|\nindex .*)*`)
	codeSpan    = lazy.Regexp("(?s:```.*?```)|`[^`\n]+`")
	fenceTag    = lazy.Regexp(`\A[\w+-]*\n`)
	bareName    = lazy.Regexp(`\A[\w.$-]+(?:\(\))?\z`)
	word        = lazy.Regexp(`[\pL_$][\pL\pN_$]*`)
	declaration = lazy.Regexp(`(?m)(?:\b(?:func(?: \([^)]*\))?|def|class|type|fn|function|struct|enum|trait|interface)|^(?:export |pub )?(?:const|var|let|static)) +([\pL_$][\pL\pN_$]*)|^([A-Z][A-Z0-9_]+) *[:=]`)
	hexWord     = lazy.Regexp(`(?i)\b(?:commit )?[0-9a-f]{7,64}(?:(?:-[0-9a-f]{4,12}){4})?\b`)
	filler      = lazy.Regexp(`(?i)\A(?:.|wip|te?mp|misc|minor|small|quick|more|some|stuff|things?|it|this|the|an|and|in|work|progress|oops|typos?|cleanup|code|commit|fixup|(?:fix|bug|bugfix|hotfix|test|add|issue)(?:e?s|ed)?|(?:update|change)[sd]?)\z`)
	blankLines  = lazy.Regexp(`\n{3,}`)
)

// sides joins the old texts of the changes, and the new ones.
func sides(changes []patch.Change) (before, after string) {
	for _, c := range changes {
		before, after = before+string(c.Old.Bytes())+"\n", after+string(c.New.Bytes())+"\n"
	}
	return before, after
}

// problemOf is a commit's message without the code that its fix adds. It is empty if it states no problem.
func problemOf(message string, fix []patch.Change) string {
	before, after := sides(fix)
	message = trailer.ReplaceAllString(strings.ReplaceAll(message, "\r\n", "\n"), "")
	message = pastedDiff.ReplaceAllString(message, removedMark)

	var quoted []string
	for line := range strings.Lines(after) {
		if line = strings.TrimSpace(line); len(line) >= minQuotedBytes && strings.Contains(message, line) && !strings.Contains(before, line) {
			quoted = append(quoted, line)
		}
	}
	slices.SortFunc(quoted, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	for _, line := range quoted {
		message = strings.ReplaceAll(message, line, removedMark)
	}
	oldCode, newCode := unspaced(before), unspaced(after)
	message = codeSpan.ReplaceAllStringFunc(message, func(span string) string {
		code := strings.TrimSpace(fenceTag.ReplaceAllString(strings.Trim(span, "`"), ""))
		if !bareName.MatchString(code) && strings.Contains(newCode, unspaced(code)) && !strings.Contains(oldCode, unspaced(code)) {
			return removedMark
		}
		return span
	})
	if message = withoutExpressions(message, before, after); !statesAProblem(message) {
		return ""
	}
	return strings.TrimSpace(blankLines.ReplaceAllString(message, "\n\n"))
}

// statesAProblem wants two words, of which one is more than a habit. Some scripts put no space between words.
func statesAProblem(message string) bool {
	words := word.FindAllString(message, -1)
	return slices.ContainsFunc(words, func(w string) bool {
		return !filler.MatchString(w) && (len(words) > 1 || utf8.RuneCountInString(w) < len(w))
	})
}

// withoutCommitIDs spares the digits that the code or the tests hold too, which are data.
func withoutCommitIDs(message string, changes []patch.Change) string {
	before, after := sides(changes)
	return hexWord.ReplaceAllStringFunc(message, func(found string) string {
		id := found[strings.LastIndexByte(found, ' ')+1:]
		mixed := strings.ContainsAny(id, "abcdefABCDEF") && strings.ContainsAny(id, "0123456789")
		if !mixed && id == found || strings.Contains(id, "-") || strings.Contains(before, id) || strings.Contains(after, id) {
			return found
		}
		return strings.TrimSuffix(found, id) + removedMark
	})
}

func unspaced(code string) string { return strings.Join(strings.Fields(code), "") }

// newNames are those that the fix declares and its tests use. No answer could pass without being told them.
func newNames(fix, tests []patch.Change) []string {
	before, after := sides(fix)
	testsBefore, testsAfter := sides(tests)
	known, used, names := wordsOf(before+testsBefore), wordsOf(testsAfter), map[string]bool{}
	for _, match := range declaration.FindAllStringSubmatch(after, -1) {
		if name := cmp.Or(match[1], match[2]); used[name] && !known[name] {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))[:min(len(names), maxNewNames)]
}

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, w := range word.FindAllString(text, -1) {
		words[w] = true
	}
	return words
}
