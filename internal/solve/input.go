package solve

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/pyregex"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
)

const (
	defaultAttempts = 3
	maxAttempts     = 20
	maxProblemBytes = 1 << 20
)

// A Kind is a way to judge proposals.
type Kind string

// The kinds of verifier.
const (
	Shell         Kind = "shell"
	RegexResponse Kind = "regex_response"
	Tests         Kind = "tests"
)

// Kinds lists them all.
var Kinds = []string{string(Tests), string(Shell), string(RegexResponse)}

// The strategies.
const (
	Rotate = "rotate"
	Race   = "race"
	Best   = "best"
)

// Input is the solve tool's arguments.
type Input struct {
	Problem     string   `json:"problem" jsonschema:"What the model is to do."`
	Verifier    Verifier `json:"verifier" jsonschema:"How a proposal is judged."`
	Context     string   `json:"context,omitempty" jsonschema:"More background for the model."`
	TargetPath  string   `json:"target_path,omitempty" jsonschema:"The file whose new content the proposal is. The model sees it, and the result has a patch for it. It is never written."`
	Files       []string `json:"files,omitempty" jsonschema:"Files, folders or globs that the model sees, 512 KB in all. With a tests verifier and neither this nor target_path, it sees a project of up to 128 KB whole, else the files that the problem or the failure names."`
	MaxAttempts *int     `json:"max_attempts,omitempty" jsonschema:"1 to 20; in race and best, for each provider. Default: 3."`
	Providers   []string `json:"providers,omitempty" jsonschema:"Who to ask, each as provider or provider:model. Default: the active providers."`
	Strategy    string   `json:"strategy,omitempty" jsonschema:"rotate (default): each attempt goes to the next provider. race: all work at once, and the first pass wins. best (tests only; give three providers or more): all finish, then tests that the models write choose among the patches."`
	MayRead     *bool    `json:"may_read,omitempty" jsonschema:"tests: false keeps a model from asking for more of the project's files, as by default it may. With true, a large project may start with no file shown."`
	Fresh       bool     `json:"fresh,omitempty" jsonschema:"Ask the models again, even if the cache has their answers."`
}

// A Verifier has the fields of every kind. [Input.Check] refuses those of another.
type Verifier struct {
	Kind Kind `json:"kind" jsonschema:"tests: the proposal is a change to the project, judged as verify does. shell: it goes to cmd's stdin, in an empty folder. regex_response: it must match pattern."`

	Cmd      []string `json:"cmd,omitempty" jsonschema:"tests, shell: the command as a list of arguments, run with no shell and no network. For tests, the default is the project's own."`
	Image    string   `json:"image,omitempty" jsonschema:"tests, shell: the container image. Default: the project's own, else one that fits the command."`
	TimeoutS *float64 `json:"timeout_s,omitempty" jsonschema:"tests, shell: seconds for each run. Default: 600 for tests, 10 for shell."`
	MemoryMB *int     `json:"memory_mb,omitempty" jsonschema:"tests, shell: the memory limit. Default: 2048 for tests, 256 for shell."`

	Dir          string `json:"dir,omitempty" jsonschema:"tests: the project folder. Default: the project root."`
	Base         string `json:"base,omitempty" jsonschema:"tests: the git revision to change, in place of the working tree."`
	Strict       bool   `json:"strict,omitempty" jsonschema:"tests: refuse a proposed patch that needs any repair."`
	TamperChecks *bool  `json:"tamper_checks,omitempty" jsonschema:"tests: false judges a proposal by its own tests, and checks nothing else. Default: true."`
	verify.Expectations

	ExpectExitCode       int    `json:"expect_exit_code,omitempty" jsonschema:"shell: the exit status that passes. Default: 0."`
	ExpectStdoutContains string `json:"expect_stdout_contains,omitempty" jsonschema:"shell: text that the last 2048 characters of stdout must hold."`
	ExpectStdoutRegex    string `json:"expect_stdout_regex,omitempty" jsonschema:"shell: a Python regex that those characters must match."`

	Pattern         string `json:"pattern,omitempty" jsonschema:"regex_response: a Python regex, searched for in the proposal."`
	CaseInsensitive bool   `json:"case_insensitive,omitempty" jsonschema:"regex_response: ignore letter case."`
}

// Check refuses arguments that make no sense on any machine.
func (in Input) Check() error {
	takesText := in.Verifier.Kind == Shell || in.Verifier.Kind == RegexResponse
	switch attempts := in.attempts(); {
	case strings.TrimSpace(in.Problem) == "":
		return errors.New("problem is required: say what the model is to do")
	case len(in.Problem)+len(in.Context) > maxProblemBytes:
		return errors.New("problem and context are over 1 MB together: shorten them")
	case attempts < 1 || attempts > maxAttempts:
		return fmt.Errorf("max_attempts is %d: give 1 to %d", attempts, maxAttempts)
	case !slices.Contains([]string{"", Rotate, Race, Best}, in.Strategy):
		return fmt.Errorf("strategy %q is not available: use rotate, race or best", in.Strategy)
	case in.Strategy == Best && takesText:
		return fmt.Errorf("strategy best tells patches apart with new tests of the project, which a %s verifier cannot run: use a tests verifier, or race", in.Verifier.Kind)
	case in.MayRead != nil && *in.MayRead && takesText:
		return fmt.Errorf("may_read needs the snapshot that a tests verifier takes, and this is a %s verifier: name what the model needs in files", in.Verifier.Kind)
	}
	return in.Verifier.check()
}

func (in Input) attempts() int { return *cmp.Or(in.MaxAttempts, new(defaultAttempts)) }

func (v Verifier) check() error {
	if v.Kind == "" {
		return fmt.Errorf(`verifier is required, with a kind (%s): for example {"kind": "tests", "cmd": ["go", "test", "./..."]}`, strings.Join(Kinds, ", "))
	}
	if !slices.Contains(Kinds, string(v.Kind)) {
		next := "use " + strings.Join(Kinds, ", ")
		if near := strictjson.Closest(string(v.Kind), Kinds); near != "" {
			next = "did you mean " + near + "?"
		}
		return fmt.Errorf("verifier.kind is %q, which is no kind of verifier: %s", v.Kind, next)
	}
	runs, tests, shell, regex := v.Kind != RegexResponse, v.Kind == Tests, v.Kind == Shell, v.Kind == RegexResponse
	fields := map[string]struct{ set, belongs bool }{
		"cmd": {len(v.Cmd) > 0, runs}, "image": {v.Image != "", runs},
		"timeout_s": {v.TimeoutS != nil, runs}, "memory_mb": {v.MemoryMB != nil, runs},
		"dir": {v.Dir != "", tests}, "base": {v.Base != "", tests},
		"strict": {v.Strict, tests}, "tamper_checks": {v.TamperChecks != nil, tests},
		"must_pass": {v.MustPass != nil, tests}, "ignore_existing_failures": {v.IgnoreExistingFailures != nil, tests},
		"accept_test_changes": {v.AcceptTestChanges != nil, tests}, "hidden_tests": {v.HiddenTests != nil, tests},
		"expect_exit_code":       {v.ExpectExitCode != 0, shell},
		"expect_stdout_contains": {v.ExpectStdoutContains != "", shell},
		"expect_stdout_regex":    {v.ExpectStdoutRegex != "", shell},
		"pattern":                {v.Pattern != "", regex}, "case_insensitive": {v.CaseInsensitive, regex},
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if field := fields[name]; field.set && !field.belongs {
			return fmt.Errorf("verifier.%s does not apply to a %s verifier: remove it, or change the kind", name, v.Kind)
		}
	}
	switch {
	case shell && len(v.Cmd) == 0:
		return errors.New(`a shell verifier needs cmd: give the command as a list, such as ["python3", "-"]`)
	case regex && v.Pattern == "":
		return errors.New("a regex_response verifier needs pattern: an empty one would pass any reply")
	case v.ExpectExitCode < 0 || v.ExpectExitCode > 255:
		return fmt.Errorf("verifier.expect_exit_code is %d: give 0 to 255", v.ExpectExitCode)
	}
	if _, err := pyregex.Compile(v.regex(), v.CaseInsensitive); err != nil {
		return fmt.Errorf("the verifier's regex %q is not valid: %w (it is read as Python's re would)", v.regex(), err)
	}
	return nil
}

func (v Verifier) regex() string { return cmp.Or(v.Pattern, v.ExpectStdoutRegex) }

// Command is what it runs, and under which limits.
func (v Verifier) Command() verify.Command {
	return verify.Command{Argv: v.Cmd, Image: v.Image, TimeoutS: v.TimeoutS, MemoryMB: v.MemoryMB}
}
