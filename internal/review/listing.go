package review

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"

	"crosscheck/internal/consult"
	"crosscheck/internal/patch"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
)

// maxShownBytes is the most of a project that one prompt holds: about 100,000 tokens.
const maxShownBytes = 320 << 10

// surroundings are how many unchanged lines may stand around a changed one, fewest first.
var surroundings = []int{3, 30, math.MaxInt32}

// Why a changed file is not shown.
const (
	notAskedFor = "not asked for"
	binaryFile  = "binary"
	lockFile    = "a lock file"
	noRoom      = "too large to show"
	noRoomGone  = "deleted, and " + noRoom
)

// A listing is one edit as reviewers read it.
type listing struct {
	*edit
	merged []patch.Line
	text   string
}

// A view is as much of the change as fits in a prompt.
type view struct {
	listings []*listing
	leftOut  []Omission
	// unseen names the files of leftOut that a complete review would have shown,
	// and onlyNamed those whose names are all that it needs.
	unseen, onlyNamed []string
}

func (v view) size() (total int) {
	for _, l := range v.listings {
		total += len(l.text)
	}
	return total
}

// view fits every changed line first, and then widens the code around them while the whole stays under comfortable bytes.
func (c *change) view(wanted func(name string) bool, comfortable int) view {
	var v view
	room := maxShownBytes
	omit := func(e *edit, reason string, among *[]string) {
		v.leftOut, *among = append(v.leftOut, Omission{e.Path, reason}), append(*among, e.Path)
	}
	edits := slices.Clone(c.edits)
	slices.SortStableFunc(edits, func(a, b *edit) int { return cmp.Compare(a.precedence(), b.precedence()) })
	for _, e := range edits {
		switch {
		case !wanted(e.Path) && (e.from == "" || !wanted(e.from)):
			v.leftOut = append(v.leftOut, Omission{e.Path, notAskedFor})
		case e.unreadable != nil:
			omit(e, e.unreadable.Error(), &v.unseen)
		case e.isBinary():
			omit(e, binaryFile, &v.onlyNamed)
		case e.stays(isLockFile):
			omit(e, lockFile, &v.onlyNamed)
		default:
			switch l := c.list(e); {
			case len(l.text) <= room:
				v.listings, room = append(v.listings, l), room-len(l.text)
			case e.New == nil:
				omit(e, noRoomGone, &v.onlyNamed)
			case e.stays(project.IsProse):
				omit(e, noRoom, &v.onlyNamed)
			default:
				omit(e, noRoom, &v.unseen)
			}
		}
	}
	room = comfortable - v.size()
	for _, around := range surroundings[1:] {
		for _, l := range v.listings {
			if wider := l.render(around); len(wider)-len(l.text) <= room/2 {
				l.text, room = wider, room-len(wider)+len(l.text)
			}
		}
	}
	return v
}

// precedence is lowest for the edits that are shown first.
func (e *edit) precedence() int {
	switch {
	case e.New == nil:
		return 4
	case project.IsProse(e.Path) || project.IsForeign(e.Path):
		return 3
	case !isSource(e.Path):
		return 2
	case looksLikeTest(e.Path):
		return 1
	}
	return 0
}

func (c *change) list(e *edit) *listing {
	l := &listing{edit: e}
	if isBinary(e.oldPath(), e.Old) && e.New != nil {
		l.merged = patch.Merge(nil, c.lines(e.New))
	} else {
		l.merged = patch.Merge(c.lines(e.Old), c.lines(e.New))
	}
	l.text = l.render(surroundings[0])
	return l
}

// render numbers the lines as the change leaves them. Only a deleted file has its old numbers.
func (l *listing) render(around int) string {
	shown := make([]bool, len(l.merged))
	reach := 0
	for i, line := range l.merged {
		if line.Op != ' ' {
			from := max(reach, i-around)
			reach = i + 1 + min(around, len(l.merged)-i-1)
			for j := from; j < reach; j++ {
				shown[j] = true
			}
		}
	}
	var body strings.Builder
	number := 0
	for i, line := range l.merged {
		label := ""
		if line.Op != '-' || l.New == nil {
			number++
			label = fmt.Sprint(number)
		}
		switch {
		case shown[i]:
			fmt.Fprintf(&body, "%5s %c %s\n", label, line.Op, line.Text)
		case i == 0 || shown[i-1]:
			body.WriteString("  ...\n")
		}
	}
	return consult.Fenced(fmt.Sprintf("%q, %s, %s:", l.Path, l.kind(), phrase.Count(number, "line")), body.String())
}

func (e *edit) kind() string {
	kind := "changed"
	switch {
	case e.New == nil:
		return "deleted"
	case e.Old == nil:
		kind = "added"
	case e.from != "":
		kind = fmt.Sprintf("renamed from %q", e.from)
	}
	switch {
	case e.New.Mode&fs.ModeSymlink != 0:
		kind += ", a symbolic link"
	case e.Old != nil && e.Old.Mode != e.New.Mode:
		kind += fmt.Sprintf(", with its mode now %o", e.New.Mode.Perm())
	}
	return kind
}

// numbered lists a file that the change leaves alone.
func numbered(name string, lines []string) string {
	var body strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&body, "%5d   %s\n", i+1, line)
	}
	return consult.Fenced(fmt.Sprintf("%q, %s:", name, phrase.Count(len(lines), "line")), body.String())
}
