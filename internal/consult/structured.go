package consult

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/panel"
)

// maxFalseStarts bounds the search for JSON in prose, which is otherwise quadratic.
const maxFalseStarts = 200

// A Reply is an answer that was to have the shape of T.
type Reply[T any] struct {
	// Value is nil if no valid reply came.
	Value *T
	// Answer is the last that has text, with the time and cost of both requests.
	Answer panel.Answer
	// Errors say what was wrong with each request's outcome. A repaired reply has one.
	Errors []string
}

// Structured asks for a JSON object that fits the struct T, and gives an invalid
// reply one repair. Fields without omitempty are required, a jsonschema tag
// describes a field, and an enum tag lists its values, with commas. Use no
// pointer or map: vendors' schemas differ on them. check, which may be nil,
// holds the rules that types cannot; the model reads its error.
func Structured[T any](ctx context.Context, c Caller, m panel.Member, r panel.Request, check func(*T) error) Reply[T] {
	shape := shapeOf(reflect.TypeFor[T]())
	r.Schema = shape.forVendors
	r.System += "\nReply with one JSON object and nothing else. Its JSON Schema:\n" + shape.forVendors

	reply := Reply[T]{Answer: c.Ask(ctx, m, r)}
	if reply.Answer.Error != "" {
		reply.Errors = []string{reply.Answer.Error}
		return reply
	}
	var err error
	if reply.Value, err = parse(reply.Answer.Response, shape, check); err == nil {
		return reply
	}
	reply.Errors = []string{err.Error()}

	r.Prompt += "\n\n# Your last reply was invalid\n\n" + Fenced("It was:", reply.Answer.Response) +
		Fenced("The fault:", err.Error()) + "Send the whole JSON object again, corrected.\n"
	repair := c.Ask(ctx, m, r)
	reply.Answer = combined(reply.Answer, repair)
	if repair.Error != "" {
		reply.Errors = append(reply.Errors, repair.Error)
	} else if reply.Value, err = parse(repair.Response, shape, check); err != nil {
		reply.Errors = append(reply.Errors, err.Error())
		c.Panel.Forget(m, r) // or the same question could never get a valid reply
	}
	return reply
}

// Failure says why there is no value, or is empty.
func (r Reply[T]) Failure() string {
	switch {
	case r.Value != nil:
		return ""
	case r.Answer.Error != "":
		return r.Answer.Error
	}
	return r.Answer.Provider + ": the reply was invalid, and one repair did not mend it: " + r.Errors[len(r.Errors)-1]
}

func combined(first, repair panel.Answer) panel.Answer {
	both := repair
	if repair.Error != "" {
		both = first
	}
	both.CacheHit = first.CacheHit && repair.CacheHit
	both.ElapsedMS, both.Attempts = first.ElapsedMS+repair.ElapsedMS, first.Attempts+repair.Attempts
	both.Tokens, both.CostUSD = AddTokens(first.Tokens, repair.Tokens), AddCost(first.CostUSD, repair.CostUSD)
	return both
}

// parse finds the one valid object in text, which may be fenced or in prose.
// Of two that differ, one may be a draft or a quotation, so neither is taken,
// even if the other is invalid or broken off.
func parse[T any](text string, s *shape, check func(*T) error) (*T, error) {
	var found *T
	fault, faultSize, hasRival := errors.New("it holds no complete JSON object"), 0, false
	objects, brokenKeys := objectsIn(text)
	for _, object := range objects {
		value := new(T)
		err := s.decode(object, value)
		if err == nil && check != nil {
			err = check(value)
		}
		switch {
		case err != nil:
			if hasRival = hasRival || s.has(firstKey(string(object))); len(object) > faultSize {
				fault, faultSize = fmt.Errorf("%.1000w", err), len(object)
			}
		case found != nil && !reflect.DeepEqual(found, value):
			return nil, errors.New("it holds several different JSON objects: send one")
		default:
			found = value
		}
	}
	switch {
	case found == nil || hasRival:
		return nil, fault
	case len(brokenKeys) == maxFalseStarts: // a rival may be in what was not searched
		return nil, errors.New("it holds too many braces outside JSON: send the object alone")
	case slices.ContainsFunc(brokenKeys, s.has):
		return nil, errors.New("it holds a JSON object that is malformed or cut short: send one, whole, with line breaks in strings as \\n")
	}
	return found, nil
}

var opening = lazy.Regexp(`^\{\s*["']?(\w*)`)

func firstKey(object string) string { return opening.FindStringSubmatch(object)[1] }

// objectsIn also gives the first key of each that does not parse.
func objectsIn(text string) (objects []json.RawMessage, brokenKeys []string) {
	for len(brokenKeys) < maxFalseStarts {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) != nil {
			text, brokenKeys = text[start+1:], append(brokenKeys, firstKey(text[start:]))
			continue
		}
		objects, text = append(objects, object), text[start+len(object):]
	}
	return objects, brokenKeys
}
