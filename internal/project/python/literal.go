package python

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/pysource"
)

// maxSteps bounds the reading of names that are defined by each other.
const maxSteps = 100_000

var pythonToken = lazy.Regexp(`#.*|\\\n|[A-Za-z]{0,2}(?s:"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*')|\w+|[-+*/|=!<>]=|\*\*|\n[ \t]*|\S`)

// computed stands for a value that only running the file would give.
type computed struct{}

func isComputed(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isComputed)
	case map[string]any:
		return slices.ContainsFunc(sortedKeys(value), func(key string) bool { return isComputed(value[key]) })
	}
	return value == computed{}
}

// A script is Python source, read for its literals and never run.
type script struct {
	tokens []string
	// bound is where the value of each name starts, or -1 if that is not all of it.
	bound map[string]int
	steps int
}

// setupArguments returns the keyword arguments of the call of setup(), and
// whether those are all of them.
func setupArguments(source string) (arguments map[string]any, isWhole bool) {
	s := script{tokens: tokenize(source), bound: map[string]int{}}
	call := -1
	for i, token := range s.tokens {
		_, isBound := s.bound[token]
		before, after := s.at(i-1), s.at(i+1)
		switch {
		case token == "setup" && after == "(" && before != "def":
			call = i + 2
		case before == "\n" && after == "=" && !isBound:
			s.bound[token] = i + 2
		case strings.HasPrefix(before, "\n") && slices.Contains([]string{"=", "+=", "|=", ".", "["}, after),
			before == ":" && (after == "=" || after == "+="), after == "." && slices.Contains([]string{"append", "extend", "update"}, s.at(i+2)):
			s.bound[token] = -1
		}
	}
	if call < 0 {
		return nil, false
	}
	arguments, _ = s.table(call, "=", 0)
	return arguments, arguments[unknownKey] == nil
}

// tokenize drops comments, and the line ends inside brackets.
func tokenize(source string) (tokens []string) {
	depth := 0
	for _, token := range pythonToken.FindAllString("\n"+source, -1) {
		depth += pysource.Nesting(token)
		if token[0] != '#' && token[0] != '\\' && (token[0] != '\n' || depth <= 0) {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (s *script) at(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i]
}

func (s *script) closes(i int) bool { return s.at(i) == "" || pysource.Nesting(s.at(i)) < 0 }

func (s *script) endsValue(i int) bool {
	return s.closes(i) || s.at(i) == "," || s.at(i) == ":" || s.at(i)[0] == '\n'
}

// value reads the expression at i, and returns where it ends.
func (s *script) value(i, depth int) (any, int) {
	value, end := s.operand(i, depth)
	for s.at(end) == "+" {
		var more any
		more, end = s.operand(end+1, depth)
		left, isList := value.([]any)
		if right, isAlso := more.([]any); isList && isAlso {
			value, s.steps = append(left, right...), s.steps+len(right)
		} else {
			value = computed{}
		}
	}
	for open := 0; s.at(end) != "" && s.steps < maxSteps && (open > 0 || !s.endsValue(end)); end++ {
		open += pysource.Nesting(s.at(end))
		value, s.steps = computed{}, s.steps+1
	}
	return value, end
}

func (s *script) operand(i, depth int) (any, int) {
	token := s.at(i)
	if s.steps++; s.steps > maxSteps || depth > maxDepth {
		return computed{}, len(s.tokens)
	}
	if _, isText := unquote(token); isText {
		var joined strings.Builder
		for text, more := unquote(token); more; text, more = unquote(s.at(i)) {
			joined.WriteString(text)
			i, s.steps = i+1, s.steps+len(text)/16
		}
		return joined.String(), i
	}
	switch {
	case token == "[" || token == "(":
		return s.list(i+1, depth+1)
	case token == "{":
		return s.table(i+1, ":", depth+1)
	case token == "dict" && s.at(i+1) == "(":
		return s.table(i+2, "=", depth+1)
	case s.bound[token] > 0:
		value, _ := s.value(s.bound[token], depth+1)
		return value, i + 1
	}
	return computed{}, i
}

// list flattens, since setuptools does, and so that brackets only group.
func (s *script) list(i, depth int) (items []any, end int) {
	items = []any{}
	for !s.closes(i) {
		if s.at(i) == "*" {
			i++
		}
		item, next := s.value(i, depth)
		if items, i = append(items, loose.Items(item)...), next; !s.closes(i) {
			i++
		}
	}
	return items, i + 1
}

// unknownKey marks a table with entries that could not be read.
const unknownKey = "**"

func (s *script) table(i int, separator string, depth int) (entries map[string]any, end int) {
	entries = map[string]any{}
	for !s.closes(i) {
		key, isText := unquote(s.at(i))
		if separator == "=" {
			key, isText = s.at(i), true
		}
		var value any
		if isText && s.at(i+1) == separator {
			entries[key], i = s.value(i+2, depth)
		} else {
			if s.at(i) == "**" {
				i++
			}
			value, i = s.value(i, depth)
			more, isTable := value.(map[string]any)
			if !isTable {
				more = map[string]any{unknownKey: computed{}}
			}
			maps.Copy(entries, more)
		}
		if !s.closes(i) {
			i++
		}
	}
	return entries, i + 1
}

var escapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", "\\\n", "")

// unquote reads a string literal that is neither formatted nor bytes.
func unquote(token string) (text string, ok bool) {
	token = strings.TrimLeft(token, "rRuU")
	for _, quote := range []string{`"""`, "'''", `"`, "'"} {
		if len(token) >= 2*len(quote) && strings.HasPrefix(token, quote) {
			return escapes.Replace(token[len(quote) : len(token)-len(quote)]), true
		}
	}
	return "", false
}
