package bench

import (
	"time"

	"crosscheck/panel"
)

// A Status is what became of one answer. The zero value is an answer not yet judged.
type Status string

// The statuses.
const (
	Passed  Status = "pass"
	Wrong   Status = "wrong"
	Errored Status = "errored"
)

// A Row is one golden with all the answers to it, by provider and then sample.
type Row struct {
	Golden     string  `json:"golden" jsonschema:"The golden's name."`
	Kind       string  `json:"kind" jsonschema:"One of confer, review, shell, tests and regex_response."`
	Hash       string  `json:"hash" jsonschema:"A hash of all that decides its verdicts."`
	PromptHash string  `json:"prompt_hash" jsonschema:"A hash of only what a model sees."`
	Position   int     `json:"position" jsonschema:"Its place in the whole selection, from 0, in a shard too."`
	Prompt     string  `json:"prompt,omitempty" jsonschema:"The prompt, for a reader. It is cut if it is long."`
	Trials     []Trial `json:"trials" jsonschema:"The answers, by provider and then by sample."`
}

// A Trial is one answer, and its judgement.
type Trial struct {
	Provider string `json:"provider" jsonschema:"Who was asked."`
	Sample   int    `json:"sample" jsonschema:"Which of its answers this is, from 1."`
	Answer
	Judgement
}

// An Answer is what a model sent, and what that cost.
type Answer struct {
	Model     string        `json:"model" jsonschema:"The model that answered, if the server said."`
	Response  string        `json:"response,omitempty" jsonschema:"The reply."`
	Redacted  bool          `json:"redacted,omitempty" jsonschema:"Whether response is no longer the text that was judged."`
	AskedAt   time.Time     `json:"asked_at,omitzero" jsonschema:"When it was asked for."`
	LatencyMS int64         `json:"latency_ms" jsonschema:"How long the request that was answered took."`
	Tokens    *panel.Tokens `json:"tokens" jsonschema:"The tokens that it took, or null if that is unknown."`
	CostUSD   *float64      `json:"cost_usd" jsonschema:"Its cost, or null if that is unknown."`
}

// A Judgement says whether an answer was right, or why that is not known.
type Judgement struct {
	Status    Status     `json:"status,omitempty" jsonschema:"One of pass, wrong and errored."`
	Reason    string     `json:"reason,omitempty" jsonschema:"Why it did not pass."`
	ErrorKind string     `json:"error_kind,omitempty" jsonschema:"A [provider's kind of error](providers.md#failures-and-retries), or one of unjudged, invalid_golden, spending_cap, not_asked, not_recorded and stale_recording."`
	Verifiers []Check    `json:"verifiers,omitempty" jsonschema:"Each verifier's part in the judgement."`
	Diff      string     `json:"diff,omitempty" jsonschema:"The change that the answer made."`
	Output    string     `json:"output,omitempty" jsonschema:"What the command printed."`
	JudgedMS  int64      `json:"judged_ms,omitempty" jsonschema:"How long the judging took."`
	Isolation *Isolation `json:"isolation,omitempty" jsonschema:"Where the answer ran, if it did."`
}

// The kinds of error that are not a provider's.
const (
	kindUnjudged      = "unjudged"
	kindInvalidGolden = "invalid_golden"
	kindSpending      = "spending_cap"
	kindOutage        = "not_asked"
	kindNotRecorded   = "not_recorded"
	kindStale         = "stale_recording"
)

func errored(kind, reason string) Judgement {
	return Judgement{Status: Errored, ErrorKind: kind, Reason: reason}
}
