package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/patch"
	"crosscheck/internal/receipt"
	"crosscheck/internal/statedir"
)

const (
	testsVerifier = "tests"
	// testFileVerifier is a receipt's verifier where only one added file's tests counted.
	testFileVerifier = "test_file"
	// ShellVerifier is a receipt's verifier where a proposal was a command's input.
	ShellVerifier    = "shell"
	analysisVerifier = "analysis"
	hiddenTests      = "hidden_tests"

	maxReceiptItems = 1000
	maxReceiptChars = 16_000

	largeOutputBytes = 64 << 10
)

// largeOutputs lets one at a time be redacted and stored, which takes many times its size in memory.
var largeOutputs sync.Mutex

var (
	// The tree's and the patch's hashes stand for these arguments.
	argumentsByHash = []string{"dir", "patch", "patch_path"}
	// What a job printed is in a receipt only by hash.
	resultByHash = []string{"output", "stdout", "stderr", "applied_patch", "receipt"}
)

// Receipts says where verdicts are recorded. The zero value records none.
type Receipts struct {
	Store *receipt.Store
	// MaxInputMB is the largest tree that is stored for reruns. With 0, nothing is.
	MaxInputMB int
}

// A finding is a verdict on its way to a receipt.
type finding struct {
	verifier          string
	verdict           Verdict
	arguments, result any
	output            string
	patch, proposal   string
	runs              []receipt.Run
	// project is nil if no snapshot was taken, and change if nothing was judged.
	project *Project
	change  *patch.Applied
	// tree stands in for a project's.
	tree receipt.Tree
}

// JudgeWithReceipt is [Project.Judge]. text is the patch that made the change.
func (p *Project) JudgeWithReceipt(ctx context.Context, change patch.Applied, text string) Result {
	ctx, runs := watchRuns(ctx)
	result := p.Judge(ctx, change)
	return p.verifier.withReceipt(ctx, p.in, result, finding{project: p, change: &change, patch: text, runs: runs.sorted()})
}

// RefuseWithReceipt is the result for a patch that cannot be judged.
func (p *Project) RefuseWithReceipt(ctx context.Context, text string, err error) Result {
	return p.verifier.withReceipt(ctx, p.in, p.describe(Unjudged(err), p.whole.Changed(nil)), finding{project: p, patch: text})
}

func (v *Verifier) refuseWithReceipt(ctx context.Context, in Input, text string, err error) Result {
	return v.withReceipt(ctx, in, Unjudged(err), finding{patch: text})
}

func (v *Verifier) withReceipt(ctx context.Context, in Input, result Result, f finding) Result {
	in.Patch = nil // it may be large, and is not kept among the arguments
	brief := result
	brief.Output, brief.AppliedPatch = "", "" // encoding them only to drop them would cost many times their size
	f.verifier, f.verdict, f.arguments, f.result, f.output = testsVerifier, result.Verdict, in, brief, result.Output
	id, notes, err := v.issue(ctx, f)
	if err != nil {
		result = Unjudged(err)
	}
	result.Receipt, result.Notes = id, append(slices.Clip(result.Notes), notes...)
	return result
}

// A Shell verdict is one on a proposal that a command read.
type Shell struct {
	Verdict           Verdict
	Arguments, Result any
	Output            string
}

// ShellWithReceipt records what judge finds. The notes say what could not be stored.
// After an error, the verdict must not be given.
func (v *Verifier) ShellWithReceipt(ctx context.Context, proposal string, judge func(context.Context) Shell) (id *string, notes []string, err error) {
	ctx, runs := watchRuns(ctx)
	s := judge(ctx)
	return v.issue(ctx, finding{
		verifier: ShellVerifier, verdict: s.Verdict, arguments: s.Arguments, result: s.Result, output: s.Output, proposal: proposal, runs: runs.sorted(),
	})
}

// An Analysis verdict is one on statistics. Its files are in a receipt only by hash.
type Analysis struct {
	Verdict           Verdict
	Arguments, Result any
	Output            string
	Tree              receipt.Tree
}

// AnalysisWithReceipt is like [Verifier.ShellWithReceipt].
func (v *Verifier) AnalysisWithReceipt(ctx context.Context, judge func(context.Context) Analysis) (id *string, notes []string, err error) {
	ctx, runs := watchRuns(ctx)
	a := judge(ctx)
	return v.issue(ctx, finding{
		verifier: analysisVerifier, verdict: a.Verdict, arguments: a.Arguments, result: a.Result, output: a.Output, tree: a.Tree, runs: runs.sorted(),
	})
}

// issue fails only on a full disk. Its other faults are notes, and the verdict stands.
func (v *Verifier) issue(ctx context.Context, f finding) (id *string, notes []string, err error) {
	if v.Receipts.Store == nil {
		return nil, nil, nil
	}
	if id, notes, err = v.writeReceipt(ctx, f); err == nil {
		return id, notes, nil
	}
	notes = []string{"no receipt was written: " + err.Error()}
	if !statedir.IsFull(err) {
		return nil, notes, nil
	}
	return nil, notes, fmt.Errorf("no verdict is given without its receipt: %w", statedir.ExplainFull(err))
}

func (v *Verifier) writeReceipt(ctx context.Context, f finding) (id *string, notes []string, err error) {
	if len(f.output) > largeOutputBytes {
		largeOutputs.Lock()
		defer largeOutputs.Unlock()
	}
	d, err := v.draftOf(f)
	if err != nil {
		return nil, nil, err
	}
	if v.replay != nil {
		v.replay.again = &d.Predicate
	}
	issued, err := v.Receipts.Store.Issue(ctx, d.Predicate, func(p *receipt.Predicate) {
		if err := d.store(ctx, v.Receipts, p); err != nil {
			p.NoInputs = "they could not be stored"
			notes = append(notes, "the receipt cannot be rerun, since its inputs were not stored: "+err.Error())
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return &issued.ID, notes, nil
}

// A draft is a predicate, and the content that it is yet to point to.
type draft struct {
	receipt.Predicate
	finding
	censor    censor
	arguments json.RawMessage
	// files holds each listing of the inputs.
	files map[string][]inputFile
}

func (v *Verifier) draftOf(f finding) (*draft, error) {
	d := &draft{finding: f, censor: censor{redactor: v.Redactor}}
	d.Predicate = receipt.Predicate{Verdict: string(f.verdict), Verifier: f.verifier, Version: receipt.Version(), Runs: f.runs, Tree: f.tree, Operator: receipt.Operator{
		AtTerminal: v.Operator.AtTerminal, UseProjectFile: v.Operator.UseProjectFile,
		ApproveDependencies: v.Operator.ApproveDependencies, EverySuite: v.Operator.EverySuite,
	}}
	if v.replay != nil {
		d.RerunOf = v.replay.Receipt.ID
	}
	if f.project != nil {
		if err := d.listFiles(f.project); err != nil {
			return nil, err
		}
	}
	// The hash is of the output as the caller gets it, once JSON has made it UTF-8.
	if !utf8.ValidString(d.output) {
		d.output = string([]rune(d.output))
	}
	d.output = v.Redactor.Credentials(d.output)
	d.Output.SHA256 = receipt.Hash([]byte(d.output))
	if f.patch != "" {
		d.Patch.SHA256 = receipt.Hash([]byte(f.patch))
	}
	if v.replay != nil && d.Tree == v.replay.Receipt.Predicate.Tree {
		d.Patch.SHA256 = v.replay.Receipt.Predicate.Patch.SHA256 // its text may not have been stored
	}
	if f.proposal != "" {
		d.Proposal.SHA256 = receipt.Hash([]byte(f.proposal))
	}
	d.setArguments()
	d.setResult()
	return d, nil
}

// mayNameHiddenTests reports a refusal that could be about one: its reason would
// give the path, and its patch the source.
func (d *draft) mayNameHiddenTests() bool {
	return d.change == nil && (d.HiddenTests != "" || slices.Contains(d.ArgumentsLeftOut, hiddenTests))
}

func (d *draft) setArguments() {
	arguments := membersOf(d.finding.arguments, argumentsByHash)
	if _, given := arguments[hiddenTests]; given {
		delete(arguments, hiddenTests)
		d.ArgumentsLeftOut = []string{hiddenTests}
	}
	d.arguments = jsondoc.Rewrite(jsondoc.Encode(arguments), func(path jsondoc.Path, text string) string {
		text = d.portable(path, text)
		clean := d.censor.content(text)
		if clean != text && !slices.Contains(d.ArgumentsLeftOut, path[0]) {
			d.ArgumentsLeftOut = append(d.ArgumentsLeftOut, path[0])
		}
		return clean
	})
	d.Arguments = jsondoc.Rewrite(d.arguments, func(_ jsondoc.Path, text string) string { return d.censor.record(text) })
}

func (d *draft) setResult() {
	result := membersOf(d.result, resultByHash)
	if failures, failed := result["failures"]; failed {
		var named []struct {
			Name string `json:"name"`
			Kind string `json:"kind"`
		}
		_ = json.Unmarshal(failures, &named) // it has just been encoded
		result["failures"] = jsondoc.Encode(named)
	}
	if d.mayNameHiddenTests() {
		result["reason"] = jsondoc.Encode("nothing was judged; the reason is left out, since it may name a hidden test")
	}
	doc := jsondoc.KeepItems(jsondoc.Encode(result), func(list jsondoc.Path, index int) bool {
		if index >= maxReceiptItems {
			if d.ListsCut == nil {
				d.ListsCut = map[string]int{}
			}
			d.ListsCut[list.String()] = index + 1
		}
		return index < maxReceiptItems
	})
	d.Result = jsondoc.Rewrite(doc, func(path jsondoc.Path, text string) string {
		if text = d.censor.record(d.portable(path, text)); len(text) > maxReceiptChars {
			return strings.ToValidUTF8(text[:maxReceiptChars], "") + " [cut]"
		}
		return text
	})
}

// portable makes a waiver's absolute path one that means the same in a rerun.
func (d *draft) portable(field jsondoc.Path, text string) string {
	if d.project != nil && (field[0] == "accept_test_changes" || field[0] == "waivers") {
		return strings.TrimPrefix(text, d.project.whole.Dir+"/")
	}
	return text
}

// membersOf goes through JSON, so that a new field needs no change here.
func membersOf(value any, without []string) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(jsondoc.Encode(value), &members) // it is a struct's encoding
	for _, name := range without {
		delete(members, name)
	}
	return members
}
