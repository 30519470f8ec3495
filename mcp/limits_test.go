package mcp

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestALineEndsAtItsLimit(t *testing.T) {
	zeros := make([]byte, maxLineBytes+1)
	twoLines := func(n int) (int64, error) {
		return io.Copy(io.Discard, &lineBound{from: io.MultiReader(
			bytes.NewReader(zeros[:maxLineBytes]), strings.NewReader("\n{"), bytes.NewReader(zeros[:n-1]), strings.NewReader("\n"))})
	}
	if n, err := twoLines(maxLineBytes); err != nil || n != 2*(maxLineBytes+1) {
		t.Errorf("at the limit, it read %d bytes: %v", n, err)
	}
	if _, err := twoLines(maxLineBytes + 1); !strings.Contains(fmt.Sprint(err), "over the limit of 65 MB") {
		t.Errorf("error = %v", err)
	}
}
