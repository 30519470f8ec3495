package project

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/reference"
)

func TestReferenceHasEveryKey(t *testing.T) {
	fields := reference.FieldsOf[File](t, map[reflect.Type]string{reflect.TypeFor[oneOrAll](): "string, or a list"})
	settings := reference.FieldsOf[Settings](t, nil)
	reference.WantFormat(t, "project.json", slices.DeleteFunc(fields, func(field reference.Field) bool {
		return slices.ContainsFunc(settings, func(setting reference.Field) bool {
			return setting.Path == strings.TrimPrefix(field.Path, "suites[].")
		})
	}))
	reference.WantFormat(t, "project.json settings", settings)
}
