package review

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/phrase"
	"crosscheck/sandbox"
)

// A citation is a place that exists, with the text of its line.
type citation struct {
	// Place starts at the folder under test.
	Place
	code string
}

// cite finds the line that a reviewer means. A denied file is as one that is absent.
func (c *change) cite(name string, line int) (citation, error) {
	name = strings.TrimSpace(name)
	bare := unquoted(name)
	if match := lineSuffix.FindStringSubmatch(bare); match != nil {
		if bare = unquoted(match[1]); line == 0 {
			line, _ = strconv.Atoi(match[2]) // it is all digits, and few
		}
	}
	for _, reading := range append([]string{name}, c.readings(bare)...) {
		place, file := c.find(path.Clean(reading))
		if file == nil {
			continue
		}
		lines := []string{""} // an empty or binary file can be cited as a whole
		isShown := func(e *edit) bool { return e.Path == place.File && !e.isBinary() }
		if len(file.Data) > 0 && (!isBinary(place.File, file) || slices.ContainsFunc(c.edits, isShown)) {
			lines = c.lines(file)
		}
		if line < 1 || line > len(lines) {
			return citation{}, fmt.Errorf("it cites line %d of %s, which has %s", line, c.prefix+place.File, phrase.Count(len(lines), "line"))
		}
		place.Line = line
		return citation{place, lines[line-1]}, nil
	}
	return citation{}, fmt.Errorf("it cites %q, which is not a file of the project", clip(name, maxTitleBytes))
}

// lineSuffix matches a path that ends as in :2, :2:5, :2-4 or #L2.
var lineSuffix = lazy.Regexp(`^(.+?)(?::|#L)(\d{1,9})(?:[:-]L?\d+)?$`)

func unquoted(name string) string { return strings.Trim(name, " \t\r\n\"'`") }

// fromRoot drops the folder in which the sandbox holds the repository, or in which a model takes it to be.
func fromRoot(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, sandbox.WorkDir+"/"), "/work/")
}

// readings lists the paths that a name may stand for, the likeliest first.
func (c *change) readings(name string) []string {
	name = strings.TrimPrefix(fromRoot(path.Clean(strings.ReplaceAll(name, `\`, "/"))), "/")
	readings := []string{name}
	for _, lead := range []string{c.prefix, "b/", "a/", "b/" + c.prefix, "a/" + c.prefix} {
		readings = append(readings, strings.TrimPrefix(name, lead))
	}
	for _, among := range [][]string{c.paths(), c.after.Paths()} {
		if ending := slices.DeleteFunc(slices.Clone(among), func(other string) bool { return !strings.HasSuffix(other, "/"+name) }); len(ending) == 1 {
			readings = append(readings, ending[0])
		}
	}
	return readings
}

// find follows a rename, since reviewers see only the new lines' numbers.
func (c *change) find(name string) (Place, *patch.File) {
	if file, err := c.after.Read(name); err == nil {
		return Place{File: name}, &file
	}
	i := slices.IndexFunc(c.edits, func(e *edit) bool { return e.Path == name || e.from == name })
	switch {
	case i < 0:
		return Place{}, nil
	case c.edits[i].New != nil:
		return Place{File: c.edits[i].Path}, c.edits[i].New
	}
	return Place{File: name, Deleted: true}, c.edits[i].Old
}

// lineHash depends on neither the line's number nor a model's words.
func (c citation) lineHash() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.File+"\x00"+phrase.OneLine(c.code))))
}
