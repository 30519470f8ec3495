package agentspec

import (
	"reflect"
	"testing"

	"crosscheck/internal/reference"
)

func TestReferenceHasEveryKeyOfAHostContext(t *testing.T) {
	own := reference.FieldsOf[Context](t, map[reflect.Type]string{reflect.TypeFor[Policy](): "object"})
	// The keys of Host are on the page of the config.
	reference.WantFormat(t, "host context", reference.Without(own, reference.FieldsOf[Host](t, nil)))
}
