package patch

import (
	"fmt"
	"strings"

	"crosscheck/internal/lazy"
)

// A parser finds the edits in a text and accounts for every other line.
type parser struct {
	files       listing
	defaultPath string
	repairs     *repairs

	edits  []*edit
	commit int
	above  []string // the prose since the last edit, which may name the next file

	exposed    bool  // the last edit ended in a hunk that no fence closed
	listedSeen bool  // list items were passed over since the last edit
	stray      error // the first line that looks like a change and is in no hunk
}

// A region is the whole text, or a fenced or indented part of it.
type region struct {
	lines  []string // with their endings
	offset int      // how many lines of the text come before it
	depth  int
	fence  *fence // the innermost fence around it, if any
	closed bool   // that fence is closed
}

// at returns line i without its ending, or "" past the end.
func (r *region) at(i int) string {
	if i >= len(r.lines) {
		return ""
	}
	return strings.TrimSuffix(chomp(r.lines[i]), "\r")
}

func (r *region) isCRLF(i int) bool { return ending(r.lines[i]) == "\r\n" }

// content returns line i as part of a file: always terminated, and without
// the CR that it gained if the patch as a whole was converted to CRLF.
func (r *region) content(i int, crlf bool) string {
	line := r.lines[i]
	switch {
	case crlf:
		return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") + "\n"
	case ending(line) == "":
		return line + "\n"
	}
	return line
}

func (r *region) skipBlank(i int) int {
	for i < len(r.lines) && isBlank(r.lines[i]) {
		i++
	}
	return i
}

// endsAt reports whether the text stops at line i with no fence to mark its end.
func (r *region) endsAt(i int) bool { return !r.closed && r.skipBlank(i) >= len(r.lines) }

func (r *region) where(i int) string { return fmt.Sprintf("patch line %d", r.offset+i+1) }

func (r *region) errorf(i int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", r.where(i), fmt.Errorf(format, args...))
}

func parse(text string, files listing, defaultPath string, notes *repairs) ([]*edit, error) {
	p := &parser{files: files, defaultPath: defaultPath, repairs: notes}
	lines := splitLines(text)
	if err := p.scan(&region{lines: lines}, 0); err != nil {
		if len(lines) == 1 && startAfterCR.MatchString(text) { // the whole patch was taken for its first header
			return nil, noPatchIn(text)
		}
		return nil, err
	}
	if len(p.edits) == 0 {
		return nil, noPatchIn(text)
	}
	if p.stray != nil {
		return nil, p.stray
	}
	p.edits[len(p.edits)-1].last = true
	return p.edits, nil
}

const patchStart = `(diff --git |\+\+\+ |@@ |\*\*\* Begin Patch|<{5,} SEARCH)`

var (
	startAfterCR    = lazy.Regexp(`\r` + patchStart)
	startAfterQuote = lazy.Regexp(`(?m)^(> ?)+` + patchStart)
)

// noPatchIn names the cause, if the text has a patch in a form that is not read.
func noPatchIn(text string) error {
	switch {
	case startAfterCR.MatchString(text):
		return fmt.Errorf("%w: its lines end in CR alone (save it with LF or CRLF line ends)", ErrNoPatch)
	case startAfterQuote.MatchString(text):
		return fmt.Errorf(`%w: its lines are quoted with ">", as in a reply to mail (remove the quoting, or send the original)`, ErrNoPatch)
	}
	return fmt.Errorf("%w (send a unified diff, a `*** Begin Patch` block or search/replace blocks, without colour codes)", ErrNoPatch)
}

func (p *parser) scan(r *region, i int) (err error) {
	for i < len(r.lines) && err == nil {
		i, err = p.step(r, i)
	}
	return err
}

// step reads whatever starts at line i and returns the line after it.
func (p *parser) step(r *region, i int) (int, error) {
	line := r.at(i)
	if reason := unsupported(line); reason != "" {
		return 0, r.errorf(i, "%q: %s", show(line), reason)
	}
	switch {
	case r.startsCommit(i):
		return p.commitMessage(r, i)
	case strings.HasPrefix(line, gitHeader):
		return p.gitDiff(r, i)
	case r.startsFileHeader(i):
		return p.plainDiff(r, i)
	case isHunkHeader(line):
		return p.namelessHunks(r, i)
	case startsEnvelope(line):
		return p.envelope(r, i)
	case isSearchMarker(line):
		return p.searchReplace(r, i)
	case r.startsSignature(i), p.commit > 0 && line == signatureRule:
		p.exposed = false
		return i + 1, nil
	}
	if f, ok := opensFence(line); ok && r.depth < maxNesting {
		return p.fenced(r, i, f)
	}
	if r.startsIndentedPatch(i) {
		return p.indented(r, i)
	}
	p.prose(r, i)
	return i + 1, nil
}

func (p *parser) add(e *edit) {
	e.commit = p.commit
	p.edits = append(p.edits, e)
	p.above, p.exposed, p.listedSeen = nil, false, false
}

func (p *parser) fenced(r *region, i int, f fence) (int, error) {
	body, closed := f.body(r.lines[i+1:])
	inner := &region{lines: body, offset: r.offset + i + 1, depth: r.depth + 1, fence: &f, closed: closed}
	if !closed && p.listedSeen {
		// A fence too many: the one that seemed to end the diff may have been a line of it.
		p.flag(r.errorf(i, "this code fence has no partner, so the end of the diff is unclear (put the diff in a fence of four backticks)"))
	}
	// A bare word is a language, even if some file has that name.
	if label := strings.TrimLeft(stripped(r.at(i)), "`~"); strings.ContainsAny(label, "./") {
		p.remember(label)
	}

	edits, next := len(p.edits), 0
	var err error
	if f.isDiff() && inner.holdsOnlyChanges() {
		next, err = p.namelessHunks(inner, 0)
	}
	if err == nil {
		err = p.scan(inner, next)
	}
	if !closed && len(p.edits) > edits {
		p.repairs.add("read a code fence that is never closed", r.where(i))
	}
	return i + len(body) + 2, err
}

// holdsOnlyChanges reports whether r is a hunk with no header of any kind.
func (r *region) holdsOnlyChanges() bool {
	changes := false
	for i := range r.lines {
		if r.startsSection(i) || r.startsFileHeader(i) || isSearchMarker(r.at(i)) {
			return false
		}
		changes = changes || isChange(r.at(i))
	}
	return changes
}

func (r *region) startsIndentedPatch(i int) bool {
	indent := indentOf(r.at(i))
	line := r.at(i)[len(indent):]
	return indent != "" && (hasAnyPrefix(line, gitHeader, "@@ -") || startsEnvelope(line) || isSearchMarker(line) ||
		strings.HasPrefix(line, "--- ") && strings.HasPrefix(r.at(i+1), indent+"+++ "))
}

func (p *parser) indented(r *region, i int) (int, error) {
	if r.depth >= maxNesting {
		return 0, r.errorf(i, "the patch is nested more than %d deep (send it by itself)", maxNesting)
	}
	indent, end := indentOf(r.at(i)), i
	for end < len(r.lines) && (isBlank(r.lines[end]) || strings.HasPrefix(r.lines[end], indent)) {
		end++
	}
	p.repairs.add("removed the patch's own indentation", r.where(i))
	inner := &region{lines: dedent(r.lines[i:end], indent), offset: r.offset + i, depth: r.depth + 1, fence: r.fence, closed: r.closed}
	return end, p.scan(inner, 0)
}

// startsSection reports whether line i starts something, and cannot be a line of a hunk.
func (r *region) startsSection(i int) bool {
	line := r.at(i)
	return isHunkHeader(line) || hasAnyPrefix(line, "diff -", "Index: ") || startsEnvelope(line) ||
		isSearchMarker(line) && line[0] == '<' || r.startsCommit(i) || unsupported(line) != ""
}

var (
	onlyIn         = lazy.Regexp(`^Only in (\S+|.*/.*): .`)
	submoduleLog   = lazy.Regexp(`^Submodule .* ([0-9a-f]{7,}\.\.|contains (modified|untracked) content)`)
	uncomparedPair = lazy.Regexp(`^(File .* is a .* while file .* is a |(Files|Symbolic links) .* and .* differ$)`)
)

const noSubmodules = "a submodule change cannot be applied (send a patch to the files themselves)"

// unsupported explains a line that announces a change which the patch does not carry.
func unsupported(line string) string {
	switch {
	case hasAnyPrefix(line, "diff --cc ", "diff --combined ", "@@@ -", "* Unmerged path "):
		return "a combined diff of a merge cannot be applied (diff against one parent)"
	case hasAnyPrefix(line, "Binary files ", "Binary file ") && (strings.HasSuffix(line, " differ") || strings.HasSuffix(line, " has changed")):
		return "the patch holds no data for this binary file (make it with `git diff --binary`)"
	case strings.HasPrefix(line, "Only in ") && onlyIn.MatchString(line):
		return "the patch holds no content for this file (make it with `diff -ruN`)"
	case hasAnyPrefix(line, "File", "Symbolic ") && uncomparedPair.MatchString(line):
		return "the patch holds no content for this change (make it with `git diff --binary`)"
	case strings.HasPrefix(line, "Submodule ") && submoduleLog.MatchString(line):
		return noSubmodules
	case line == "***************":
		return "a context diff cannot be applied (make it with `diff -u`)"
	}
	return ""
}
