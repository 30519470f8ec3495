package runner

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	// keptOutput is how much of each end of a stream is kept as Report.Output.
	keptOutput   = 256 << 10
	keptPerTest  = 32 << 10
	maxEventLine = 1 << 20
)

// A clip keeps the two ends of a text of any length.
type clip struct {
	// keep is the size of each end.
	keep       int
	head, tail []byte
	dropped    int
}

func (c *clip) add(text string) {
	fits := min(len(text), c.keep-len(c.head))
	c.head = append(c.head, text[:fits]...)
	c.tail = append(c.tail, text[fits:]...)
	if len(c.tail) > 2*c.keep {
		c.shorten()
	}
}

func (c *clip) shorten() {
	if extra := len(c.tail) - c.keep; extra > 0 {
		c.dropped += extra
		c.tail = bytes.Clone(c.tail[extra:])
	}
}

func (c *clip) size() int { return len(c.head) + len(c.tail) }

// String cuts between words, since half a secret would get past redaction.
func (c *clip) String() string {
	if c.shorten(); c.dropped == 0 {
		return string(c.head) + string(c.tail)
	}
	head := c.head[:bytes.LastIndexAny(c.head, " \n")+1]
	tail := bytes.TrimLeftFunc(c.tail, func(r rune) bool { return r != ' ' && r != '\n' })
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, c.dropped+c.size()-len(head)-len(tail), tail)
}

// A lineWriter hands a stream to take, line by line. A line that is longer than
// maxEventLine comes in pieces.
type lineWriter struct {
	take    func(line string)
	partial strings.Builder
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.partial.Write(piece)
		if piece[len(piece)-1] == '\n' || w.partial.Len() > maxEventLine {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if line := w.partial.String(); line != "" {
		w.partial.Reset()
		w.take(line)
	}
}
