package review

import (
	"fmt"
	"path"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/phrase"
	"crosscheck/internal/verify"
)

const (
	// maxCommentBytes is under GitHub's 65,536 characters, with room for a few lines of the caller's.
	maxCommentBytes = 60_000
	// maxHeadBytes bounds each part that comes before the findings, and the one after.
	maxHeadBytes = 3_000
	wrapColumn   = 100
	// CommentMarker starts the Markdown, so that a CI job can find its earlier comment.
	CommentMarker = "<!-- crosscheck-review -->"
)

var plainExtension = lazy.Regexp(`^[a-z]{1,6}$`)

// Markdown writes the review as a pull request comment. Every word that came
// from a model, the change or a test is in a code span or block, where GitHub
// makes no mention, link, image or HTML of it.
func (r Result) Markdown() string {
	head := CommentMarker + "\n## crosscheck review: " + r.headline() + "\n\n"
	if !r.Complete() {
		head += "> [!WARNING]\n> This is not a clean review: there may be faults that it could not find or test.\n\n"
	}
	head += block("text", clip(wrapped(r.Summary), maxHeadBytes))
	foot := r.markdownFoot()

	// Findings get their details in order of importance, once each has its heading.
	room := maxCommentBytes - len(head) - len(foot) - len(cutNote(0, 0)) - 100
	var parts []string
	for _, f := range r.Findings {
		if heading := f.heading(); len(heading) <= room {
			parts, room = append(parts, heading), room-len(heading)
			continue
		}
		break
	}
	shortened := 0
	for i := range parts {
		if body := r.Findings[i].body(); len(body) <= room {
			parts[i], room = parts[i]+body, room-len(body)
		} else {
			shortened++
		}
	}
	if dropped := len(r.Findings) - len(parts); shortened+dropped > 0 {
		parts = append(parts, cutNote(shortened, dropped))
	}
	return head + strings.Join(parts, "") + foot
}

func cutNote(shortened, dropped int) string {
	return fmt.Sprintf("**To fit in a comment, %s lost their details and %d were left out.** The JSON and SARIF have them all.\n\n", phrase.Count(shortened, "finding"), dropped)
}

// headline has only our own words.
func (r Result) headline() string {
	rejected := ""
	if len(r.Rejected) > 0 {
		rejected = fmt.Sprintf(", %d rejected", len(r.Rejected))
	}
	switch {
	case r.Complete() && len(r.Panel) == 0:
		return nothingReviewed
	case r.Complete():
		return tally(r.Findings) + rejected
	case r.Verdict == verify.Invalid:
		return "not run"
	case len(r.Findings) > 0:
		return "incomplete, with " + tally(r.Findings) + rejected
	}
	return "incomplete" + rejected
}

func (f Finding) heading() string {
	return fmt.Sprintf("### %s, %s: %s\n\n%s\n\n", capitalised(f.Status.Label()), f.Severity, span(f.String()), span(f.Title))
}

func (f Finding) body() string {
	text := strings.TrimSpace(f.Detail + "\n\n" + capitalised(f.Reason) + ".")
	out := block("text", wrapped(text))
	for _, report := range f.FoundBy {
		out += fmt.Sprintf("- Found by %s: %s, %s", span(report.Name()), report.Status.Label(), report.Severity)
		if report.Title != f.Title {
			out += ", as " + span(report.Title)
		}
		out += "\n"
	}
	for _, receipt := range f.Receipts {
		out += fmt.Sprintf("- Receipt, %s: %s\n", strings.ReplaceAll(receipt.On, "_", " "), span(fmt.Sprintf("%.12s", receipt.ID)))
	}
	out += "\n"
	if f.Status == Reproduced {
		language := strings.TrimPrefix(path.Ext(f.TestPath), ".")
		if !plainExtension.MatchString(language) {
			language = "text"
		}
		out += block("text", f.Failure) + folded("The test, ready to add", span(f.TestPath)+"\n\n"+block(language, f.TestCode))
	}
	if f.Fix != "" {
		out += folded("A fix with which it passes", block("diff", f.Fix))
	}
	return out
}

func (r Result) markdownFoot() string {
	var lines []string
	if r.TrustedCommit != nil {
		lines = append(lines, fmt.Sprintf("Change: %s since %.12s", phrase.Count(r.ChangedFiles, "file"), *r.TrustedCommit))
	}
	for _, reviewer := range r.Panel {
		lines = append(lines, "Reviewer: "+reviewer.String())
	}
	if len(r.Withheld) > 0 {
		lines = append(lines, "Withheld as secret: "+listOf(r.Withheld))
	}
	for _, note := range r.Notes {
		lines = append(lines, "Note: "+note)
	}
	for _, n := range r.Notices {
		lines = append(lines, "Notice: "+strings.TrimPrefix(n.Path+": "+n.Detail, ": "))
	}
	for _, rejected := range r.Rejected {
		lines = append(lines, "Rejected: "+rejected.String())
	}
	for _, left := range r.LeftOut {
		lines = append(lines, "Not shown: "+left.File+": "+left.Reason)
	}
	if len(lines) == 0 {
		return ""
	}
	return folded("What was reviewed", block("text", clip(wrapped(r.ScopeCaveat+"\n\n"+strings.Join(lines, "\n")), maxHeadBytes)))
}

func (r Reviewer) String() string {
	if r.Error != "" {
		return fmt.Sprintf("%s:%s gave no review: %s", r.Provider, r.Model, r.Error)
	}
	return fmt.Sprintf("%s:%s, %s", r.Provider, r.Model, phrase.Count(r.Findings, "finding"))
}

func (r Rejection) String() string {
	return fmt.Sprintf("%q from %s:%s: %s", r.Title, r.Provider, r.Model, r.Reason)
}

func folded(label, markdown string) string {
	return "<details><summary>" + label + "</summary>\n\n" + markdown + "</details>\n\n"
}

// block quotes text in a fence that it cannot close.
func block(language, text string) string {
	if text = visible(strings.TrimRight(text, "\n")); text == "" {
		return ""
	}
	// Renderers stop counting a fence's length at 255.
	text = longTicks.ReplaceAllStringFunc(text, func(ticks string) string { return ticks + " " })
	fence := strings.Repeat("`", max(longestTicks(text), 2)+1)
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

var longTicks = lazy.Regexp("`{40}")

// span quotes one line. Its backticks become apostrophes, so no renderer can end it early.
func span(text string) string {
	return "` " + strings.ReplaceAll(visible(phrase.OneLine(text)), "`", "'") + " `"
}

func longestTicks(text string) (longest int) {
	for run := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

// wrapped breaks long lines at spaces, since a code block does not.
func wrapped(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		column := 0
		for word := range strings.SplitAfterSeq(line, " ") {
			if column > 0 && column+len(word) > wrapColumn {
				out.WriteByte('\n')
				column = 0
			}
			out.WriteString(word)
			column += len(word)
		}
	}
	return strings.ReplaceAll(out.String(), " \n", "\n")
}
