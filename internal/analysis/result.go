package analysis

import (
	"crosscheck/internal/phrase"
	"crosscheck/internal/verify"
	"crosscheck/sandbox"
)

const scopeCaveat = "Agreement does not prove that an analysis is correct. A mistake in the model, the sample or the data that both implementations share " +
	"agrees perfectly, and both may use one linear algebra library. Nothing here judges whether the method suits the question."

// Result is verify_analysis's result.
type Result struct {
	Verdict  verify.Verdict   `json:"verdict" jsonschema:"pass; fail (a check failed); suspect (none failed, but nothing was checked or one of extra_checks objects); invalid (see problems; nothing ran); or error (a script crashed or could not run)."`
	Reason   string           `json:"reason"`
	Problems []string         `json:"problems,omitempty" jsonschema:"With invalid: what to correct."`
	Error    string           `json:"error,omitempty" jsonschema:"With error: what stopped the run."`
	Stdout   string           `json:"stdout,omitempty" jsonschema:"With error: the end of that script's output. It is untrusted text."`
	Stderr   string           `json:"stderr,omitempty"`
	Approval *verify.Approval `json:"approval,omitempty" jsonschema:"The project's packages wait for the operator, who alone can run this command."`
	Warnings []string         `json:"warnings,omitempty" jsonschema:"What weakens the verdict. Show them to the user."`
	*Report
	Inputs      map[string]File `json:"inputs,omitempty" jsonschema:"The project, data, python and r files, by hash."`
	ScopeCaveat string          `json:"scope_caveat" jsonschema:"What the verdict does not show."`
	Receipt     *string         `json:"receipt" jsonschema:"The id of this run's signed record, for crosscheck receipt."`
	OutputPaths *OutputPaths    `json:"output_paths,omitempty"`
}

// A Report is what a run that reached its end found.
type Report struct {
	AnalysisName  string       `json:"analysis_name"`
	Date          string       `json:"date"`
	ToolVersion   string       `json:"tool_version"`
	PythonVersion string       `json:"python_version"`
	RVersion      string       `json:"r_version"`
	Seed          *int64       `json:"seed"`
	Totals        Totals       `json:"totals" jsonschema:"Of checks, without extra_checks."`
	Checks        []Check      `json:"checks"`
	Comparison    []Comparison `json:"comparison"`
	ExtraChecks   []Check      `json:"extra_checks" jsonschema:"R's rerun and consistency, signs within a vector, and the run on perturbed data."`

	Unchecked      []string    `json:"unchecked" jsonschema:"Statistics that no check could have found wrong. A rerun does not count."`
	OnlyCompared   []string    `json:"only_compared" jsonschema:"Statistics that nothing but the comparison with R touched."`
	LooserDefaults []Loosening `json:"looser_than_defaults"`
	Loosened       []Loosening `json:"loosened_since_last_run" jsonschema:"Also checks that were changed or removed."`

	DataRead   map[string]Reading           `json:"data_read" jsonschema:"What python and r read from the data file."`
	Packages   map[string]map[string]string `json:"packages" jsonschema:"The version of each package that python and r loaded."`
	Isolation  sandbox.Isolation            `json:"isolation" jsonschema:"Python's."`
	RIsolation *sandbox.Isolation           `json:"r_isolation,omitempty"`
}

// Totals counts checks by status.
type Totals struct {
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	Info   int `json:"info"`
}

// A File is one that a run read.
type File struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// A Reading is a data frame's size.
type Reading struct {
	Rows    int            `json:"rows"`
	Columns int            `json:"columns"`
	Missing map[string]int `json:"missing" jsonschema:"By column, where there are any."`
}

// The statuses of a [Check].
const (
	Pass = "PASS"
	Fail = "FAIL"
	Info = "INFO"
)

// A Check is one finding.
type Check struct {
	Phase       string `json:"phase"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Status      string `json:"status" jsonschema:"PASS, FAIL or INFO."`
	Detail      string `json:"detail"`
}

// A Comparison is one statistic in both languages.
type Comparison struct {
	Stat   string   `json:"stat"`
	Python *Number  `json:"python"`
	R      *Number  `json:"r"`
	Delta  *Number  `json:"delta"`
	Match  bool     `json:"match"`
	Note   string   `json:"note"`
	Digits *float64 `json:"digits" jsonschema:"Significant digits of agreement, 15 at most."`
	Hint   string   `json:"hint,omitempty" jsonschema:"A common cause that fits the mismatch. It is a guess."`
}

func passIf(holds bool) string {
	if holds {
		return Pass
	}
	return Fail
}

func totalsOf(checks []Check) (t Totals) {
	for _, c := range checks {
		switch c.Status {
		case Pass:
			t.Passed++
		case Fail:
			t.Failed++
		default:
			t.Info++
		}
	}
	return t
}

func listOf(names []string) string { return phrase.List(names, 10) }
