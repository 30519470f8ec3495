package patch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// nearest describes the text that comes closest to want, in linear time.
func (d *document) nearest(want []hunkLine, h *hunk) string {
	if len(d.lines) == 0 {
		return "the file is empty"
	}
	stated := max(h.oldStart-1, 0)
	at, ok := d.mostSharedLines(want, stated)
	if !ok {
		at = d.mostSimilarLine(want, stated)
	}
	return d.describe(want, at, h.form)
}

// mostSharedLines lets each wanted line vote for the starts that would put it on its like.
func (d *document) mostSharedLines(want []hunkLine, stated int) (best int, ok bool) {
	const votesPerLine, voters = 32, 2000
	votes := map[int]int{}
	for i, l := range want[:min(len(want), voters)] {
		found := d.linesLike(l.text)
		if isBlank(l.text) || len(found) == 0 {
			continue
		}
		// A common line votes only near the stated place, and for less.
		middle, _ := slices.BinarySearch(found, stated+i)
		weight := 1 + votesPerLine/len(found)
		for _, line := range found[max(middle-votesPerLine, 0):min(middle+votesPerLine, len(found))] {
			at := line - i
			votes[at] += weight
			if !ok || votes[at] > votes[best] || votes[at] == votes[best] && distance(at, stated) < distance(best, stated) {
				best, ok = at, true
			}
		}
	}
	return best, ok
}

func distance(a, b int) int { return max(a-b, b-a) }

// mostSimilarLine finds the line that shares most byte pairs with the longest wanted one.
func (d *document) mostSimilarLine(want []hunkLine, stated int) int {
	longest := 0
	for i, l := range want {
		if len(l.text) > len(want[longest].text) {
			longest = i
		}
	}
	text := stripped(want[longest].text)
	pairs := new([256][256]bool)
	for i := 1; i < len(text); i++ {
		pairs[text[i-1]][text[i]] = true
	}
	best, bestScore := min(stated, len(d.lines)-1), 0.0
	for n, line := range d.lines {
		line, shared := stripped(line), 0
		for i := 1; i < len(line); i++ {
			if pairs[line[i-1]][line[i]] {
				shared++
			}
		}
		if score := float64(min(shared, len(text))) / float64(len(line)+len(text)+1); score > bestScore {
			best, bestScore = n-longest, score
		}
	}
	return best
}

// describe shows the file around the first line that differs from want, placed at index at.
func (d *document) describe(want []hunkLine, at int, form hunkForm) string {
	differs := -1
	for i, l := range want {
		if n := at + i; n < 0 || n >= len(d.lines) || d.fitLine(l, n, form)&^(throughMask|trailingSpace) != 0 {
			differs = i
			break
		}
	}
	line := min(max(at+max(differs, 0), 0), len(d.lines)-1)
	text := fmt.Sprintf("the nearest text is at line %d", line+1)
	if differs >= 0 {
		text += ", where the patch has " + strconv.Quote(shortened(visible(want[differs].text)))
	}
	return text + ":\n" + d.excerpt(line-contextLines, line+contextLines+1)
}

// excerpt numbers and masks a few of the file's lines.
func (d *document) excerpt(from, to int) string {
	const most = 2*contextLines + 1
	var out []string
	for i := max(from, 0); i < min(to, len(d.lines)) && len(out) < most; i++ {
		out = append(out, fmt.Sprintf("%6d | %s", i+1, show(d.shown(i))))
	}
	return strings.Join(out, "\n")
}
