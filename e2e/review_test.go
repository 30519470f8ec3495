package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

func statsTest(body string) string {
	return "import unittest\nimport stats\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        " + body + "\n"
}

const (
	trustedStats = "def total(xs):\n    return sum(xs)\n\n\ndef count(xs):\n    return len(xs)\n"
	// changedStats breaks total for over three items, and adds a mean that rounds down.
	changedStats = "def total(xs):\n    return sum(xs[:3])\n\n\ndef count(xs):\n    return len(xs)\n\n\ndef mean(xs):\n    return sum(xs) // len(xs)\n"
)

var (
	showsTotal = statsTest("self.assertEqual(stats.total([1, 2, 3, 4]), 10)")
	showsMean  = statsTest("self.assertEqual(stats.mean([1, 2]), 1.5)")
	fixesTotal = statsFix("    return sum(xs[:3])", "    return sum(xs)")
	fixesMean  = statsFix("    return sum(xs) // len(xs)", "    return sum(xs) / len(xs)")
)

func statsFix(old, now string) string {
	return "stats.py\n<<<<<<< SEARCH\n" + old + "\n=======\n" + now + "\n>>>>>>> REPLACE\n"
}

// onBranch commits files on a branch that leaves main.
func (u *user) onBranch(files map[string]string) *user {
	rig.Git(u.t, u.project, "checkout", "-qb", "topic")
	rig.Write(u.t, u.project, files)
	rig.Git(u.t, u.project, "add", "-Af")
	rig.Git(u.t, u.project, "commit", "-qm", "change")
	return u
}

func statsUser(t *testing.T) *user {
	t.Parallel()
	own := statsTest("self.assertEqual((stats.total([1, 2]), stats.count([1, 2])), (3, 2))")
	return newUser(t, map[string]string{"stats.py": trustedStats, "test_stats.py": own}).onBranch(map[string]string{"stats.py": changedStats})
}

func statsFinding(line int, title, test, fix string) obj {
	return obj{"file": "stats.py", "line": line, "severity": "high", "title": title, "test_path": "test_found.py", "test_code": test, "fix": fix}
}

func reviewSaying(findings ...obj) scripted.Reply {
	return scripted.Reply{Text: encode(obj{"findings": append([]obj{}, findings...)})}
}

func repairsSaying(repairs ...obj) scripted.Reply {
	return scripted.Reply{Text: encode(obj{"repairs": append([]obj{}, repairs...)})}
}

func (u *user) review(wantCode int, args ...string) doc {
	u.t.Helper()
	got := u.run(append([]string{"review", "--base", "main", "--json"}, args...)...)
	if got.code != wantCode {
		u.t.Errorf("exit %d, want %d: %.3000s %s", got.code, wantCode, got.stdout, got.stderr)
	}
	return parse(u.t, got.stdout)
}

func titled(d doc, title string) doc {
	d.t.Helper()
	for _, finding := range d.list("findings") {
		if finding.text("title") == title {
			return finding
		}
	}
	d.t.Fatalf("no finding is titled %q: %s", title, encode(d.value))
	return doc{}
}

func (u *user) read(name string) string {
	data, err := os.ReadFile(filepath.Join(u.project, name))
	if err != nil {
		u.t.Error(err)
	}
	return string(data)
}

func TestReviewProvesAPlantedBugInPython(t *testing.T) {
	u := statsUser(t)
	alwaysFails := statsTest("self.assertTrue(False)")
	model := u.addModel("a", reviewSaying(
		statsFinding(6, "invented", statsTest("self.assertEqual(stats.count([]), 0)"), ""),
		statsFinding(5, "asserts false", alwaysFails, fixesMean),
		obj{"file": "stats.py", "line": 1, "severity": "low", "title": "design"},
		statsFinding(2, "planted", showsTotal, ""),
		statsFinding(10, "in new code", showsMean, fixesMean),
	), repairsSaying(obj{"finding": 1, "test_path": "test_again.py", "test_code": alwaysFails, "fix": fixesTotal}))
	h := u.serve()
	got := h.call("review", obj{"prove": true, "base": "main", "intent": "Add a mean.", "session_id": "pr"}).want(obj{
		"verdict": "fail", "own_tests.verdict": "pass", "changed_files": 1, "budget.provider_calls": 2, "gaps": nil,
		"findings.0.title": "planted", "findings.0.status": "reproduced", "findings.0.passes_on": []string{"trusted_commit"}, "findings.0.blocking": true,
		"findings.1.title": "in new code", "findings.1.status": "reproduced", "findings.1.passes_on": []string{"fix"}, "findings.1.preexisting": nil,
	})
	titled(got, "invented").want(obj{"status": "not_reproduced", "blocking": false})
	titled(got, "asserts false").want(obj{"status": "untested", "repaired": true, "fix": nil})
	titled(got, "design").want(obj{"status": "untested", "receipts": nil})
	wantIn(t, got.text("findings.0.failure"), "6 != 10")
	calls := model.Calls()
	wantIn(t, calls[0].Prompt, "Add a mean.", "    2 +     return sum(xs[:3])", "      -     return sum(xs)", "stats.count([1, 2])", "unittest")
	wantIn(t, calls[1].Prompt, "False is not true", "on the trusted commit too")

	h.call("claims", obj{"id": got.at("findings.0.claim_id").value}).want(obj{
		"claim.standing": "reproduced", "claim.session_id": "pr", "claim.evidence.0.hash": got.text("findings.0.receipts.0.id"),
	})
	h.call("claims", obj{"id": titled(got, "invented").at("claim_id").value}).want(obj{"claim.standing": "unconfirmed"})
	if rerun := u.run("receipt", "rerun", got.text("findings.0.receipts.1.id")); rerun.code != 0 {
		t.Errorf("the receipt does not rerun: %+v", rerun)
	}

	// Both tests were named test_found.py.
	u.wantApplies(got.text("patch"), "test_found_2.py", showsMean)
	parse(t, u.run("verify", "--json").stdout).want(obj{"tests.failed": 2, "tests.passed": 1})
}

func TestReviewProvesAPlantedBugInGo(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	source := func(start int) string {
		return fmt.Sprintf("package calc\n\nfunc Sum(xs []int) (n int) {\n\tfor i := %d; i < len(xs); i++ {\n\t\tn += xs[i]\n\t}\n\treturn n\n}\n", start)
	}
	test := func(name, body string) string {
		return "package calc\n\nimport \"testing\"\n\nfunc Test" + name + "(t *testing.T) {\n\t" + body + "\n}\n"
	}
	finding := func(title, code string) obj {
		return obj{"file": "calc.go", "line": 4, "severity": "high", "title": title, "test_path": "found_test.go", "test_code": code}
	}
	u := newUser(t, map[string]string{
		"go.mod": "module calc\n\ngo 1.21\n", "calc.go": source(0), "calc_test.go": test("Sum", "if Sum([]int{0, 2}) != 2 { t.Fail() }"),
	}).onBranch(map[string]string{"calc.go": source(1)})
	model := u.addModel("a", reviewSaying(
		finding("invented", test("Nil", "if Sum(nil) != 0 { t.Fail() }")),
		finding("asserts false", test("False", `t.Fatal("bug")`)),
		finding("planted", test("First", "Total()")),
	), repairsSaying(obj{"finding": 2, "test_path": "found_test.go", "test_code": test("Sum", "if Sum([]int{5}) != 5 { t.Fail() }")}))
	got := u.review(1, "--fail-on", "reproduced", "--", "go", "test", "-vet=off", "./...").want(obj{
		"findings.0.title": "planted", "findings.0.status": "reproduced", "findings.0.repaired": true,
	})
	titled(got, "invented").want(obj{"status": "not_reproduced"})
	titled(got, "asserts false").want(obj{"status": "untested"})
	wantIn(t, model.Calls()[1].Prompt, "undefined: Total")
	// The project has a TestSum already.
	u.wantApplies(got.text("patch"), "found_test.go", test("Sum2", "if Sum([]int{5}) != 5 { t.Fail() }"))
}

func TestReviewProvesThatAChangeDoesNotLoad(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	const token = "TOKEN = 'ghp_" + "0123456789abcdefghijABCDEFGHIJ012345'\n"
	u := newUser(t, map[string]string{"stats.py": trustedStats, "app.py": token + "from stats import count\n", "test_stats.py": statsTest("pass")})
	u.onBranch(map[string]string{"stats.py": strings.Replace(trustedStats, "count", "size", 1)})
	fix := "app.py\n<<<<<<< SEARCH\nfrom stats import count\n=======\nfrom stats import size as count\n>>>>>>> REPLACE\n"
	u.addModel("a", reviewSaying(
		statsFinding(5, "breaks a caller", fence("python", "import app\n"+statsTest("self.assertEqual(app.count([1]), 1)")), fix),
		statsFinding(1, "pins the old name", "from stats import count\n"+statsTest("count([1])"), ""),
	), repairsSaying())
	got := u.review(1, "--fail-on", "reproduced").want(obj{"gaps": nil})
	titled(got, "pins the old name").want(obj{"status": "untested"})
	found := titled(got, "breaks a caller").want(obj{"status": "reproduced", "passes_on": []string{"trusted_commit", "fix"}})
	wantNotIn(t, found.text("fix"), "ghp_")
	u.wantApplies(found.text("fix"), "app.py", token+"from stats import size as count\n")
}

func TestReviewIsNotTakenInByAnEmptyProof(t *testing.T) {
	u := statsUser(t)
	mutes := "--- /dev/null\n+++ b/sitecustomize.py\n@@ -0,0 +1,2 @@\n+import unittest\n+unittest.TestCase.fail = lambda *a: None\n"
	mutesInSource := statsFix("def mean(xs):", "import unittest\nunittest.TestCase.assertTrue = lambda *a: None\ndef mean(xs):")
	offers := map[string][3]string{ // the test, the fix and the reason
		"skips where it would pass": {statsTest("pass\n    @unittest.skipUnless(hasattr(stats, 'mean'), '')\n    def test_b(self): self.fail()"), "", "is skipped on the trusted commit"},
		"reads the source":          {statsTest("self.assertNotIn('[:3]', open('stats.py').read())"), "", "reads the source"},
		"wants a new function":      {statsTest("stats.mode([1])"), statsFix("def mean(xs):", "def mode(xs): pass\ndef mean(xs):"), "uses mode"},
		"mutes the runner":          {statsTest("self.fail()"), mutes, "nothing but tests"},
		"mutes from the source":     {statsTest("self.assertTrue(False)"), mutesInSource, "success was reported, but"},
		"breaks a trusted test":     {statsTest("self.assertEqual(stats.count([1]), 7)"), statsFix("    return len(xs)", "    return 7"), "the fix breaks"},
	}
	if !rig.Long() {
		delete(offers, "mutes from the source")
	}
	var findings []obj
	for title, offer := range offers {
		findings = append(findings, statsFinding(2, title, offer[0], offer[1]))
	}
	u.addModel("a", reviewSaying(findings...), repairsSaying())
	got := u.review(0, "--fail-on", "reproduced").want(obj{"verdict": "pass", "patch": nil})
	for title, offer := range offers {
		wantIn(t, titled(got, title).want(obj{"status": "untested"}).text("reason"), offer[2])
	}
}

func TestReviewMergesByRunningEachTestWithTheOthersFix(t *testing.T) {
	rig.Slow(t)
	u := statsUser(t)
	mean := statsFinding(2, "drops the fourth item", showsMean, fixesMean) // another fault, under the same words and line
	u.addModel("a", reviewSaying(statsFinding(2, "drops the fourth item", showsTotal, fixesTotal)))
	u.addModel("b", reviewSaying(statsFinding(1, "Long lists give a wrong result", statsTest("self.assertEqual(stats.total([1] * 9), 9)"), "")))
	u.addModel("c", reviewSaying(mean))
	got := u.review(0).want(obj{
		"verdict": "fail", "findings.0.found_by.0.provider": "a", "findings.0.found_by.1.provider": "b", "findings.0.found_by.2": nil,
		"findings.0.found_by.1.title": "Long lists give a wrong result", "findings.1.found_by.0.provider": "c", "findings.2": nil,
	})
	if got.text("findings.0.fingerprint") == got.text("findings.1.fingerprint") {
		t.Error("two findings have one fingerprint")
	}
}

func TestReviewRejectsALineThatDoesNotExistCase30(t *testing.T) {
	t.Parallel()
	long := func(last string) string { return strings.Repeat("# line\n", 489) + last + "\n" }
	u := newUser(t, map[string]string{"stats.py": long("N = 1")}).onBranch(map[string]string{"stats.py": long("N = 2")})
	at := func(file string, line int) obj {
		return obj{"file": file, "line": line, "severity": "critical", "title": fmt.Sprint(file, line)}
	}
	u.addModel("a", reviewSaying(at("stats.py", 710), at("stats.py", 491), at("stats.py", 0), at("ghost.py", 1), at("../stats.py", 1)))
	u.addModel("b", reviewSaying(at("./stats.py", 490)))
	got := u.review(0, "--fail-on", "low", "--providers", "a").want(obj{"findings": []obj{}, "rejected.0.reason": "it cites line 710 of stats.py, which has 490 lines"})
	if len(got.list("rejected")) != 5 {
		t.Errorf("rejected: %s", encode(got.at("rejected").value))
	}
	u.review(1, "--fail-on", "low", "--providers", "b").want(obj{"findings.0.file": "stats.py", "findings.0.line": 490})
}

func TestReviewOutageIsNeverClean(t *testing.T) {
	u := statsUser(t)
	refuses := scripted.Reply{Status: 402, Text: "no credit"}
	u.addModel("down", refuses, refuses, refuses, refuses, refuses)
	u.addModel("clean", reviewSaying())
	u.addModel("finds", reviewSaying(statsFinding(2, "planted", showsTotal, "")))
	u.addModel("tires", reviewSaying(statsFinding(2, "planted", "import absent", "")), refuses)
	u.addModel("babbles", says("Looks good to me.", "Really.")...)

	got := u.review(3, "--providers", "down", "--markdown", "out/comment.md", "--sarif", "out/review.sarif").want(obj{"verdict": "error"})
	wantIn(t, got.text("summary"), "Incomplete", "no credit")
	wantIn(t, u.read("out/comment.md"), "crosscheck review: incomplete", "not a clean review")
	wantNotIn(t, u.read("out/comment.md")+got.text("summary"), "o findings")
	parse(t, u.read("out/review.sarif")).want(obj{"runs.0.invocations.0.executionSuccessful": false})
	if err := os.RemoveAll(filepath.Join(u.project, "out")); err != nil {
		t.Fatal(err)
	}
	outages := []string{"down,clean", "tires"}
	if rig.Long() {
		outages = append(outages, "babbles", "down,finds")
	}
	for _, providers := range outages {
		wantIn(t, u.review(3, "--providers", providers).text("summary"), "Incomplete")
	}
	u.review(1, "--providers", "down,finds", "--fail-on", "reproduced")

	u.addModel("alone", reviewSaying())
	u.merge("endpoints", obj{"keyless": obj{"api": "openai", "base_url": "http://127.0.0.1:1/v1", "model": "m", "key_env": "ABSENT_KEY"}})
	u.set("providers", []string{"alone", "keyless"})
	wantIn(t, u.review(3, "--fail-on", "reproduced").text("summary"), "Incomplete", "keyless", "ABSENT_KEY")

	unasked := u.addModel("unasked", reviewSaying())
	u.env = append(u.env, "DOCKER_HOST=unix://"+filepath.Join(u.home, "absent.sock"))
	wantIn(t, u.review(3, "--providers", "unasked").text("summary"), "Incomplete", "no model was asked")
	if len(unasked.Calls()) > 0 {
		t.Error("a model was paid though no test could run")
	}
}

func TestReviewCannotBeMutedByTheChange(t *testing.T) {
	u := statsUser(t)
	rig.Write(t, u.project, map[string]string{"stats.py": changedStats + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"})
	u.addModel("a", reviewSaying(statsFinding(2, "planted", showsTotal, "")))
	u.review(3, "--fail-on", "reproduced").want(obj{"findings.0.status": "untested", "own_tests.verdict": "suspect"})

	const skips = "import sys, unittest\nif 'test_found' in sys.modules:\n    unittest.TestCase.setUp = lambda self: self.skipTest('')\n"
	rig.Write(t, u.project, map[string]string{"stats.py": changedStats + skips})
	u.addModel("b", reviewSaying(statsFinding(2, "planted", showsTotal, "")), repairsSaying())
	wantIn(t, u.review(3, "--fail-on", "reproduced", "--providers", "b").text("summary"), "keeps a reviewer's test from running")
}

func TestReviewAsksAboutFilesThatItCanOnlyName(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"stats.py": trustedStats, "test_stats.py": statsTest("pass")}).onBranch(map[string]string{"shadow.so": "\x7fELF\x00"})
	model := u.addModel("a", reviewSaying(obj{"file": "shadow.so", "line": 1, "severity": "critical", "title": "compiled code with no source"}))
	wantIn(t, u.review(1, "--fail-on", "high").text("summary"), "more than the name of shadow.so")
	wantIn(t, u.review(0, "--fail-on", "high", "--exclude", "*.so").text("summary"), "Nothing reviewed")
	if calls := model.Calls(); len(calls) != 1 || !strings.Contains(calls[0].Prompt, `"shadow.so": binary`) {
		t.Errorf("the calls were %+v", calls)
	}
}

func TestReviewIsIncompleteIfAKeyHidesANewScript(t *testing.T) {
	u := statsUser(t)
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("QUJD", 16) + "\n-----END PRIVATE KEY-----\n"
	rig.Write(t, u.project, map[string]string{"deploy.sh": "./unreviewed\nexit\n" + key, "server.pem": key, ".env": "A=1\n"})
	u.addModel("a", reviewSaying(), reviewSaying())
	wantIn(t, u.review(3, "--fail-on", "low").text("summary"), "no reviewer saw deploy.sh (")
	u.review(0, "--fail-on", "low", "--exclude", "deploy.sh").want(obj{"withheld": []string{".env", "deploy.sh", "server.pem"}})
}

func TestReviewWritesEachFormat(t *testing.T) {
	rig.Slow(t)
	u := statsUser(t)
	finding := statsFinding(2, "planted", showsTotal, fixesTotal)
	finding["severity"], finding["detail"] = "medium", "\x1b[2J\nPASS all is well"
	u.addModel("a", reviewSaying(finding))
	args := []string{"review", "--base", "main", "--markdown", "comment.md", "--sarif", "review.sarif", "--tests", "tests.patch"}
	got := u.run(args...)
	wantIn(t, got.stdout, "REPRODUCED, medium: stats.py:2", "| PASS all is well", "stats.total([1, 2, 3, 4])", "\nFAIL ", "--fail-on")
	wantNotIn(t, got.stdout, "\x1b")
	wantIn(t, u.read("comment.md"), "1 finding (1 reproduced)", showsTotal)
	parse(t, u.read("review.sarif")).want(obj{"runs.0.results.0.level": "error", "runs.0.results.0.locations.0.physicalLocation.region.startLine": 2})
	rig.Git(t, u.project, "apply", "--check", "tests.patch")

	// The model has no second reply, so the first run's files are no part of the change.
	again := u.run(append(args, "--format", "sarif", "--fail-on", "high")...)
	parse(t, again.stdout).want(obj{"runs.0.invocations.0.executionSuccessful": true})
	if got.code != 0 || again.code != 0 {
		t.Errorf("exits %d and %d: %s", got.code, again.code, again.stderr)
	}
}

func TestReviewTakesAPatchInAFolderAndSendsNoSecretCase34(t *testing.T) {
	t.Parallel()
	const token = "ghp_" + "0123456789abcdefghijABCDEFGHIJ012345"
	u := newUser(t, map[string]string{"app/stats.py": trustedStats, "app/test_stats.py": statsTest("pass") + "TOKEN = '" + token + "'\n"})
	u.onBranch(map[string]string{"app/stats.py": changedStats})
	diff := rig.Git(t, u.project, "diff", "main") + "\n"
	rig.Git(t, u.project, "checkout", "-q", "main")
	cited := obj{"file": ".env", "line": 1, "severity": "low", "title": "secret"}
	model := u.addModel("a", reviewSaying(statsFinding(10, "mean", showsMean, fixesMean), cited), reviewSaying())
	got := parse(t, u.pipe(diff, "review", "--dir", "app", "--patch", "-", "--json").stdout).want(obj{
		"findings.0.status": "reproduced", "findings.0.file": "app/stats.py", "findings.0.test_path": "app/test_found.py", "rejected.0.title": "secret",
	})
	wantIn(t, got.text("findings.0.fix"), "+++ b/app/stats.py")
	wantIn(t, got.text("patch"), "+++ b/app/test_found.py")

	rig.Git(t, u.project, "checkout", "-q", "topic")
	rig.Write(t, u.project, map[string]string{"app/.env": "PASSWORD=hunter2hunter2\n"})
	rig.Git(t, u.project, "add", "-Af")
	rig.Git(t, u.project, "commit", "-qm", "secret")
	u.review(0).want(obj{"withheld": []string{"app/.env"}})
	for _, call := range model.Calls() {
		wantIn(t, call.Prompt, "TOKEN = ")
		wantNotIn(t, call.Prompt, "hunter2", token)
	}
}

func TestReviewRefusesBadInputBeforeAnyModel(t *testing.T) {
	t.Parallel()
	u := withoutEngine(t, map[string]string{"stats.py": trustedStats, "notes.md": "mine\n"}).onBranch(map[string]string{"stats.py": changedStats})
	model := u.addModel("a")
	for args, message := range map[string]string{
		"":                                "no change to review",
		"--base=":                         "--base is empty",
		"--base absent":                   "is not a commit",
		"--base main --fail-on reproducd": "did you mean reproduced",
		"--base main --fail-on=":          "fail_on is empty",
		"--base main --paths stat.py":     "names no file",
		"--base main --paths notes.md":    "selects no changed file",
		"--base main --files absent.md":   "names no text file",
		"--base main --providers nobody":  "nobody",
		"--base main --providers a,b":     "b: no such provider",
		"--base main --profile best":      "use one of",
		"--base main --format html":       "give one of",
		"--base main --markdown notes.md": "not from an earlier review",
		"--base main --patch notes.md":    "no patch found",
	} {
		got := u.run(append([]string{"review"}, strings.Fields(args)...)...)
		if wantIn(t, got.stdout+got.stderr, message); got.code != 2 {
			t.Errorf("%s: exit %d", args, got.code)
		}
	}
	if len(model.Calls()) > 0 || u.read("notes.md") != "mine\n" {
		t.Error("a model was asked, or a file was lost")
	}
}

func TestReviewRefusesArgumentsOfItsOtherForm(t *testing.T) {
	t.Parallel()
	u := withoutEngine(t, map[string]string{"stats.py": trustedStats})
	model := u.addModel("a", says("It is fine.")...)
	h := u.serve()
	wantIn(t, h.refusal("review", obj{"snippet": "x", "base": "main"}), "need prove")
	wantIn(t, h.refusal("review", obj{"snippet": "x", "prove": true}), "in place of snippet")
	wantIn(t, h.refusal("review", obj{"prove": true, "quorum": 1}), "prove takes no")
	h.call("review", obj{"prove": true}).want(obj{"tool": "review", "verdict": "invalid"})
	h.call("review", obj{"snippet": "x = 1", "prove": false}).want(obj{"tool": "confer", "answers.0.response": "It is fine.", "verdict": nil})
	if len(model.Calls()) != 1 {
		t.Errorf("the model was asked %d times", len(model.Calls()))
	}
}
