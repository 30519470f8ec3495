package runner

import (
	"fmt"
	"strings"

	"crosscheck/internal/lazy"
)

// testEnding is the part of a file's name by which a runner knows it.
var testEnding = lazy.Regexp(`(([._-](tests?|spec))?\.\w+)?$`)

// FreeTestName numbers a test file's name until it is not taken. A runner still takes it for tests.
func FreeTestName(name string, taken func(string) bool) string {
	ending := testEnding.FindString(name)
	stem := strings.TrimSuffix(name, ending)
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s_%d%s", stem, n, ending)
	}
	return name
}
