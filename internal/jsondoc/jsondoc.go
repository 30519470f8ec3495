// Package jsondoc edits encoded JSON and keeps its key order, so that what a
// reader should see first stays first.
//
// Its functions take documents from [Encode], and panic on invalid JSON.
// One that changes nothing returns the document that it was given.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// Encode is json.Marshal for values known to marshal, with <, > and & left alone.
func Encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	must(encoder.Encode(value))
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// List writes an array on one line as a person would, with a space after each comma.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = string(Encode(item))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Indent is [Encode] with a line for each member, as a file holds it.
func Indent(value any) []byte {
	var out bytes.Buffer
	must(json.Indent(&out, append(Encode(value), '\n'), "", "  "))
	return out.Bytes()
}

// Join returns one object with the members of all the objects, in order.
func Join(objects ...[]byte) []byte {
	var members [][]byte
	for _, object := range objects {
		if inner := object[1 : len(object)-1]; len(inner) > 0 {
			members = append(members, inner)
		}
	}
	return append(append([]byte("{"), bytes.Join(members, []byte(","))...), '}')
}

// A Path leads to a value through keys and array positions.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Key is the last step of the path.
func (p Path) Key() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1]
}

// Rewrite passes each string value, at every depth, through change.
// The path is valid only during the call.
func Rewrite(doc []byte, change func(path Path, value string) string) []byte {
	return rewriter{change: change, keep: keepAll}.run(doc)
}

// KeepItems ends each array at the first item that keep refuses. It asks about
// the later ones too.
func KeepItems(doc []byte, keep func(array Path, index int) bool) []byte {
	return rewriter{change: unchanged, keep: keep}.run(doc)
}

func (w rewriter) run(doc []byte) []byte {
	if w.doc = doc; !json.Valid(doc) {
		panic("jsondoc: the document is not JSON")
	}
	if w.value(nil); w.copied == 0 {
		return doc
	}
	return append(w.out, doc[w.copied:]...)
}

// Walk calls visit for each string value.
func Walk(doc []byte, visit func(path Path, value string)) {
	Rewrite(doc, func(path Path, value string) string {
		visit(path, value)
		return value
	})
}

// A rewriter reads in place, since a json.Decoder would hold three more copies of a long string.
type rewriter struct {
	doc, out []byte
	at       int
	copied   int // how much of doc is accounted for in out
	change   func(Path, string) string
	keep     func(Path, int) bool
}

func (w *rewriter) value(path Path) {
	switch w.next() {
	case '{':
		for w.at++; w.next() != '}'; {
			w.value(append(path, w.text()))
		}
		w.at++
	case '[':
		w.at++
		for i, kept, end := 0, true, w.at; w.next() != ']'; i, end = i+1, w.at {
			if kept = w.keep(path, i) && kept; kept {
				w.value(append(path, strconv.Itoa(i)))
				continue
			}
			skipper := rewriter{doc: w.doc, at: w.at, change: unchanged, keep: keepAll}
			skipper.value(nil)
			w.out, w.copied, w.at = append(w.out, w.doc[w.copied:end]...), skipper.at, skipper.at
		}
		w.at++
	case '"':
		start := w.at
		text := w.text()
		if changed := w.change(path, text); changed != text {
			w.out, w.copied = append(append(w.out, w.doc[w.copied:start]...), Encode(changed)...), w.at
		}
	default:
		for w.at < len(w.doc) && strings.IndexByte(separators+"]}", w.doc[w.at]) < 0 {
			w.at++
		}
	}
}

const separators = ",: \t\r\n"

// next moves to the next token, and returns its first byte.
func (w *rewriter) next() byte {
	for strings.IndexByte(separators, w.doc[w.at]) >= 0 {
		w.at++
	}
	return w.doc[w.at]
}

func (w *rewriter) text() (text string) {
	start := w.at
	for w.at++; w.doc[w.at] != '"'; w.at++ {
		if w.doc[w.at] == '\\' {
			w.at++
		}
	}
	w.at++
	must(json.Unmarshal(w.doc[start:w.at], &text))
	return text
}

func unchanged(_ Path, value string) string { return value }

func keepAll(Path, int) bool { return true }

func must(err error) {
	if err != nil {
		panic("jsondoc: " + err.Error())
	}
}
