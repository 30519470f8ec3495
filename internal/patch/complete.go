package patch

import (
	"fmt"
	"slices"
)

// checkListed refuses a line that was read as prose but could remove a line of the file.
func (d *document) checkListed(listed []string) error {
	for _, line := range listed {
		if found := d.linesLike(line[1:]); len(found) > 0 && !isBlank(line[1:]) {
			return fmt.Errorf("%q after the last hunk may be prose or may remove line %d (correct the hunk's counts, and put the diff in a code fence)", show(line), found[0]+1)
		}
	}
	return nil
}

// checkComplete refuses a hunk that seems to have lost its end.
func (d *document) checkComplete(placed []*placement, hash hashCheck) error {
	wrongHash := hash == hashWrong
	for _, p := range placed {
		switch h := p.hunk; {
		case hash == hashRight:
		case wrongHash && h.torn && h.lines[len(h.lines)-1].op == '+':
			return fmt.Errorf("hunk %d: its last line has no newline and the result differs from the index line's hash, "+
				"so the patch looks cut off (send all of it; if it is whole, end it with a newline)", h.number)
		case h.openEnded && h.numbered && d.looksCutOff(p, wrongHash):
			return fmt.Errorf("hunk %d: its header counts %d old and %d new lines, but it stops after %d and %d, so the patch looks cut off "+
				"(send all of it; if it is whole, correct the counts or close it with a code fence)",
				h.number, h.oldCount, h.newCount, len(p.before), len(h.after()))
		}
	}
	return nil
}

// looksCutOff tells a truncated hunk from a miscounted one. Both have fewer
// lines than their header says, so it asks what the missing lines would be.
func (d *document) looksCutOff(p *placement, wrongHash bool) bool {
	h := p.hunk
	missingOld, missingNew := h.oldCount-len(p.before), h.newCount-len(h.after())
	end := p.at + len(p.before)
	if missingOld < 0 || missingNew < 0 || end+missingOld > len(d.lines) {
		return false // no longer hunk could have had this header
	}
	leading, trailing := h.margins()
	balanced := missingOld == missingNew
	switch {
	case missingOld == 0 && trailing > 0 && end < len(d.lines):
		return false // it has its closing context: an added line was taken out
	case wrongHash:
		return true
	case balanced && !slices.ContainsFunc(d.lines[end:end+missingOld], func(line string) bool { return !isBlank(line) }):
		return false // blank context, trimmed from the end of the text
	case h.torn && trailing == 0:
		return true
	case trailing > 0 && trailing >= min(leading, contextLines):
		return false
	case balanced && leading == contextLines && p.offset() == 0:
		return trailing+missingOld > contextLines // more than the closing context is gone
	}
	return !balanced || h.lines[len(h.lines)-1].op == '-'
}
