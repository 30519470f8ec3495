package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html"
	"slices"
	"sort"
	"strings"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/lazy"
	"crosscheck/internal/phrase"
	"crosscheck/internal/redact"
)

const (
	// textBudget is the room for a part's long texts, with which a phone still opens the file.
	textBudget   = 24 << 20
	maxTextBytes = 256 << 10
	// minTextBytes is what a text keeps even when the budget is spent.
	minTextBytes = 200
)

// steering names the fields that the script acts on, which an operator's
// pattern such as "pass.*" must not blank.
var steering = []string{"status", "standing", "kind", "verdict", "Verdict", "hash", "receipt", "id"}

// An output is the page being written. Its first error comes back from Flush.
type output struct {
	*bufio.Writer
	redactor *redact.Redactor
}

// clean redacts a text, and spells out the characters that would hide or reorder it.
func clean(text string, hide func(string) string) string {
	// Colours go first, since a code may split a secret.
	return phrase.Inert(strings.ReplaceAll(hide(phrase.Uncoloured(text)), "\r\n", "\n"))
}

// encode cleans each of a value's texts, and then cuts it to what most allows.
func (o *output) encode(value any, most func(jsondoc.Path) int) []byte {
	return jsondoc.Rewrite(jsondoc.Encode(value), func(path jsondoc.Path, text string) string {
		if slices.Contains(steering, path.Key()) && len(text) <= 64 && !strings.ContainsAny(text, " .@-") {
			return clean(text, o.redactor.Credentials)
		}
		return cut(clean(text, o.redactor.Record), most(path))
	})
}

func upTo(bytes int) func(jsondoc.Path) int { return func(jsondoc.Path) int { return bytes } }

func (o *output) cleanStruct(pointer any) error {
	const maxLeadBytes = 2000
	return json.Unmarshal(o.encode(pointer, upTo(maxLeadBytes)), pointer)
}

// data embeds a document for the script. With no "<" in it, nothing can end its element.
func (o *output) data(id string, doc []byte) {
	fmt.Fprintf(o, "<script type=\"application/json\" id=\"%s\">%s</script>\n", html.EscapeString(id), strings.ReplaceAll(string(doc), "<", `\u003c`))
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*":?`)

// record embeds a value that holds documents of any shape, within budget. A
// model may have chosen their keys, so those are cleaned too.
func (o *output) record(id string, value any, budget int) {
	const maxItems = 200
	left := map[string]int{}
	doc := jsondoc.KeepItems(jsondoc.Encode(value), func(list jsondoc.Path, index int) bool {
		if index >= maxItems {
			left[list.String()]++
		}
		return index < maxItems
	})
	var sizes []int
	jsondoc.Walk(doc, func(_ jsondoc.Path, text string) { sizes = append(sizes, len(text)) })
	doc = o.encode(json.RawMessage(jsondoc.Join(doc, jsondoc.Encode(map[string]any{"left_out": left}))), upTo(fairShare(budget, sizes, nil)))
	o.data(id, jsonString.ReplaceAllFunc(doc, func(literal []byte) []byte {
		var key string
		if literal[len(literal)-1] != ':' || json.Unmarshal(literal[:len(literal)-1], &key) != nil {
			return literal
		}
		return append(jsondoc.Encode(clean(key, o.redactor.Credentials)), ':')
	}))
}

// lesserShare is how much less of a right answer is kept than of a wrong one.
const lesserShare = 4

// fairShare returns the greatest length to which texts of these sizes can be
// cut and fit the budget, so that short texts stay whole.
func fairShare(budget int, sizes, lesser []int) int {
	return minTextBytes + sort.Search(maxTextBytes-minTextBytes, func(more int) bool {
		most, total := minTextBytes+more+1, 0
		for _, size := range sizes {
			total += min(size, most)
		}
		for _, size := range lesser {
			total += min(size, lesserOf(most))
		}
		return total > budget
	})
}

func lesserOf(most int) int { return max(minTextBytes, most/lesserShare) }

// cut keeps both ends, since an answer and a test's output often end with what matters.
func cut(text string, most int) string {
	const markerBytes = 50
	if len(text) <= most+markerBytes {
		return text
	}
	start, end := strings.ToValidUTF8(text[:most/2], ""), strings.ToValidUTF8(text[len(text)-most/2:], "")
	return fmt.Sprintf("%s\n[… %s bytes left out of this report …]\n%s", start, grouped(len(text)-len(start)-len(end)), end)
}
