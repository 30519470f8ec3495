package phrase

import "strings"

// Isolation describes a sandbox. image may be empty.
func Isolation(backend, runtime, image string, unenforced []string) string {
	text := backend + " (" + runtime + ")"
	if image != "" {
		text += ", image " + image
	}
	if len(unenforced) > 0 {
		text += "; not enforced: " + strings.Join(unenforced, ", ")
	}
	return text
}
