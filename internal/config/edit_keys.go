package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/shell"
	"crosscheck/internal/strictjson"
)

// Set gives a dotted key the value that a person typed: plain text for a string,
// a list with commas, or JSON. It returns that value as JSON.
func (e *Edit) Set(key, typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	path, kind, err := resolveKey(key, typed == "null" || strings.HasPrefix(typed, "{"))
	if err != nil {
		return "", err
	}
	value, err := typedAsJSON(key, typed, kind)
	if err != nil {
		return "", err
	}
	return value, e.put(path, value)
}

// setValue is [Edit.Set] for a program, which has the steps of the key and a Go value.
func (e *Edit) setValue(value any, path ...string) error {
	if list, ok := value.([]string); ok {
		return e.put(path, jsondoc.List(list))
	}
	return e.put(path, string(jsondoc.Encode(value)))
}

// Unset removes a key, even one that the loader refuses, and reports whether it was there.
func (e *Edit) Unset(key string) (bool, error) {
	text, err := e.object()
	if err != nil {
		return false, err
	}
	path := strings.Split(key, ".")
	if valueAt(text, path) == "" {
		if path, _, err = resolveKey(key, true); err != nil || valueAt(text, path) == "" {
			return false, err
		}
	}
	e.settings.replace(without(text, path))
	return true, nil
}

func (e *Edit) put(path []string, value string) error {
	text, err := e.object()
	if err == nil {
		e.settings.replace(withValue(text, path, value, e.settings.newline()))
	}
	return err
}

// object returns the config file's text, if it is a JSON object that can be spliced.
func (e *Edit) object() (string, error) {
	text := e.settings.text
	switch bare := strings.TrimSpace(text); {
	case bare == "", bare == "null":
		return "{}" + e.settings.newline(), nil
	case bare[0] == '{' && json.Valid([]byte(text)):
		return text, nil
	}
	_, err := e.Loaded()
	return "", errors.Join(errors.New("the file has to be mended by hand first"), err)
}

// resolveKey returns the steps of a dotted key, and its type. The name of a map's
// entry may hold dots itself, as in prices.gpt-6.1-sol.input: with wholeEntry, a
// last step that is no field counts as part of that name.
func resolveKey(key string, wholeEntry bool) (path []string, t reflect.Type, err error) {
	t = reflect.TypeFor[Config]()
	for steps := strings.Split(key, "."); len(steps) > 0; {
		step, taken := steps[0], 1
		switch t.Kind() {
		case reflect.Struct:
			field, known := keysOf(t)[step]
			if !known {
				return nil, nil, unknownKey(key, path, step, t)
			}
			t = field
		case reflect.Map:
			t, taken = t.Elem(), len(steps)
			if t.Kind() == reflect.Map {
				taken = 1
			} else if t.Kind() == reflect.Struct && taken > 1 && (keysOf(t)[steps[taken-1]] != nil || !wholeEntry) {
				taken--
			}
			if step = strings.Join(steps[:taken], "."); step == "" || step[0] == '_' {
				return nil, nil, fmt.Errorf("%s: a name there cannot be empty, or start with the _ of a comment; choose another", strings.Join(path, "."))
			}
		default:
			return nil, nil, fmt.Errorf("%s has no keys inside it; set it as a whole", strings.Join(path, "."))
		}
		if path, steps = append(path, step), steps[taken:]; t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return path, t, nil
}

func keysOf(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			keys[name] = field.Type
		}
	}
	return keys
}

// Keys lists the dotted keys of the file, down to its maps and lists.
func Keys() []string { return keysUnder("", reflect.TypeFor[Config]()) }

func keysUnder(prefix string, t reflect.Type) (keys []string) {
	fields := keysOf(t)
	for _, name := range sortedKeys(fields) {
		if fields[name].Kind() == reflect.Struct {
			keys = append(keys, keysUnder(prefix+name+".", fields[name])...)
		} else {
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func unknownKey(key string, parents []string, step string, in reflect.Type) error {
	if name, _, _ := strings.Cut(key, "="); shell.IsVariable(name) && name == strings.ToUpper(name) && strings.Contains(name, "_") && !looksLikeKey(name) {
		return fmt.Errorf("%s is a variable for .env, and no key of the config; use `crosscheck setup`, which keeps keys off the command line", name)
	}
	valid, all := sortedKeys(keysOf(in)), Keys()
	near := strictjson.Closest(key, all)
	if sibling := strictjson.Closest(step, valid); near == "" && sibling != "" {
		near = strings.Join(append(parents, sibling), ".")
	}
	if i := slices.IndexFunc(all, func(known string) bool { return strings.HasSuffix(known, "."+key) }); i >= 0 {
		near = all[i]
	}
	if near != "" {
		return fmt.Errorf("unknown key %s; did you mean %q?", quote(key), near)
	}
	return fmt.Errorf("unknown key %s; the valid keys there are %s", quote(key), strings.Join(valid, ", "))
}

// typedAsJSON passes a value of the wrong type on as a string, for the loader to explain.
func typedAsJSON(key, typed string, t reflect.Type) (string, error) {
	var list []string
	var compact bytes.Buffer
	isJSON, kind := json.Compact(&compact, []byte(typed)) == nil, t.Kind()
	isList := kind == reflect.Slice && t.Elem().Kind() == reflect.String
	number, notNumber := strconv.ParseFloat(typed, 64)
	switch {
	case typed == "null":
		return typed, nil
	case kind == reflect.String && (!isJSON || typed[0] != '"'):
		return string(jsondoc.Encode(typed)), nil
	case isList && json.Unmarshal([]byte(typed), &list) == nil:
		return jsondoc.List(list), nil
	case isList && key == "redaction.patterns_extra" && !strings.HasPrefix(typed, `["`):
		return jsondoc.List([]string{typed}), nil // a comma is part of the pattern
	case isList && !strings.HasPrefix(typed, "["):
		return jsondoc.List(splitList(typed)), nil
	case isJSON:
		return compact.String(), nil
	case kind == reflect.Struct, kind == reflect.Map, kind == reflect.Slice:
		return "", fmt.Errorf(`%s: the value is not JSON; write it in single quotes, as in '["a", "b"]' or '{"key": 1}'`, key)
	case kind == reflect.Bool && (strings.EqualFold(typed, "true") || strings.EqualFold(typed, "false")):
		return strings.ToLower(typed), nil
	case notNumber == nil && number-number == 0: // such as .5, but not NaN or Inf
		return string(jsondoc.Encode(number)), nil
	}
	return string(jsondoc.Encode(typed)), nil
}

// splitList leaves the commas of a glob's {a,b} alone.
func splitList(typed string) (items []string) {
	depth, start := 0, 0
	for i, c := range typed + "," {
		switch {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && (depth <= 0 || i == len(typed)):
			if item := strings.TrimSpace(typed[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

// Value returns the JSON of a dotted key's value, with the defaults filled in.
func (c *Config) Value(key string) (string, error) {
	path, _, err := resolveKey(key, true)
	if err != nil {
		return "", err
	}
	if value := valueAt(string(jsondoc.Encode(c)), path); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("%s is not set; see `crosscheck config show %s`", quote(key), path[0])
}
