// Package pyini reads files such as setup.cfg and tox.ini as Python's configparser
// does. It keeps their text, so that one can be written back with a part replaced.
package pyini

import "strings"

// An Entry is a key and its value, whose lines are trimmed. Text is all of it as it is written.
type Entry struct{ Key, Value, Text string }

// A Section is a title and its entries.
type Section struct {
	// Header is its first line, and any comments before the first entry.
	Title, Header string
	Entries       []Entry
}

// Parse keeps every byte. The first section holds what precedes any title.
func Parse(text string) []Section {
	sections := []Section{{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n") + "\n"
		section, trimmed := &sections[len(sections)-1], strings.TrimSpace(line)
		isComment := trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';'
		switch last := len(section.Entries) - 1; {
		case last >= 0 && (isComment || indentOf(line) > indentOf(section.Entries[last].Text)):
			if section.Entries[last].Text += line; !isComment {
				section.Entries[last].Value += "\n" + trimmed
			}
		case isComment:
			section.Header += line
		case trimmed[0] == '[':
			title, _, _ := strings.Cut(trimmed[1:], "]")
			sections = append(sections, Section{Title: strings.TrimSpace(title), Header: line})
		default:
			key, value := trimmed, ""
			if at := strings.IndexAny(trimmed, "=:"); at >= 0 {
				key, value = strings.TrimSpace(trimmed[:at]), strings.TrimSpace(trimmed[at+1:])
			}
			section.Entries = append(section.Entries, Entry{key, value, line})
		}
	}
	return sections
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// String is the section as it is written.
func (s Section) String() string {
	text := s.Header
	for _, entry := range s.Entries {
		text += entry.Text
	}
	return text
}
