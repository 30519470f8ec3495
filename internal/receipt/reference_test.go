package receipt

import (
	"testing"

	"crosscheck/internal/reference"
)

func TestReferenceHasEveryField(t *testing.T) {
	reference.WantFormat(t, "envelope", reference.FieldsOf[envelope](t, nil))
	reference.WantFormat(t, "statement", reference.FieldsOf[Statement](t, nil))
}
