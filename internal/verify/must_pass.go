package verify

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/runner"
	"crosscheck/internal/strictjson"
)

func (p *Project) mustPass() []string { return slices.Concat(p.in.MustPass, p.planner.File.MustPass) }

// requirePasses fails a result in which a wanted test did not run and pass.
func (r *Result) requirePasses(wanted []string, tests []runner.Test) {
	if r.Verdict == Invalid || r.Verdict == Error {
		return
	}
	var unmet []string
	for _, name := range wanted {
		name = strings.TrimSpace(name)
		matching := slices.DeleteFunc(slices.Clone(tests), func(t runner.Test) bool { return t.Name != name })
		if len(matching) == 0 {
			matching = slices.DeleteFunc(slices.Clone(tests), func(t runner.Test) bool { return !matchesName(name, t.Name) })
		}
		if i := slices.IndexFunc(matching, func(t runner.Test) bool { return t.Status != runner.Passed }); i >= 0 {
			unmet = append(unmet, fmt.Sprintf("%s %s", matching[i].Name, map[runner.Status]string{runner.Failed: "failed", runner.Skipped: "was skipped"}[matching[i].Status]))
			r.unignore(matching)
		} else if len(matching) == 0 && len(unmet) < maxFailures {
			unmet = append(unmet, name+" did not run"+suggestTest(name, tests))
		} else if len(matching) == 0 {
			unmet = append(unmet, name)
		}
	}
	if len(unmet) > 0 {
		r.Verdict, r.Reason = Fail, "must_pass is not met: "+phrase.List(unmet, 3)+". Otherwise, "+r.Reason
	}
}

// unignore shows the messages of existing failures that have to pass.
func (r *Result) unignore(tests []runner.Test) {
	for _, test := range tests {
		if i := slices.Index(r.Tests.Ignored, test.Name); i >= 0 {
			if r.Tests.Ignored = slices.Delete(r.Tests.Ignored, i, i+1); len(r.Failures) < maxFailures {
				r.Failures = append(r.Failures, Failure{test.Name, "existing", test.Message})
			}
		}
	}
}

func suggestTest(name string, tests []runner.Test) string {
	var endings []string
	for _, test := range tests {
		endings = append(endings, test.Name, test.Name[strings.LastIndexAny(test.Name, "./:>")+1:])
	}
	if near := strictjson.Closest(name, endings); near != "" {
		return " (did you mean " + strings.TrimSpace(near) + "?)"
	}
	return ""
}

// nameSeparators are how runners join the parts of a test's name.
var nameSeparators = []string{"::", " > ", ": ", "/", "."}

// matchesName reports whether wanted is whole parts of name, or those with the
// parameters left off.
func matchesName(wanted, name string) bool {
	for from := 0; ; from++ {
		at := strings.Index(name[min(from, len(name)):], wanted)
		if at < 0 || wanted == "" {
			return false
		}
		from += at
		head, tail := name[:from], name[from+len(wanted):]
		startsPart := head == "" || slices.ContainsFunc(nameSeparators, func(s string) bool { return strings.HasSuffix(head, s) })
		endsPart := tail == "" || tail[0] == '[' || strings.HasPrefix(tail, " #") ||
			slices.ContainsFunc(nameSeparators, func(s string) bool { return strings.HasPrefix(tail, s) })
		if startsPart && endsPart {
			return true
		}
	}
}
