package doctor

import (
	"reflect"
	"testing"

	"crosscheck/internal/reference"
	"crosscheck/sandbox"
)

func TestReferenceHasEveryFieldOfAnAudit(t *testing.T) {
	reference.WantFormat(t, "audit", reference.FieldsOf[Audit](t, map[reflect.Type]string{reflect.TypeFor[sandbox.Isolation](): "object"}))
}
