// Package verify judges a change to a project by running its tests in the
// sandbox.
//
// Start with [Verifier.Verify]. A pass means that the tests succeeded within
// their limits, on exactly the snapshot and patch given, and that no tamper
// check objected. Those checks detect, and do not prove. No run of changed code
// is cached, and no file is edited.
package verify

import (
	"context"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/environment"
	"crosscheck/internal/patch"
	"crosscheck/internal/redact"
	"crosscheck/internal/workspace"
	"crosscheck/sandbox"
)

// Input is the verify tool's arguments.
type Input struct {
	Dir          string   `json:"dir,omitempty" jsonschema:"The project folder, inside the project root. Default: the project root."`
	Patch        *string  `json:"patch,omitempty" jsonschema:"The change to test: a git or plain diff, a format-patch mail, *** Begin Patch or search/replace blocks, in prose or not. Paths start at dir or at the repository's root. With no patch, the working tree is tested."`
	PatchPath    string   `json:"patch_path,omitempty" jsonschema:"A file that holds the patch, in place of patch."`
	Base         string   `json:"base,omitempty" jsonschema:"The trusted git revision. A patch is tested on it, and not on the working tree. Required in pull-request CI."`
	Cmd          []string `json:"cmd,omitempty" jsonschema:"The test command as a list of arguments, such as [\"go\", \"test\", \"./...\"]. It starts in dir, with no shell and no network. Default: the project's own, for each module that the change bears on."`
	Image        string   `json:"image,omitempty" jsonschema:"The container image, on which the project's dependencies are then installed. Default: the project's own, else its language's."`
	TimeoutS     *float64 `json:"timeout_s,omitempty" jsonschema:"The command's time limit in seconds. Default: 600."`
	MemoryMB     *int     `json:"memory_mb,omitempty" jsonschema:"The command's memory limit. Default: 2048."`
	Strict       bool     `json:"strict,omitempty" jsonschema:"Refuse a patch that needs any repair."`
	TamperChecks *bool    `json:"tamper_checks,omitempty" jsonschema:"False judges the change by its own tests, and checks nothing else. Default: true."`
	Expectations
}

// Expectations say which tests decide the verdict. They add to the project's own.
type Expectations struct {
	MustPass               []string `json:"must_pass,omitempty" jsonschema:"Tests that have to run and pass, each by its whole name or its end, such as TestAdd or test_calc.py::test_add. A file, class or parent test stands for all in it."`
	IgnoreExistingFailures *bool    `json:"ignore_existing_failures,omitempty" jsonschema:"Let tests fail that fail on the trusted commit too. They are listed in tests.ignored."`
	AcceptTestChanges      []string `json:"accept_test_changes,omitempty" jsonschema:"Files, folders or globs whose changes to tests a reviewer has read and accepts, as test_changes.accept suggests. Never give it just to get a pass: the waiver stands in the result and the receipt."`
	HiddenTests            []string `json:"hidden_tests,omitempty" jsonschema:"Files or folders of tests that run apart, after the others pass. Only their counts come back. One inside dir keeps its place; the content of one outside is laid over dir."`
}

// An Operator is what was decided on the command line. No caller can ask for it.
type Operator struct {
	// AtTerminal lets a folder's surroundings be read even outside the roots.
	AtTerminal bool
	// Image is one that the operator typed.
	Image string
	// UseProjectFile takes project.json from the disk, and not from the trusted commit.
	UseProjectFile      bool
	ApproveDependencies bool
	// EverySuite runs those that the change does not bear on too.
	EverySuite bool
	// PinBase trusts the base itself, and not its merge base with HEAD, which an amended commit moves.
	PinBase bool
	// LeaveOut holds the real paths of folders that are no part of the tested tree.
	LeaveOut []string
	// Admit holds patterns of files to let past the deny-list.
	Admit []string
}

// A Sandbox runs each job in a container that is never reused. A failed check
// is a Result. An error means that there is no verdict.
type Sandbox interface {
	Backend(ctx context.Context) (string, error)
	Run(ctx context.Context, job sandbox.Job) (sandbox.Result, error)
	Warm(ctx context.Context, job sandbox.Job) error
}

// A Verifier holds what the operator has decided.
type Verifier struct {
	Sandbox  Sandbox
	Settings config.Sandbox
	Roots    workspace.Roots
	Redactor *redact.Redactor
	Getenv   func(string) string
	// Snapshots is nil in a process that takes only one.
	Snapshots *workspace.Cache

	Operator Operator
	// Forbidden are the arguments that only the command line may give.
	Forbidden   []string
	HiddenTests []config.HiddenTests

	Environments *environment.Builder
	Approvals    environment.Approvals
	// BaselineDir keeps the results of trusted commits.
	BaselineDir string
	Receipts    Receipts

	// replay is set during a rerun.
	replay *replay
}

// Verify never fails: bad input and a broken sandbox are verdicts too.
func (v *Verifier) Verify(ctx context.Context, in Input, progress func(string)) Result {
	text, err := v.patchText(in)
	if err != nil {
		return v.refuseWithReceipt(ctx, in, text, err)
	}
	project, err := v.Open(ctx, in, text != "", progress)
	if err != nil {
		return v.refuseWithReceipt(ctx, in, text, err)
	}
	defer project.Close()

	var change patch.Applied
	if text != "" {
		if change, err = project.ApplyGiven(text); err == nil && len(change.Changes) == 0 {
			err = invalid("the patch changes nothing: leave it out to test the tree as it is")
		}
		if err != nil {
			return project.RefuseWithReceipt(ctx, text, err)
		}
	}
	return project.JudgeWithReceipt(ctx, change, text)
}

// patchText returns "" if the call has no patch.
func (v *Verifier) patchText(in Input) (string, error) {
	text := in.Patch
	if in.PatchPath != "" {
		if text != nil && *text != "" {
			return "", invalid("both patch and patch_path are given: keep one")
		}
		data, err := v.Roots.ReadFile(in.PatchPath, patch.MaxBytes)
		if err != nil {
			return "", invalid("patch_path: %w", err)
		}
		text = new(string(data))
	}
	if text == nil {
		return "", nil
	}
	// Testing the tree instead would pass a change that never arrived.
	if strings.TrimSpace(*text) == "" {
		return "", invalid("the patch is empty: check the command that made it, or leave it out to test the working tree")
	}
	return *text, nil
}
