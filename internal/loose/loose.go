// Package loose reads decoded JSON, TOML or YAML whose shape is not known.
// What has the wrong type reads as absent, and is left for the file's own tool to report.
package loose

import (
	"maps"
	"slices"
)

// At follows keys through nested tables.
func At(value any, keys ...string) any {
	for _, key := range keys {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

// Table returns the table that keys lead to.
func Table(value any, keys ...string) map[string]any {
	table, _ := At(value, keys...).(map[string]any)
	return table
}

// Text returns the string that keys lead to.
func Text(value any, keys ...string) string {
	text, _ := At(value, keys...).(string)
	return text
}

// Items takes a single value as a list of one.
func Items(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

// Leaves lists the strings in values, at any depth, with a table's in the order of its keys.
func Leaves(values ...any) (found []string) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			found = append(found, value)
		case []any:
			found = append(found, Leaves(value...)...)
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				found = append(found, Leaves(value[key])...)
			}
		}
	}
	return found
}
