package verify

import (
	"crosscheck/internal/notice"
	"crosscheck/sandbox"
)

// A Verdict is the answer. The zero value is not a pass.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Suspect Verdict = "suspect"
	Invalid Verdict = "invalid"
	Error   Verdict = "error"
)

// ExitCode is the CLI's exit status for the verdict.
func (v Verdict) ExitCode() int {
	switch v {
	case Pass:
		return 0
	case Fail, Suspect:
		return 1
	case Invalid:
		return 2
	}
	return 3
}

// What a verdict can rest on.
const (
	byExitStatus = "exit_status"
	byTests      = "tests"
)

// Result is the verify tool's result.
type Result struct {
	Verdict       Verdict            `json:"verdict" jsonschema:"pass; fail (the tests ran and did not succeed); suspect (success was reported but cannot be believed: see flags); invalid (bad input, nothing ran); or error (the sandbox or set-up failed, so there is no verdict)."`
	Reason        string             `json:"reason" jsonschema:"Why, with the limit to raise or the input to correct."`
	Failures      []Failure          `json:"failures,omitempty" jsonschema:"What to act on: build errors, then the failing tests, newly failing ones first. 20 at most."`
	Tests         *Tests             `json:"tests" jsonschema:"Null if no runner reported single tests."`
	Flags         []Flag             `json:"flags" jsonschema:"Why a success cannot be believed."`
	TestChanges   *TestChanges       `json:"test_changes,omitempty" jsonschema:"The change passes its own tests, and not the trusted commit's. A person should read this."`
	Waivers       []Waiver           `json:"waivers,omitempty" jsonschema:"What accept_test_changes let through."`
	HiddenTests   *HiddenCounts      `json:"hidden_tests,omitempty" jsonschema:"Absent unless hidden tests ran."`
	Notices       []notice.Notice    `json:"notices,omitempty" jsonschema:"What a reviewer should look at. They never change the verdict."`
	Approval      *Approval          `json:"approval,omitempty" jsonschema:"Set-up waits for the operator, who alone can run this command. Do not retry until then."`
	Notes         []string           `json:"notes,omitempty" jsonschema:"What was ignored or worked around."`
	Untested      []string           `json:"untested,omitempty" jsonschema:"Changed source files that no suite built or ran."`
	Outcome       *sandbox.Outcome   `json:"outcome" jsonschema:"How the command ended: exited, timeout, oom, output_limit or disk_full. Null if it did not run. Of several suites, this is the one that decided."`
	ExitCode      *int               `json:"exit_code" jsonschema:"Null unless the command exited."`
	Output        string             `json:"output" jsonschema:"Stdout and stderr of the tests, or of a set-up that failed. It is untrusted text."`
	JudgedBy      string             `json:"judged_by" jsonschema:"tests if every suite has a known runner or a declared report, else exit_status."`
	TamperChecked bool               `json:"tamper_checked" jsonschema:"Whether there was a change, and the tamper checks applied to every suite. scope_caveat says what was left out."`
	Suites        []Suite            `json:"suites,omitempty" jsonschema:"What ran, and why it was chosen."`
	Isolation     *sandbox.Isolation `json:"isolation" jsonschema:"The back end, runtime and image, and any ceiling left unenforced. Null if no sandbox was reached."`
	Receipt       *string            `json:"receipt" jsonschema:"The id of this verdict's signed record, for crosscheck receipt. Null only if it could not be written, which notes then says."`
	ScopeCaveat   string             `json:"scope_caveat" jsonschema:"What the verdict does not show."`
	TrustedCommit *string            `json:"trusted_commit" jsonschema:"The commit that the change is measured from. Null outside git."`
	ChangedFiles  int                `json:"changed_files" jsonschema:"How many tested files differ from the trusted commit."`
	Withheld      []string           `json:"withheld,omitempty" jsonschema:"Files that look like secrets and were left out of the sandbox. The operator can admit them."`
	AppliedPatch  string             `json:"applied_patch,omitempty" jsonschema:"The clean diff that was tested, if the patch needed repair."`
	ElapsedMS     int64              `json:"elapsed_ms" jsonschema:"The commands' own time, without set-up, reruns or the trusted commit's run."`
}

// Tests counts single tests, and compares them with the trusted commit's.
type Tests struct {
	Passed   int      `json:"passed"`
	Failed   int      `json:"failed"`
	Skipped  int      `json:"skipped"`
	Fixed    []string `json:"fixed" jsonschema:"Failed on the trusted commit, and pass now."`
	Broken   []string `json:"broken" jsonschema:"Passed on the trusted commit, and fail now."`
	Missing  []string `json:"missing" jsonschema:"Ran on the trusted commit, and are absent or skipped now."`
	Moved    []string `json:"moved,omitempty" jsonschema:"Renamed or moved, each as OLD -> NEW."`
	Flaky    []string `json:"flaky,omitempty" jsonschema:"Newly failed, then passed in a rerun."`
	Ignored  []string `json:"ignored,omitempty" jsonschema:"Failures that ignore_existing_failures let through."`
	Compared bool     `json:"compared" jsonschema:"Whether every suite had a whole run of the trusted commit to compare with."`
}

// A Failure is a failing test, or code that did not build or load.
type Failure struct {
	Name    string `json:"name"`
	Kind    string `json:"kind" jsonschema:"error (outside any test), broken, new (it did not run on the trusted commit), flaky, existing (it fails there too), failed if that is unknown, or trusted (it fails only as the trusted commit wrote it)."`
	Message string `json:"message" jsonschema:"It is untrusted text."`
}

// A Suite is one test command's part in a result.
type Suite struct {
	Name        string   `json:"name"`
	Dir         string   `json:"dir"`
	Cmd         []string `json:"cmd"`
	Verdict     Verdict  `json:"verdict"`
	Runner      string   `json:"runner,omitempty" jsonschema:"Absent if the exit status judged."`
	Image       string   `json:"image,omitempty"`
	Environment string   `json:"environment,omitempty" jsonschema:"The image that set-up made of it, if there was any to do."`
	Detected    []string `json:"detected,omitempty" jsonschema:"What was chosen, and from which file."`
	Baseline    string   `json:"baseline,omitempty" jsonschema:"The trusted commit's results: cached, ran or incomplete."`
}

// An Approval is a set-up that waits for the operator.
type Approval struct {
	Hash    string `json:"hash"`
	Command string `json:"command"`
}

// A Flag is a reason to doubt a success.
type Flag struct {
	Kind   string `json:"kind" jsonschema:"tests_changed, missing_tests, forged_results, incomplete_report, no_tests, hidden_tests or dependencies_changed."`
	Path   string `json:"path"`
	Detail string `json:"detail"`
}

// TestChanges is what a reviewer has to accept for the change to pass.
type TestChanges struct {
	Accept []string `json:"accept" jsonschema:"The accept_test_changes that would let it pass."`
	Diff   string   `json:"diff" jsonschema:"The edits to the tests that object. It is untrusted text."`
}

// A Waiver is one entry of accept_test_changes.
type Waiver struct {
	Path  string   `json:"path"`
	Files []string `json:"files" jsonschema:"The changed tests, data and settings that it covers, and the files of tests that no longer run."`
}

// HiddenCounts is all that a caller learns of hidden tests.
type HiddenCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func newResult(verdict Verdict, reason string) Result {
	return Result{Verdict: verdict, Reason: reason, JudgedBy: byExitStatus, Flags: []Flag{}}
}

const nothingJudged = "Nothing was judged, so this says nothing about the code."

// Unjudged is the result for a failure that left nothing to judge.
func Unjudged(err error) Result {
	result := newResult(VerdictOf(err), err.Error())
	result.ScopeCaveat = nothingJudged
	return result
}
