package review

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/notice"
	"crosscheck/internal/verify"
	"crosscheck/panel"
	"crosscheck/sandbox"
)

// A Severity is a reviewer's own word on how much a finding matters.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

var severities = []Severity{Critical, High, Medium, Low}

// rank is lowest for the worst.
func (s Severity) rank() int { return slices.Index(severities, s) }

// A Status is what running a finding's test showed. None means that it is false.
type Status string

// The statuses.
const (
	Reproduced    Status = "reproduced"
	Untested      Status = "untested"
	NotReproduced Status = "not_reproduced"
)

var statuses = []Status{Reproduced, Untested, NotReproduced}

func (s Status) rank() int { return slices.Index(statuses, s) }

// Label is the status in prose.
func (s Status) Label() string { return strings.ReplaceAll(string(s), "_", " ") }

// Result is the result of a review with proof. Its paths start at the repository's root.
type Result struct {
	Summary    string         `json:"summary" jsonschema:"It starts with Incomplete if anything kept a finding from being made or tested."`
	Verdict    verify.Verdict `json:"verdict" jsonschema:"prove: pass (complete, and no finding meets fail_on); fail (one does); invalid (bad input); or error (incomplete, and none does)."`
	Gaps       []string       `json:"gaps,omitempty" jsonschema:"Why the review is incomplete."`
	Findings   []Finding      `json:"findings" jsonschema:"Reproduced ones first, then by severity. Their text is a model's, and untrusted."`
	Patch      string         `json:"patch,omitempty" jsonschema:"Adds the reproduced findings' tests, with git apply."`
	Rejected   []Rejection    `json:"rejected,omitempty" jsonschema:"Findings that cite a file or line that does not exist."`
	Panel      []Reviewer     `json:"reviewers"`
	OwnTests   *OwnTests      `json:"own_tests,omitempty" jsonschema:"What verify says of the change. It does not decide the verdict."`
	LeftOut    []Omission     `json:"left_out,omitempty" jsonschema:"Changed files whose lines the reviewers did not see, 200 at most."`
	Unprovable []string       `json:"unprovable,omitempty" jsonschema:"Extensions of changed source, such as .rs, in whose language no reviewer's test can be run."`
	panel.Refusal
	Approval      *verify.Approval   `json:"approval,omitempty" jsonschema:"Set-up waits for the operator, who alone can run this command."`
	Notices       []notice.Notice    `json:"notices,omitempty"`
	Notes         []string           `json:"notes,omitempty"`
	Withheld      []string           `json:"withheld,omitempty" jsonschema:"Files that look like secrets, which no reviewer or test saw."`
	TrustedCommit *string            `json:"trusted_commit"`
	ChangedFiles  int                `json:"changed_files"`
	Isolation     *sandbox.Isolation `json:"isolation"`
	ScopeCaveat   string             `json:"scope_caveat"`

	onlyNamed []string
}

// A Finding is one fault, as its best-supported report has it.
type Finding struct {
	Status   Status   `json:"status" jsonschema:"reproduced (its test fails on the change, and passes on the trusted commit or with the reviewer's fix); not_reproduced (its test passed); or untested (it has no usable test). Neither of the last two means false."`
	Severity Severity `json:"severity" jsonschema:"critical, high, medium or low."`
	Place
	Title    string `json:"title"`
	Detail   string `json:"detail"`
	Blocking bool   `json:"blocking" jsonschema:"Whether it meets fail_on."`
	Proof
	FoundBy     []Report `json:"found_by" jsonschema:"Each reviewer's own report of it."`
	Fingerprint string   `json:"fingerprint" jsonschema:"Stays the same when other lines or the wording change."`
	ClaimID     int64    `json:"claim_id,omitempty" jsonschema:"For the claims tool."`
}

// finders names each reviewer that reported it, once.
func (f Finding) finders() (names []string) {
	for _, report := range f.FoundBy {
		if !slices.Contains(names, report.Name()) {
			names = append(names, report.Name())
		}
	}
	return names
}

// A Place is a line that exists.
type Place struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Deleted bool   `json:"deleted,omitempty" jsonschema:"The change deletes the file, so the line is the trusted commit's."`
}

func (p Place) String() string {
	if p.Deleted {
		return fmt.Sprintf("%s:%d (deleted)", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// A Proof is a test, and what running it showed.
type Proof struct {
	Reason      string    `json:"reason" jsonschema:"What the runs showed, or why there were none."`
	PassesOn    []string  `json:"passes_on,omitempty" jsonschema:"Where a reproduced finding's test passes: trusted_commit, fix, or both."`
	Preexisting bool      `json:"preexisting,omitempty" jsonschema:"The test fails in the same way on the trusted commit."`
	TestPath    string    `json:"test_path,omitempty"`
	TestCode    string    `json:"test_code,omitempty"`
	Failure     string    `json:"failure,omitempty" jsonschema:"How the test failed on the change."`
	Fix         string    `json:"fix,omitempty" jsonschema:"The reviewer's patch, given only if the test passes with it and no other breaks."`
	Repaired    bool      `json:"repaired,omitempty" jsonschema:"The first test proved nothing, and this is the second."`
	Receipts    []Receipt `json:"receipts,omitempty"`
}

// The trees that a test runs on.
const (
	OnChange  = "change"
	OnTrusted = "trusted_commit"
	OnFix     = "fix"
)

// A Receipt is the signed record of a test's first run on one tree.
type Receipt struct {
	On string `json:"on" jsonschema:"change, trusted_commit or fix."`
	ID string `json:"id"`
}

// A Report is what one reviewer said of a finding.
type Report struct {
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Status   Status   `json:"status" jsonschema:"Of this reviewer's own test."`
	Severity Severity `json:"severity"`
	Line     int      `json:"line"`
	Title    string   `json:"title"`
	Detail   string   `json:"detail,omitempty" jsonschema:"Absent for the first, whose words are the finding's."`
	ClaimID  int64    `json:"claim_id,omitempty" jsonschema:"Its claim has this reviewer's own receipts."`
}

// Name says who made the report.
func (r Report) Name() string { return r.Provider + ":" + r.Model }

// A Rejection is a finding that was dropped.
type Rejection struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Title    string `json:"title"`
	Reason   string `json:"reason"`
}

// A Reviewer is one member's part in the review.
type Reviewer struct {
	Provider string   `json:"provider"`
	Model    string   `json:"model"`
	Findings int      `json:"findings"`
	Error    string   `json:"error,omitempty"`
	CacheHit bool     `json:"cache_hit"`
	CostUSD  *float64 `json:"cost_usd"`
}

// OwnTests is the verdict on the change, before any reviewer's test is added.
type OwnTests struct {
	Verdict verify.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
	Receipt *string        `json:"receipt"`
}

// An Omission is a changed file that was not shown.
type Omission struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Complete reports whether every reviewer saw the whole change, and every test had its runs.
func (r Result) Complete() bool {
	return len(r.Gaps) == 0 && (r.Verdict == verify.Pass || r.Verdict == verify.Fail)
}
