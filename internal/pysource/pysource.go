// Package pysource finds the statements, definitions and imports of Python source.
//
// Start with [Parse]. It reads layout and no grammar, so it takes any version of
// the language, and never fails: broken source gives a poor outline.
package pysource

import (
	"iter"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

// maxDepth is Python's own limit on indentation.
const maxDepth = 100

// A Statement is a logical line, and the block that it opens.
type Statement struct {
	// Start and End cover whole lines, from the first decorator to the end of Body.
	Start, End int
	Indent     string
	// Tokens leave out decorators and Body.
	Tokens []Token
	Body   []*Statement
	// IsInline marks a body on the line of its def or class. Its Start is its first token's.
	IsInline bool
}

// Parse returns the statements at the top of a module.
func Parse(text string) []*Statement {
	open := []*Statement{{}}
	decorated := -1
	for _, line := range logicalLines(text) {
		start := strings.LastIndexByte(text[:line[0].Start], '\n') + 1
		if start == 0 && strings.HasPrefix(text, "\uFEFF") {
			start = len("\uFEFF")
		}
		s := &Statement{Start: start, End: endOfLine(text, line[len(line)-1].End()), Indent: text[start:line[0].Start], Tokens: line}
		if decorated >= 0 {
			s.Start = decorated
		}
		if decorated = -1; line[0].Text == "@" {
			decorated = s.Start
			continue
		}
		s.splitInlineBody()
		for len(open) > maxDepth || len(open) > 1 && len(open[len(open)-1].Indent) >= len(s.Indent) {
			open = open[:len(open)-1]
		}
		for _, outer := range open {
			outer.End = s.End
		}
		parent := open[len(open)-1]
		parent.Body, open = append(parent.Body, s), append(open, s)
	}
	return open[0].Body
}

func (s *Statement) splitInlineBody() {
	if s.Name() == "" {
		return
	}
	depth := 0
	for i, token := range s.Tokens[:len(s.Tokens)-1] {
		if depth += Nesting(token.Text); depth == 0 && token.Text == ":" {
			s.Body = []*Statement{{Start: s.Tokens[i+1].Start, End: s.End, Tokens: s.Tokens[i+1:], IsInline: true}}
			s.Tokens = s.Tokens[:i+1]
			return
		}
	}
}

// Name is that of the function or class that s defines, or empty.
func (s *Statement) Name() string {
	tokens := s.Tokens
	if tokens[0].Text == "async" {
		tokens = tokens[1:]
	}
	if len(tokens) > 1 && (tokens[0].Text == "def" || tokens[0].Text == "class") {
		return tokens[1].Text
	}
	return ""
}

// IsClass reports whether s defines a class.
func (s *Statement) IsClass() bool { return s.Tokens[0].Text == "class" }

// IsString reports whether s is a bare string, as a docstring is.
func (s *Statement) IsString() bool {
	return !slices.ContainsFunc(s.Tokens, func(t Token) bool { return !t.IsString() })
}

// Walk yields statements at every depth, each with the dotted names of the definitions around it.
func Walk(statements []*Statement) iter.Seq2[string, *Statement] {
	return func(yield func(string, *Statement) bool) { walk("", statements, yield) }
}

func walk(scope string, statements []*Statement, yield func(string, *Statement) bool) bool {
	for _, s := range statements {
		if !yield(scope, s) || !walk(Qualify(scope, s.Name()), s.Body, yield) {
			return false
		}
	}
	return true
}

// Qualify joins two dotted names, either of which may be empty.
func Qualify(scope, name string) string { return strings.Trim(scope+"."+name, ".") }

// Words returns the tokens of statements, less what formatters and docstrings alter.
func Words(statements ...*Statement) (words []string) {
	for _, s := range Walk(statements) {
		if s.IsString() {
			continue
		}
		for _, token := range s.Tokens {
			if token.IsString() {
				words = append(words, `"`+token.Unquoted())
			} else if !strings.Contains("(),;", token.Text) {
				words = append(words, token.Text)
			}
		}
	}
	return words
}

// Imports returns the dotted names that a module imports, with the leading dots
// of relative ones. "from a import b" gives both a and a.b.
func Imports(statements []*Statement) (names []string) {
	for _, s := range Walk(statements) {
		for i, token := range s.Tokens {
			starts := i == 0 || s.Tokens[i-1].Text == ";" || s.Tokens[i-1].Text == ":"
			switch {
			case starts && (token.Text == "import" || token.Text == "from"):
				names = append(names, imported(s.Tokens[i:])...)
			case (token.Text == "__import__" || token.Text == "import_module") && i+2 < len(s.Tokens) && s.Tokens[i+2].IsString():
				names = append(names, s.Tokens[i+2].Unquoted())
			}
		}
	}
	return names
}

func imported(tokens []Token) (names []string) {
	var from, name string
	isAlias := false
	for _, token := range tokens[1:] {
		switch text := token.Text; {
		case text == ";" || text == ":":
			return append(names, from+name)
		case text == "import":
			if names, from, name = append(names, name), name, ""; !strings.HasSuffix(from, ".") {
				from += "."
			}
		case text == ",":
			names, name, isAlias = append(names, from+name), "", false
		case text == "as":
			isAlias = true
		case !isAlias && Nesting(text) == 0:
			name += text
		}
	}
	if name != "" {
		names = append(names, from+name)
	}
	return names
}

var testName = lazy.Regexp(`^(test_.*|.*_tests?|tests?|conftest)\.py$`)

// HasTestName reports whether a file is named as tests and conftest.py are.
func HasTestName(file string) bool { return testName.MatchString(path.Base(file)) }

// ImportsRunner reports whether any of the names, as [Imports] gives them, is part of a test framework.
func ImportsRunner(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		top, _, _ := strings.Cut(name, ".")
		return slices.Contains([]string{"pytest", "_pytest", "pluggy", "unittest", "doctest"}, top) || strings.HasPrefix(name+".", "django.test.")
	})
}
