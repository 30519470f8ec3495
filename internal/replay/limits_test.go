package replay

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// endless gives whatever the buffer holds, which costs nothing.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAPipedLogEndsAtItsLimit(t *testing.T) {
	for size, want := range map[int64]string{maxPipedBytes: "<nil>", maxPipedBytes + 1: "stdin gave over 4 GB"} {
		if _, err := copyPiped(io.Discard, io.LimitReader(endless{}, size), "stdin"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: error = %v, want %q", size, err, want)
		}
	}
}
