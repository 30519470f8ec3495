package review

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/project"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
)

const maxIntentBytes = 64 << 10

// Options are the arguments that only a review with proof takes.
type Options struct {
	Dir      string   `json:"dir,omitempty" jsonschema:"prove: the project folder. Default: the project root."`
	Base     string   `json:"base,omitempty" jsonschema:"prove: the trusted git revision, such as main. Default: HEAD, which reviews uncommitted edits."`
	Patch    *string  `json:"patch,omitempty" jsonschema:"prove: a change to review, as verify takes it. Default: the working tree."`
	Paths    []string `json:"paths,omitempty" jsonschema:"prove: review only the changed files in these paths or globs, from dir."`
	Exclude  []string `json:"exclude,omitempty" jsonschema:"prove: paths or globs to leave out, such as generated code."`
	Cmd      []string `json:"cmd,omitempty" jsonschema:"prove: the test command as a list of arguments. Default: the project's own."`
	Image    string   `json:"image,omitempty" jsonschema:"prove: the container image. Default: the project's own."`
	TimeoutS *float64 `json:"timeout_s,omitempty" jsonschema:"prove: seconds for each run. Default: 600."`
	MemoryMB *int     `json:"memory_mb,omitempty" jsonschema:"prove: the memory limit. Default: 2048."`
	FailOn   []string `json:"fail_on,omitempty" jsonschema:"prove: which findings make the verdict fail: reproduced (the default), a lowest severity, or both as in reproduced:high."`
}

// Input is all that a review is asked.
type Input struct {
	Options
	// Intent is what the change is meant to do.
	Intent string
	// Files are shown beside the change.
	Files []string
	// Fresh asks the models even if the cache has their answers.
	Fresh bool
}

// Check refuses arguments that make no sense on any machine.
func (in Input) Check() error {
	switch {
	case len(in.Intent) > maxIntentBytes:
		return fmt.Errorf("intent is over %d KB: shorten it", maxIntentBytes>>10)
	case in.Patch != nil && strings.TrimSpace(*in.Patch) == "":
		return errors.New("the patch is empty: check the command that made it, or leave it out to review the working tree")
	}
	for _, pattern := range slices.Concat(in.Paths, in.Exclude) {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("paths or exclude holds %q, which is no path or glob: correct it, or remove it", pattern)
		}
	}
	_, err := parseGate(in.FailOn)
	return err
}

// wanted says which changed files to show. A path that names nothing is a mistake, and would pass for a clean review.
func (in Input) wanted(c *change) (func(name string) bool, error) {
	changed := c.paths()
	for _, e := range c.edits {
		changed = append(changed, e.oldPath())
	}
	known := slices.Concat(c.after.Paths(), changed)
	for _, pattern := range in.Paths {
		if !slices.ContainsFunc(known, func(name string) bool { return matches([]string{pattern}, name) }) {
			return nil, invalid("paths holds %q, which names no file: give a path or glob that starts at dir", pattern)
		}
	}
	if len(in.Paths) > 0 && !slices.ContainsFunc(changed, func(name string) bool { return matches(in.Paths, name) }) {
		return nil, invalid("paths selects no changed file, so nothing would be reviewed: the change is to %s", listOf(c.paths()))
	}
	return func(name string) bool {
		return (len(in.Paths) == 0 || matches(in.Paths, name)) && !matches(in.Exclude, name)
	}, nil
}

// matches takes each pattern as a file, a folder and a glob.
func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(pattern)
		for above := range project.Upward(name) {
			if above == pattern || above != "." && doublestar.MatchUnvalidated(pattern, above) {
				return true
			}
		}
		return false
	})
}

func invalid(format string, args ...any) error { return verify.BadInput(fmt.Errorf(format, args...)) }

// A gate holds the rules of fail_on. A finding that meets any of them blocks.
type gate []rule

type rule struct {
	onlyReproduced bool
	atLeast        Severity
}

func parseGate(values []string) (gate, error) {
	if values == nil {
		return gate{{true, Low}}, nil
	}
	rules, names := map[string]rule{string(Reproduced): {true, Low}}, []string{string(Reproduced)}
	for _, severity := range severities {
		alone, both := string(severity), string(Reproduced)+":"+string(severity)
		rules[alone], rules[both], names = rule{false, severity}, rule{true, severity}, append(names, alone, both)
	}
	const choices = "give reproduced, a lowest severity (critical, high, medium or low), or both as in reproduced:high"
	if len(values) == 0 {
		return nil, errors.New("fail_on is empty: " + choices)
	}
	var g gate
	for _, value := range values {
		r, known := rules[strings.ToLower(strings.TrimSpace(value))]
		if !known {
			if near := strictjson.Closest(value, names); near != "" {
				return nil, fmt.Errorf("fail_on is %q: did you mean %s?", value, near)
			}
			return nil, fmt.Errorf("fail_on is %q: %s", value, choices)
		}
		g = append(g, r)
	}
	return g, nil
}

// blocks goes by each reviewer's own report, so that merging neither hides a
// severity nor lends it another report's proof.
func (g gate) blocks(f Finding) bool {
	return slices.ContainsFunc(f.FoundBy, func(report Report) bool {
		return slices.ContainsFunc(g, func(r rule) bool {
			return report.Severity.rank() <= r.atLeast.rank() && (report.Status == Reproduced || !r.onlyReproduced)
		})
	})
}
