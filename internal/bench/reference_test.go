package bench

import (
	"testing"

	"crosscheck/internal/reference"
)

func TestReferenceHasEveryFieldOfEachFile(t *testing.T) {
	// The fields of Result are on the page of the tools.
	reference.WantFormat(t, "run header", reference.Without(reference.FieldsOf[Header](t, nil), reference.FieldsOf[Result](t, nil)))
	reference.WantFormat(t, "run row", reference.FieldsOf[Row](t, nil))
	reference.WantFormat(t, "recording header", reference.FieldsOf[recordingHeader](t, nil))
	reference.WantFormat(t, "recorded answer", reference.FieldsOf[recorded](t, nil))
	reference.WantFormat(t, "baseline", reference.FieldsOf[baseline](t, nil))
}
