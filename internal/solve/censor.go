package solve

import (
	"fmt"
	"sync/atomic"

	"crosscheck/internal/redact"
)

// A censor hides credentials from the models, and remembers whether it had to.
type censor struct {
	redactor *redact.Redactor
	hid      atomic.Bool
}

func (c *censor) hide(text string) string {
	hidden := c.redactor.Credentials(text)
	if hidden != text {
		c.hid.Store(true)
	}
	return hidden
}

// checkMarkers refuses text that puts a marker where a real value belongs. If
// nothing was hidden, a marker is the model's own word, as in a log scrubber.
func (c *censor) checkMarkers(name, before, after string) error {
	if c.hid.Load() && redact.AddsMarker(before, after) {
		return fmt.Errorf("%s would get a redaction marker in place of a real value: send a diff that leaves those lines alone", name)
	}
	return nil
}
