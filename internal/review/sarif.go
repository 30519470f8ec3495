package review

import (
	"fmt"
	"net/url"
	"strings"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/lazy"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// SARIFMarker is in every log that [Result.SARIF] writes.
const SARIFMarker = `"name":"crosscheck"`

type object = map[string]any

// sarifRules are the same in every run, as code scanning asks. No model writes one.
var sarifRules = map[Status]struct{ name, short, full, help, precision string }{
	Reproduced: {
		"ReproducedFinding", "A reviewer's test reproduces this fault",
		"A model's test fails on the change, and passes on the trusted commit or with that model's fix.",
		"Check that the test expects the right behaviour, then add it and mend the fault.", "high",
	},
	Untested: {
		"UntestedFinding", "A reviewer reports this, with no usable test",
		"A model reported this, and no test could decide it.",
		"Judge it by reading: nothing shows it to be true or false.", "low",
	},
	NotReproduced: {
		"NotReproducedFinding", "A reviewer reports this, and its test passed",
		"A model reported this, but its test passes on the change.",
		"The test may have missed the fault, or there may be none.", "low",
	},
}

// SARIF writes the review as a SARIF 2.1.0 log. An incomplete review is an unsuccessful execution.
func (r Result) SARIF(version string) []byte {
	var rules []object
	for _, status := range statuses {
		rule := sarifRules[status]
		rules = append(rules, object{
			"id": status.ruleID(), "name": rule.name,
			"shortDescription": object{"text": rule.short}, "fullDescription": object{"text": rule.full}, "help": object{"text": rule.help},
			"properties": object{"precision": rule.precision, "tags": []string{"review", string(status)}},
		})
	}
	results := []object{}
	for _, f := range r.Findings {
		results = append(results, f.sarif())
	}
	invocation := object{"executionSuccessful": r.Complete()}
	if !r.Complete() {
		invocation["toolExecutionNotifications"] = []object{{"level": "error", "message": sarifMessage(r.Summary)}}
	}
	return jsondoc.Encode(object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "crosscheck", "version": version, "rules": rules}},
		"invocations": []object{invocation},
		"results":     results,
		"properties":  object{"trustedCommit": r.TrustedCommit},
	}}})
}

func (s Status) ruleID() string { return "review/" + strings.ReplaceAll(string(s), "_", "-") }

func (f Finding) sarif() object {
	names := f.finders()
	text := strings.TrimSuffix(f.Title, ".") + "."
	if f.Deleted {
		text += " The change deletes this file."
	}
	text += strings.TrimRight("\n\n"+f.Detail, "\n") + fmt.Sprintf("\n\n%s. Found by %s.", capitalised(f.Reason), strings.Join(names, ", "))
	// A name such as "a:b.go" must not pass for a scheme, which URL.String sees to.
	uri := &url.URL{Path: f.File}
	return object{
		"ruleId": f.Status.ruleID(), "ruleIndex": f.Status.rank(), "level": f.level(), "message": sarifMessage(text),
		"locations": []object{{"physicalLocation": object{
			"artifactLocation": object{"uri": uri.String(), "uriBaseId": "%SRCROOT%"},
			"region":           object{"startLine": f.Line},
		}}},
		"partialFingerprints": object{"primaryLocationLineHash": f.Fingerprint},
		"properties":          object{"severity": f.Severity, "foundBy": names, "proof": f.Proof},
	}
}

// level keeps error, which fails a pull request's check by default, for what was shown.
func (f Finding) level() string {
	switch {
	case f.Status == Reproduced && f.Severity != Low:
		return "error"
	case f.Status == Reproduced || f.Status == Untested && f.Severity != Low:
		return "warning"
	}
	return "note"
}

var (
	// Even plain text has links in brackets and placeholders in braces.
	sarifSyntax = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	// Viewers that take it for Markdown would make a link, mention or tag of these.
	activeInViewers = lazy.Regexp(`(?i)://|\bwww\.|@[\w-]|<[a-z/!?]|&#?\w+;`)
)

func sarifMessage(text string) object {
	const wordJoiner = "\u2060"
	text = activeInViewers.ReplaceAllStringFunc(visible(text), func(active string) string { return active[:1] + wordJoiner + active[1:] })
	return object{"text": sarifSyntax.Replace(text)}
}
