package golden

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"crosscheck/internal/deliberate"
	"crosscheck/internal/pyregex"
	"crosscheck/panel"
)

var ruleKinds = []string{"contains", "not_contains", "regex_match", "contains_any", "contains_all", "min_length"}

// A ruleSpec is one of crosscheck-agent's verifiers, as a file has it.
type ruleSpec struct {
	Kind            string   `json:"kind" jsonschema:"One of contains, not_contains, contains_any, contains_all, regex_match and min_length."`
	Value           *scalar  `json:"value,omitempty" jsonschema:"The text, the pattern or the least length."`
	Values          []scalar `json:"values,omitempty" jsonschema:"The texts, for contains_any and contains_all."`
	CaseInsensitive bool     `json:"case_insensitive,omitempty" jsonschema:"Ignore letter case."`
}

// A scalar is a string, or a number as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || data[0] >= '0' && data[0] <= '9' {
		*s = scalar(data)
		return nil
	}
	if json.Unmarshal(data, (*string)(s)) != nil {
		return errors.New("expected a string or a number")
	}
	return nil
}

// A rule is a verifier that is ready to use.
type rule struct {
	kind, label string
	holds       func(answer string) (bool, error)
}

func (spec ruleSpec) compile() (rule, error) {
	spec.Kind = strings.ToLower(spec.Kind)
	takesList := spec.Kind == "contains_any" || spec.Kind == "contains_all"
	var values []string
	for _, value := range spec.Values {
		values = append(values, string(value))
	}
	switch {
	case !slices.Contains(ruleKinds, spec.Kind):
		return rule{}, unknownWord("kind", spec.Kind, ruleKinds)
	case takesList && (len(values) == 0 || spec.Value != nil):
		return rule{}, fmt.Errorf("%s takes values, and no value: give a list of one or more strings", spec.Kind)
	case !takesList && (spec.Value == nil || len(values) > 0):
		return rule{}, fmt.Errorf("%s takes one value, and no values: give it as value", spec.Kind)
	case !takesList:
		values = []string{string(*spec.Value)}
	}
	if slices.Contains(values, "") {
		return rule{}, fmt.Errorf("%s has an empty value, which every answer holds: say what to look for", spec.Kind)
	}
	switch spec.Kind {
	case "min_length":
		return lengthRule(values[0])
	case "regex_match":
		return patternRule(values[0], spec.CaseInsensitive)
	}
	return substringRule(spec, values), nil
}

func lengthRule(value string) (rule, error) {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || !(number >= 0 && number <= math.MaxInt32) {
		return rule{}, fmt.Errorf("min_length has the value %.40q: give a number of characters", value)
	}
	least := int(number)
	return rule{"min_length", fmt.Sprintf("min_length %d", least), func(answer string) (bool, error) {
		return utf8.RuneCountInString(answer) >= least, nil
	}}, nil
}

func patternRule(pattern string, ignoreCase bool) (rule, error) {
	re, err := pyregex.Compile(pattern, ignoreCase)
	if err != nil {
		return rule{}, fmt.Errorf("the regex %.80q is not valid: %w (it is read as Python's re would)", pattern, err)
	}
	return rule{"regex_match", "regex_match " + pythonRepr(pattern), func(answer string) (bool, error) {
		matched, err := re.MatchString(answer)
		if err != nil { // its message quotes the answer
			return false, fmt.Errorf("the regex %.80q took over %v on the answer: simplify it", pattern, re.MatchTimeout)
		}
		return matched, nil
	}}, nil
}

func substringRule(spec ruleSpec, values []string) rule {
	fold, mark := func(text string) string { return text }, ""
	if spec.CaseInsensitive {
		// Unlike strings.ToLower, this is Python's str.lower for İ and a final Σ too.
		fold, mark = func(text string) string { return cases.Lower(language.Und).String(text) }, "[ci]"
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i], values[i] = pythonRepr(value), fold(value)
	}
	label := spec.Kind + mark + " " + quoted[0]
	if spec.Value == nil {
		label = spec.Kind + " [" + strings.Join(quoted, ", ") + "]"
	}
	return rule{spec.Kind, label, func(answer string) (bool, error) {
		answer = fold(answer)
		if spec.Kind == "contains_all" {
			return !slices.ContainsFunc(values, func(value string) bool { return !strings.Contains(answer, value) }), nil
		}
		found := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(answer, value) })
		return found != (spec.Kind == "not_contains"), nil
	}}
}

// pythonRepr quotes text as the labels in crosscheck-agent's results do.
func pythonRepr(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == quote || c == '\\':
			out.WriteString(`\` + string(c))
		case unicode.IsPrint(c):
			out.WriteRune(c)
		case c > 0xff || c == '\n' || c == '\r' || c == '\t':
			out.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		default:
			fmt.Fprintf(&out, `\x%02x`, c)
		}
	}
	return string(quote) + out.String() + string(quote)
}

// A question is a confer or review golden, which rules judge.
type question struct {
	asked panel.Request
	// argsHash outlasts a release that words the prompt differently.
	argsHash string
	specs    []ruleSpec
	rules    []rule
}

func newQuestion(doc document) (question, []error) {
	var args any                        // decoded, so that how a text is escaped has no bearing
	_ = json.Unmarshal(doc.Args, &args) // parseDocument encoded it
	q := question{argsHash: hashOf(doc.ToolCall, args), specs: doc.Verifiers}
	var faults []error
	var err error
	if q.asked, err = deliberate.PlainRequest(doc.ToolCall, doc.Args); err != nil {
		faults = append(faults, err)
	}
	if doc.HiddenFiles != nil || doc.NeedsLocalhost != nil {
		faults = append(faults, errors.New("hidden_files and needs_localhost are for a tool_call of solve: remove them"))
	}
	if len(doc.Verifiers) == 0 {
		faults = append(faults, errors.New(`verifiers is required: give one or more, such as {"kind": "contains", "value": "mutex"}`))
	}
	for i, spec := range doc.Verifiers {
		r, err := spec.compile()
		if q.rules = append(q.rules, r); err != nil {
			faults = append(faults, fmt.Errorf("verifiers[%d]: %w", i, err))
		}
	}
	return q, faults
}

func (q question) open(context.Context, func(string)) (judge, error) { return q, nil }

func (q question) hashes() (all, prompt string) {
	return hashOf(q.argsHash, q.specs), q.argsHash
}

func (q question) request() panel.Request { return q.asked }

func (q question) answer(_ context.Context, text string) (Judgement, error) {
	judgement := Judgement{Status: Pass}
	var failed []string
	for _, r := range q.rules {
		passed, err := r.holds(text)
		if err != nil {
			return Judgement{}, err
		}
		if judgement.Verifiers = append(judgement.Verifiers, Check{r.kind, r.label, passed}); !passed {
			failed = append(failed, r.label)
		}
	}
	if len(failed) > 0 {
		judgement.Status, judgement.Reason = Wrong, "failed "+strings.Join(failed, "; ")
	}
	return judgement, nil
}

func (q question) nothing(ctx context.Context) (Judgement, error) { return q.answer(ctx, "") }

func (question) close() {}
