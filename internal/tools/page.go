package tools

import (
	"sort"
	"strings"

	"crosscheck/internal/jsondoc"
)

// A page is one part of a long text.
type page struct {
	Text       *string `json:"text,omitempty" jsonschema:"output: this page."`
	NextOffset *int    `json:"next_offset,omitempty" jsonschema:"output: where the next page starts. Absent on the last."`
	TotalChars int     `json:"total_chars,omitempty" jsonschema:"output: the length of all the pages."`
}

// textOf returns one text field of a result, or with no field its JSON.
func textOf(doc []byte, field string) (string, error) {
	if doc == nil {
		return "", badArguments(`the job has no output yet, or ended without any: see "action": "status"`)
	}
	text, found := string(doc), field == ""
	var long []string
	var items strings.Builder
	jsondoc.Walk(doc, func(path jsondoc.Path, value string) {
		if path.String() == field {
			text, found = value, true
		} else if strings.HasPrefix(path.String(), field+".") {
			items.WriteString(value + "\n")
		} else if (len(value) > shortestCut || len(path) == 1) && len(long) < maxCutsListed {
			long = append(long, path.String())
		}
	})
	if items.Len() > 0 { // a list is paged as lines
		text, found = items.String(), true
	}
	if !found {
		return "", badArguments("the result has no text field %q: leave field out, or use one of: %s", field, strings.Join(long, ", "))
	}
	return text, nil
}

func pageOf(doc []byte, field string, offset int) (page, error) {
	text, err := textOf(doc, field)
	if err != nil {
		return page{}, err
	}
	chars := []rune(text)
	if offset < 0 || offset > len(chars) {
		return page{}, badArguments("offset is %d: give 0 to %d", offset, len(chars))
	}
	rest := chars[offset:]
	size := sort.Search(min(len(rest), maxResultBytes), func(n int) bool { return len(jsondoc.Encode(string(rest[:n+1]))) > maxResultBytes })
	p := page{Text: new(string(rest[:size])), TotalChars: len(chars)}
	if size < len(rest) {
		p.NextOffset = new(offset + size)
	}
	return p, nil
}
