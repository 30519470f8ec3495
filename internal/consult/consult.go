// Package consult is how workflows ask models: it reports each answer, and
// gets replies in a given shape.
//
// Start with a [Caller]. A reply from [Structured] has the shape that was asked
// for, and is as untrusted as any other.
package consult

import (
	"context"
	"fmt"
	"strings"

	"crosscheck/panel"
)

// A Caller is what one tool call lends to a workflow. No field may be nil, and
// the functions must be safe for concurrent use.
type Caller struct {
	Panel    *panel.Panel
	Budget   *panel.Budget
	Progress func(message string)
	// OnAnswer hears of each answer as soon as it has ended.
	OnAnswer func(panel.Answer)
}

// Ask puts one request to one member.
func (c Caller) Ask(ctx context.Context, m panel.Member, r panel.Request) panel.Answer {
	answer := c.Panel.Ask(ctx, c.Budget, m, r)
	c.OnAnswer(answer)
	return answer
}

// Fenced quotes text in a fence that nothing in it can close.
func Fenced(label, text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fmt.Sprintf("%s\n%s\n%s\n%s\n\n", label, fence, strings.TrimSuffix(text, "\n"), fence)
}

// Listing is [Fenced] for the first most lines, and counts the rest.
func Listing(label string, lines []string, most int) string {
	text := strings.Join(lines[:min(len(lines), most)], "\n")
	if more := len(lines) - most; more > 0 {
		text += fmt.Sprintf("\n(and %d more)", more)
	}
	return Fenced(label, text)
}
