// Package receipt signs, stores and checks the record of a verdict.
//
// A [Receipt] is an in-toto [Statement] in a DSSE envelope. [Store.Issue] makes
// one, and [Open] checks one. All that a rerun needs hangs from it by hash, in
// the store or in a [Bundle].
//
// A receipt shows that the holder of a key reported this verdict on these
// files. It does not show that the holder told the truth: a rerun tests that.
package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	// predicateType changes only if a field changes its meaning. Fields may be added.
	predicateType = "urn:crosscheck:verdict:v1"
)

// ErrRejected is wrapped by each error that is a finding about a receipt or its
// inputs, and not a failure to look. Its own text is not part of their messages.
var ErrRejected = errors.New("rejected")

type rejection struct{ error }

func (r rejection) Unwrap() []error { return []error{r.error, ErrRejected} }

// Reject words a finding.
func Reject(format string, args ...any) error { return rejection{fmt.Errorf(format, args...)} }

// A Statement is what is signed.
type Statement struct {
	Type          string    `json:"_type" jsonschema:"Always https://in-toto.io/Statement/v1."`
	Subject       []Subject `json:"subject" jsonschema:"The one thing that was judged."`
	PredicateType string    `json:"predicateType" jsonschema:"Always urn:crosscheck:verdict:v1. Later releases may add fields to it."`
	Predicate     Predicate `json:"predicate" jsonschema:"The verdict, and all that it rests on."`
}

// A Subject is what was judged.
type Subject struct {
	Name   string            `json:"name" jsonschema:"Usually tree. It is proposal for a shell verifier, and arguments for a call that was refused before its snapshot."`
	Digest map[string]string `json:"digest" jsonschema:"Its hash, under sha256."`
}

// A Predicate is the verdict, and all that it rests on.
type Predicate struct {
	Verdict       string    `json:"verdict" jsonschema:"One of pass, fail, suspect, invalid and error."`
	Verifier      string    `json:"verifier" jsonschema:"One of tests, test_file, analysis, and shell for a proposal that was a command's input."`
	IssuedAt      time.Time `json:"issued_at" jsonschema:"The time, by the signer's clock."`
	Version       string    `json:"crosscheck_version" jsonschema:"The signer's version."`
	RerunOf       string    `json:"rerun_of,omitempty" jsonschema:"For a rerun, the receipt that supplied the files and named their commit."`
	TrustedCommit string    `json:"trusted_commit,omitempty" jsonschema:"The commit that the change was judged against."`
	Tree          Tree      `json:"tree,omitzero" jsonschema:"The hashes of the files that jobs saw."`
	Patch         Content   `json:"patch,omitzero" jsonschema:"The patch, as it was given."`
	Proposal      Content   `json:"proposal,omitzero" jsonschema:"The answer that a shell verifier judged."`
	Output        Content   `json:"output" jsonschema:"What the tests printed, as it was returned."`
	HiddenTests   string    `json:"hidden_tests,omitempty" jsonschema:"The hash of the hidden tests, made as a tree's is. Their counts are in result."`

	Arguments        json.RawMessage `json:"arguments" jsonschema:"The call's arguments, redacted, less dir, the patch and hidden_tests."`
	ArgumentsLeftOut []string        `json:"arguments_left_out,omitempty" jsonschema:"The arguments that a rerun has to be given again."`
	Operator         Operator        `json:"operator,omitzero" jsonschema:"What was decided outside the call's arguments."`
	Runs             []Run           `json:"runs,omitempty" jsonschema:"Each image, with the limits that applied to the jobs on it."`
	Result           json.RawMessage `json:"result" jsonschema:"The [result](tools.md#verify), redacted, with its commands, isolation, tests, flags, notices and waivers, but no output or failure message. Its texts end at 16,000 bytes."`
	ListsCut         map[string]int  `json:"lists_cut,omitempty" jsonschema:"The whole length of each list in result that was cut at 1,000 items."`

	Inputs   string `json:"inputs,omitempty" jsonschema:"The hash of the index of [stored inputs](receipts.md#stored-inputs)."`
	NoInputs string `json:"no_inputs,omitempty" jsonschema:"Why there is no such index."`
}

// A Tree holds the hashes of the files that jobs saw.
type Tree struct {
	Tested      string `json:"tested" jsonschema:"The tree that was tested."`
	BeforePatch string `json:"before_patch" jsonschema:"The same, without the patch."`
	Trusted     string `json:"trusted" jsonschema:"The tree of the trusted commit."`
	Included    string `json:"included,omitempty" jsonschema:"The ignored files that project.json asked for."`
	Prefix      string `json:"prefix" jsonschema:"Where the tree lies in its repository."`
	Folder      string `json:"folder" jsonschema:"The part of it that was under test."`
	Files       int    `json:"files" jsonschema:"How many files it has."`
}

// A Content names some bytes, and the copy that was kept of them.
type Content struct {
	SHA256 string `json:"sha256" jsonschema:"The hash of the text."`
	Stored string `json:"stored,omitempty" jsonschema:"The hash of the kept copy. It differs if the copy is redacted, and is absent if there is none."`
}

// Exact reports whether the copy is the content itself.
func (c Content) Exact() bool { return c.Stored == c.SHA256 }

// Operator is what was decided outside the call's arguments.
type Operator struct {
	AtTerminal          bool `json:"at_terminal,omitempty" jsonschema:"The call came from a command of the CLI, with the operator's rights."`
	UseProjectFile      bool `json:"use_project_file,omitempty" jsonschema:"project.json was read from the disk, and not from the trusted commit."`
	ApproveDependencies bool `json:"approve_dependencies,omitempty" jsonschema:"The change's own dependencies were allowed."`
	EverySuite          bool `json:"all_suites,omitempty" jsonschema:"Suites that the change does not bear on ran too."`
	AdmittedFiles       int  `json:"admitted_files,omitempty" jsonschema:"How many files were let past the deny-list."`
}

// A Run is an image and the limits that applied to one or more jobs on it.
type Run struct {
	ImageID   string   `json:"image_id,omitempty" jsonschema:"The image's id."`
	Services  []string `json:"services,omitempty" jsonschema:"The services that ran beside the jobs."`
	TimeoutS  float64  `json:"timeout_s" jsonschema:"The time limit."`
	MemoryMB  int      `json:"memory_mb" jsonschema:"The memory limit."`
	DiskMB    int      `json:"disk_mb" jsonschema:"The disk limit."`
	OutputMB  int      `json:"output_mb" jsonschema:"The output limit."`
	CPUs      float64  `json:"cpus" jsonschema:"The limit on cores."`
	Processes int      `json:"processes" jsonschema:"The limit on processes."`
}

func statementOf(p Predicate) Statement {
	name, hash := "tree", p.Tree.Tested
	switch {
	case p.Proposal.SHA256 != "":
		name, hash = "proposal", p.Proposal.SHA256
	case hash == "": // the call was refused before any file was read
		name, hash = "arguments", Hash(p.Arguments)
	}
	return Statement{statementType, []Subject{{name, map[string]string{"sha256": hash}}}, predicateType, p}
}

func parseStatement(payload []byte) (s Statement, err error) {
	// The types come first, since another predicate need not fit our fields.
	var types struct {
		Type          string `json:"_type"`
		PredicateType string `json:"predicateType"`
	}
	if err := json.Unmarshal(payload, &types); err != nil || types.Type != statementType {
		return s, Reject("its payload is no in-toto v1 statement")
	}
	if types.PredicateType != predicateType {
		return s, Reject("its predicate is %.80q, and this crosscheck reads %s (if a later release issued it, upgrade)", types.PredicateType, predicateType)
	}
	if err := json.Unmarshal(payload, &s); err != nil {
		return s, Reject("its statement is malformed: %w", err)
	}
	if want := statementOf(s.Predicate).Subject[0]; len(s.Subject) != 1 || s.Subject[0].Digest["sha256"] != want.Digest["sha256"] {
		return s, Reject("its subject is not the %s that its predicate names", want.Name)
	}
	if !isObject(s.Predicate.Arguments) || !isObject(s.Predicate.Result) {
		return s, Reject("its statement lacks the arguments or the result")
	}
	return s, nil
}

func isObject(doc json.RawMessage) bool { return len(doc) > 0 && doc[0] == '{' }

// Hash is the SHA-256 of data, in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// IsHash reports whether text could come from [Hash].
func IsHash(text string) bool { return len(text) == 2*sha256.Size && isHex(text) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }
