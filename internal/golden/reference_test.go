package golden

import (
	"reflect"
	"testing"

	"crosscheck/internal/reference"
)

func TestReferenceHasEveryKey(t *testing.T) {
	reference.WantFormat(t, "golden", reference.FieldsOf[document](t, map[reflect.Type]string{reflect.TypeFor[scalar](): "string or number"}))
}
