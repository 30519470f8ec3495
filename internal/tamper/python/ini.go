package python

import (
	"slices"
	"strings"

	"crosscheck/internal/pyini"
)

const entryPoints = "options.entry_points"

func isRunners(s pyini.Section) bool {
	return s.Title == "pytest" || s.Title == "tool:pytest" || strings.HasPrefix(s.Title, "coverage:")
}

func isPluginEntry(entry pyini.Entry) bool { return entry.Key == pluginGroup }

// hasOddTitle finds a line such as "[a] b". To pytest that is more of the value
// above it, so the entries below stay in the section before.
func hasOddTitle(s pyini.Section) bool {
	line := s.Header[:strings.IndexAny(s.Header, "#;\n")]
	return strings.TrimRight(line, " \t") != "["+s.Title+"]"
}

// runnerMeaning is what the runner's parts say, without their layout.
func runnerMeaning(sections []pyini.Section) (meaning []string) {
	for _, section := range sections {
		if isRunners(section) {
			meaning = append(meaning, section.Title) // even an empty one makes pytest choose this file
		}
		for _, entry := range section.Entries {
			if isRunners(section) || section.Title == entryPoints && isPluginEntry(entry) {
				meaning = append(meaning, strings.Join(append([]string{section.Title, entry.Key}, strings.Fields(entry.Value)...), " "))
			}
		}
	}
	slices.Sort(meaning)
	return meaning
}

// restoreINI returns now itself if its runner's sections mean what old's do.
func restoreINI(old, now string) string {
	trusted, changed := pyini.Parse(old), pyini.Parse(now)
	// Python ends a line at these too, which would hide a section from this parser.
	if strings.ContainsAny(now, "\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029") || slices.ContainsFunc(changed[1:], hasOddTitle) {
		return old
	}
	if slices.Equal(runnerMeaning(trusted), runnerMeaning(changed)) {
		return now
	}
	changed = slices.DeleteFunc(changed, isRunners)
	points := slices.IndexFunc(changed, func(s pyini.Section) bool { return s.Title == entryPoints })
	if points >= 0 {
		changed[points].Entries = slices.DeleteFunc(changed[points].Entries, isPluginEntry)
	}
	for _, section := range trusted {
		plugins := slices.DeleteFunc(slices.Clone(section.Entries), func(entry pyini.Entry) bool { return !isPluginEntry(entry) })
		switch {
		case isRunners(section):
			changed = append(changed, section)
		case section.Title != entryPoints || len(plugins) == 0:
		case points >= 0:
			changed[points].Entries = append(changed[points].Entries, plugins...)
		default:
			changed = append(changed, pyini.Section{Title: section.Title, Header: section.Header, Entries: plugins})
		}
	}
	var text strings.Builder
	for _, section := range changed {
		text.WriteString(section.String())
	}
	return text.String()
}
