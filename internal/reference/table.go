package reference

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Field is one member of an object, at any depth.
type Field struct {
	// Path has [] after a list, and NAME for the key of a map.
	Path, Type, Meaning string
}

// Table writes Markdown, after a blank line. The first row is the heading.
func Table(rows [][]string) string {
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)
	var table strings.Builder
	for i, row := range rows {
		table.WriteString("\n|")
		for _, cell := range row {
			table.WriteString(" " + escape.Replace(cell) + " |")
		}
		if i == 0 {
			table.WriteString("\n|" + strings.Repeat("---|", len(row)))
		}
	}
	return table.String() + "\n"
}

// FieldTable writes a row for each field.
func FieldTable(heading string, fields []Field) string {
	rows := [][]string{{heading, "Type", "Meaning"}}
	for _, field := range fields {
		rows = append(rows, []string{"`" + field.Path + "`", field.Type, field.Meaning})
	}
	return Table(rows)
}

// FieldsOf lists the fields of a file that T is read from or written to, with
// their jsonschema tags as meanings. The opaque types are not looked into: each
// has the name that a reader should see.
func FieldsOf[T any](t testing.TB, opaque map[reflect.Type]string) []Field {
	t.Helper()
	special := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {Type: "object"}}
	for kind, name := range opaque {
		special[kind] = &jsonschema.Schema{Type: name}
	}
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		t.Fatal(err)
	}
	fields := Fields(schema)
	for i, field := range fields {
		// To the library, all that lacks omitempty is required.
		fields[i].Type = strings.Replace(field.Type, required, "", 1)
	}
	return fields
}

// Without drops the fields that another table has.
func Without(fields, others []Field) []Field {
	return slices.DeleteFunc(fields, func(field Field) bool {
		return slices.ContainsFunc(others, func(other Field) bool { return other.Path == field.Path })
	})
}

// WantDescribed fails for each field that has no meaning.
func WantDescribed(t testing.TB, fields []Field) {
	t.Helper()
	for _, field := range fields {
		if field.Meaning == "" {
			t.Errorf("%s has no description: give it a jsonschema tag", field.Path)
		}
	}
}

const required = ", required"

// Fields gives an object rows of its own only once, and only if they would say something.
func Fields(object *jsonschema.Schema) []Field { return fieldsAt("", object, map[string]string{}) }

func fieldsAt(prefix string, object *jsonschema.Schema, seen map[string]string) (fields []Field) {
	for _, name := range object.PropertyOrder {
		field := object.Properties[name]
		kind, inner, path := typeOf(field), field, prefix+name
		if field.Items != nil {
			kind, inner, path = typeOf(field.Items)+" list", field.Items, path+"[]"
		} else if values := field.AdditionalProperties; values != nil && typeOf(values) != "" {
			kind, inner, path = typeOf(values)+" by name", values, path+".NAME"
		}
		if slices.Contains(object.Required, name) {
			kind += required
		}
		shape := strings.Join(inner.PropertyOrder, " ")
		switch same := seen[shape]; {
		case same != "":
			kind, inner = "as `"+same+"`", &jsonschema.Schema{}
		case shape == "":
		case !slices.ContainsFunc(inner.PropertyOrder, func(member string) bool { return inner.Properties[member].Description != "" }):
			kind, inner = kind+" of `"+strings.Join(inner.PropertyOrder, "`, `")+"`", &jsonschema.Schema{}
		default:
			seen[shape] = path
		}
		fields = append(fields, Field{prefix + name, kind, field.Description})
		fields = append(fields, fieldsAt(path+".", inner, seen)...)
	}
	return fields
}

func typeOf(schema *jsonschema.Schema) string {
	types := slices.Clone(schema.Types)
	for _, branch := range schema.AnyOf {
		types = append(types, branch.Type)
	}
	if i := slices.IndexFunc(types, func(name string) bool { return name != "null" }); i >= 0 {
		return types[i]
	}
	return schema.Type
}
