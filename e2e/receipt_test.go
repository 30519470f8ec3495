package e2e

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"debug/buildinfo"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/rig"
	"crosscheck/internal/statedir"
)

const noteFix = "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-old\n+new\n"

func noteUser(t *testing.T) *user {
	t.Parallel()
	return newUser(t, map[string]string{"note.txt": "old\n", "docs/guide.txt": "guide\n"})
}

// exits runs a command that has to end with code, and to say each of parts.
func (u *user) exits(code int, args []string, parts ...string) exit {
	u.t.Helper()
	got := u.run(args...)
	if got.code != code {
		u.t.Errorf("%q exited with %d, want %d: %s%s", args, got.code, code, got.stdout, got.stderr)
	}
	wantIn(u.t, got.stdout+got.stderr, parts...)
	return got
}

func receipt(args ...string) []string { return append([]string{"receipt"}, args...) }

func (u *user) predicate(name string) doc {
	u.t.Helper()
	return parse(u.t, u.exits(0, receipt("show", "--json", name)).stdout).at("predicate")
}

func (u *user) rerun(code int, args ...string) doc {
	u.t.Helper()
	return parse(u.t, u.exits(code, append(receipt("rerun", "--json"), args...)).stdout)
}

// export returns the bundle's file, and the flag that trusts its signer.
func (u *user) export(name string) (bundle, trust string) {
	u.t.Helper()
	bundle = filepath.Join(u.t.TempDir(), "bundle.tar")
	u.exits(0, receipt("export", name, "-o", bundle))
	return bundle, "--key=" + u.exits(0, receipt("pubkey")).stdout
}

func (u *user) stored(folder string) []statedir.File {
	files, err := statedir.Files(filepath.Join(u.home, ".crosscheck", folder))
	if err != nil {
		u.t.Fatal(err)
	}
	return files
}

func contentOf(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withByteChanged runs use while the middle byte of a file is another.
func withByteChanged(t testing.TB, name string, use func()) {
	t.Helper()
	text := contentOf(t, name)
	changed := []byte(text)
	changed[len(changed)/2] ^= 1
	rig.Write(t, "", map[string]string{name: string(changed)})
	use()
	rig.Write(t, "", map[string]string{name: text})
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func newSigningKey(t testing.TB) string {
	_, key, _ := ed25519.GenerateKey(nil)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestEveryVerdictHasAReceipt(t *testing.T) {
	u := noteUser(t)
	h := u.serve()
	got := h.call("verify", obj{"patch": noteFix, "cmd": []string{"cat", "note.txt"}, "timeout_s": 70, "memory_mb": 300})
	tree := sum("100644 " + sum("guide\n") + " docs/guide.txt\x00100644 " + sum("new\n") + " note.txt\x00")
	parse(t, u.run(receipt("show", "--json", got.text("receipt"))...).stdout).want(obj{
		"_type": "https://in-toto.io/Statement/v1", "predicateType": "urn:crosscheck:verdict:v1", "subject.0.digest.sha256": tree,
	}).at("predicate").want(obj{
		"verdict": "pass", "trusted_commit": got.text("trusted_commit"), "patch.sha256": sum(noteFix), "output.sha256": sum("new\n"),
		"result.isolation": got.at("isolation").value, "result.suites.0.cmd": []string{"cat", "note.txt"}, "result.output": nil,
		"runs.0.image_id": got.text("isolation.image_id"), "runs.0.timeout_s": 70, "runs.0.memory_mb": 300,
	})
	for flag, want := range map[string]string{"--patch": noteFix, "--output": "new\n"} {
		if shown := u.run(receipt("show", "latest", flag)...).stdout; shown != want {
			t.Errorf("%s shows %q", flag, shown)
		}
	}
	for _, tt := range []struct {
		verdict   string
		arguments obj
	}{
		{"fail", obj{"cmd": []string{"false"}}}, {"error", obj{"cmd": []string{"true"}, "image": "crosscheck-test/absent"}},
		{"invalid", obj{"cmd": []string{"true"}, "patch": "no patch"}}, {"invalid", obj{"dir": "absent"}},
	} {
		id := h.call("verify", tt.arguments).want(obj{"verdict": tt.verdict}).text("receipt")
		u.exits(0, receipt("check", id[:8], "--verdict", tt.verdict))
		u.exits(1, receipt("check", id, "--verdict", "pass"), "its verdict is "+tt.verdict)
	}
	u.exits(2, receipt("rerun", "latest"), "nothing was judged")
	if listed := parse(t, u.run(receipt("list", "--json")...).stdout).list("receipts"); len(listed) != 5 || listed[4].text("receipt") != got.text("receipt") {
		t.Errorf("listed %v", listed)
	}
}

func TestCheckWorksOfflineAndRequiresWhatItIsTold(t *testing.T) {
	u := noteUser(t)
	base := strings.TrimSpace(rig.Git(t, u.project, "rev-parse", "HEAD"))
	u.commit(map[string]string{"note.txt": "new\n"})
	u.exits(1, []string{"verify", "--base", base, "--receipt", "out/receipt.json", "--", "false"})
	printed := u.exits(0, []string{"verify", "--base", base, "--receipt", "out/receipt.json", "--", "true"}).stdout
	file := filepath.Join(u.project, "out/receipt.json")
	wantIn(t, printed, sum(contentOf(t, file)))
	u.exits(2, []string{"verify", "--receipt", "note.txt", "--", "true"}, "is no receipt")

	other := withoutEngine(t, nil)
	other.project = u.project
	rig.Write(t, other.home, map[string]string{"signer.pem": u.run(receipt("pubkey")...).stdout})
	check := func(more ...string) []string {
		return append(receipt("check", file, "--key", filepath.Join(other.home, "signer.pem")), more...)
	}
	other.exits(1, receipt("check", file), "trusts no receipt")
	other.exits(0, check("--verdict", "pass", "--tree", ".", "--trusted-commit", base, "--require", "result.changed_files=1"), "HOLDS", "only the receipt")
	other.exits(0, check("--commit", "HEAD"))
	other.exits(0, check("--tree", u.predicate("latest").text("tree.tested")))
	if entries, _ := os.ReadDir(other.home); len(entries) != 1 {
		t.Errorf("check wrote in the home: %v", entries)
	}
	for _, unmet := range [][]string{
		{"--commit", base}, {"--tree", "docs"}, {"--tree", sum("")}, {"--verdict", "fail,suspect"}, {"--trusted-commit", strings.Repeat("0", 40)},
		{"--require", "result.tamper_checked=true"}, {"--require", "result.misspelt=null"},
	} {
		other.exits(1, check(unmet...), "REJECTED")
	}
	for _, bad := range [][]string{{"--tree="}, {"--verdict="}, {"--commit="}, {"--key="}, {"--verdict", "passed"}, {"--commit", "absent"}, {"--tree", "absent"}} {
		other.exits(2, check(bad...))
	}
	other.exits(2, receipt("check", "absent.json"))
	other.exits(0, receipt("pubkey"))
	other.exits(1, receipt("check", file), "no trusted key")
	u.exits(1, receipt("check", file, "--key", other.run(receipt("pubkey")...).stdout), "no trusted key")

	other.env = []string{"PATH=" + os.Getenv("PATH")}
	if got := other.pipe(contentOf(t, file), receipt("check", "-", "--key", filepath.Join(other.home, "signer.pem"))...); got.code != 0 {
		t.Errorf("from stdin, with no home: %+v", got)
	}
	u.edit(map[string]string{"docs/guide.txt": "edited since\n"})
	u.exits(1, receipt("check", file, "--tree", "."), "paths that differ (1): docs/guide.txt")
}

func TestOneChangedByteFailsCheck(t *testing.T) {
	u := noteUser(t)
	u.edit(map[string]string{"docs/guide.txt": "edited\n"})
	u.pipe(noteFix, "verify", "--patch", "-", "--", "cat", "note.txt")
	id := parse(t, u.run(receipt("check", "latest", "--json")...).stdout).want(obj{"ok": true, "inputs_checked": len(u.stored("inputs"))}).text("receipt")
	for _, file := range slices.Concat(u.stored("receipts"), u.stored("inputs")) {
		withByteChanged(t, file.Path, func() { u.exits(1, receipt("check", id), "was changed") })
	}
	bundle, _ := u.export(id)
	withByteChanged(t, bundle, func() {
		u.exits(1, receipt("check", bundle))
		u.exits(2, receipt("rerun", bundle, "--any-signer"), "fails its check")
	})
	u.exits(0, receipt("check", bundle))
}

func TestBundleRerunsWhereTheRepositoryNeverWas(t *testing.T) {
	rig.Slow(t)
	u := calcUser(t, rightDouble)
	u.edit(map[string]string{"calc.py": wrongDouble, "test_calc.py": squareCases})
	suspect := u.verify().want(obj{"verdict": "suspect"}).text("receipt")
	u.predicate(suspect).want(obj{"result.flags.0.kind": "tests_changed"})
	waived := u.verify("--accept-test-changes", filepath.Join(u.project, "test_calc.py")).want(obj{"verdict": "pass"}).text("receipt")
	u.predicate(waived).want(obj{"result.waivers.0.files": []string{"test_calc.py"}, "arguments.accept_test_changes": []string{"test_calc.py"}})
	u.exits(0, []string{"receipt", "check", suspect}, "\nflag       test_calc.py: ", "(tests_changed)")
	u.exits(0, []string{"receipt", "show", waived}, "\nwaiver     test_calc.py (1 file)")
	bundle, trust := u.export(waived)
	u.remove(".git")
	u.remove("calc.py")
	u.rerun(0, suspect).want(obj{"reproduced": true, "verdict": "suspect"})

	other := newUser(t, nil)
	other.exits(2, receipt("rerun", bundle), "--key")
	again := other.rerun(0, bundle, trust).want(obj{"verdict": "pass", "differences": []any{}}).text("result.receipt")
	other.exits(0, receipt("check", again, "--tree", u.predicate(waived).text("tree.tested"), "--require", "rerun_of="+waived))
	other.exits(1, receipt("check", again, "--trusted-commit", u.predicate(waived).text("trusted_commit")), "another receipt's word")
	other.exits(1, receipt("rerun", bundle, trust, "--arguments", `{"accept_test_changes": []}`), "was pass, and is now suspect", "result.flags was null")
}

func TestRerunKeepsAFolderItsProjectFileAndItsFilesOrder(t *testing.T) {
	u := noteUser(t)
	u.commit(map[string]string{".gitignore": "built\n", "docs/a": "", "docs/b": ""})
	u.edit(map[string]string{"docs/built": "ignored\n", "docs/" + projectFile: encode(obj{
		"image": rig.Busybox, "include": []string{"built"}, "suites": []obj{{"cmd": shell("cat built guide.txt link; test a -nt b && test -x tool")}},
	})})
	if out, err := exec.Command("sh", "-ec", `cd "$0"/docs; touch -t 200101010000 b; ln -s guide.txt link; touch tool; chmod +x tool`, u.project).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	u.pipe("--- a/guide.txt\n+++ b/guide.txt\n@@ -1 +1 @@\n-guide\n+patched\n", "verify", "--dir", "docs", "--use-project-file", "--patch", "-")
	u.remove("docs")
	u.rerun(0, "latest").want(obj{"verdict": "pass", "result.output": "ignored\npatched\npatched\n", "circumstances": []any{}})
}

func TestFirstReleasesBundleStillReruns(t *testing.T) {
	fixture, err := filepath.Abs("../internal/receipt/testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	noteUser(t).rerun(0, fixture+"/bundle.tar", "--key", fixture+"/signer.pub").want(obj{"verdict": "pass", "result.output": "new\n"})
}

func TestBundleGrantsNoLimitImageApprovalOrToken(t *testing.T) {
	t.Parallel()
	u := newUser(t, shellProject(`echo "had [$TEAM_TOKEN]" | wc -c > /opt/crosscheck/length`, "cat /opt/crosscheck/length", nil))
	u.edit(map[string]string{"deps.txt": "two\n"})
	environment := u.verify("--approve-dependencies", "--memory-mb", "512").want(obj{"verdict": "pass"}).text("suites.0.environment")
	bundle, trust := u.export("latest")
	rig.Docker(t, nil, "rmi", "--force", environment)

	other := newUser(t, nil)
	other.setSandbox(obj{"max_memory_mb": 256})
	other.exits(2, receipt("rerun", bundle, trust), "over the ceiling of 256")
	other.setSandbox(obj{"max_memory_mb": 512, "allowed_images": []string{"python:*"}})
	other.exits(2, receipt("rerun", bundle, trust), "sandbox.allowed_images")
	other.setSandbox(obj{"allowed_images": nil})
	other.env = append(other.env, "TEAM_TOKEN="+packageToken)
	other.set("setup", obj{"tokens": []string{"TEAM_TOKEN"}})
	other.publish()
	waiting := other.rerun(1, bundle, trust).want(obj{"verdict": "suspect", "result.flags.0.kind": "dependencies_changed", "result.output": "7\n"})
	other.run("approve", waiting.text("result.approval.hash"))
	other.rerun(0, bundle, trust).want(obj{"verdict": "pass"})
}

func TestNoSecretIsStoredOrExported(t *testing.T) {
	t.Parallel()
	token, admitted := "ghp_"+strings.Repeat("aB3", 12), "admitted-only-value"
	u := newUser(t, map[string]string{".env": "PASSWORD=" + admitted + "\n", "conf": "token = " + token + "\nowner = ops@example.test\nmode = old\n"})
	u.addModel("a")
	script := `cat conf; cut -d= -f2 .env; grep -q ghp_ conf && test -s .env # 10.1.2.3 ` + fakeKey
	fix := "--- a/conf\n+++ b/conf\n@@ -1,3 +1,3 @@\n token = " + token + "\n owner = ops@example.test\n-mode = old\n+mode = new\n" +
		"diff --git a/.env b/plain\ncopy from .env\ncopy to plain\n"
	id := parse(t, u.pipe(fix, "verify", "--json", "--admit", ".env", "--patch", "-", "--", "sh", "-c", script).stdout).want(obj{"verdict": "pass"}).text("receipt")
	bundle, _ := u.export(id)
	statement := encode(u.predicate(id).want(obj{"arguments_left_out": []string{"cmd"}, "operator.admitted_files": 1}).value)
	wantIn(t, contentOf(t, bundle), "owner = ops@example.test\nmode = new", "10.1.2.3")
	wantNotIn(t, contentOf(t, bundle)+statement, token, admitted, fakeKey)
	wantNotIn(t, statement+u.state(), "ops@example.test", "10.1.2.3")

	u.exits(2, receipt("rerun", id), "give it again")
	command := "--arguments=" + encode(obj{"cmd": shell(script)})
	u.exits(1, receipt("rerun", id, command, "--dir", t.TempDir()), "redacted copies of conf", "ran without .env, plain")
	stranger := newUser(t, nil)
	stranger.project = u.project
	stranger.exits(1, receipt("rerun", bundle, command, "--any-signer", "--admit", ".env"), "redacted copies of conf")
	u.commit(map[string]string{"conf": "the repository has moved on\n"})
	u.rerun(0, id, command, "--admit", ".env").want(obj{"verdict": "pass"})

	u.verify("--", "true")
	rig.Write(t, u.home, map[string]string{".env": "LATER_TOKEN=repository has moved\n"})
	u.exits(2, receipt("export", "latest"), `"conf" holds a value`)
	if left, _ := filepath.Glob(filepath.Join(u.project, "*crosscheck-*")); len(left) > 0 {
		t.Errorf("a refused export left %v", left)
	}
}

func TestHiddenTestsAreOnlyAHashAndCounts(t *testing.T) {
	u := calcUser(t, wrongDouble)
	u.commit(map[string]string{"test_veiled.py": hiddenCases})
	u.edit(doubling("n * 2"))
	id := u.verify("--hidden-tests", "test_veiled.py").want(obj{"verdict": "pass"}).text("receipt")
	u.predicate(id).want(obj{"result.hidden_tests.passed": 2, "hidden_tests": sum("100644 " + sum(hiddenCases) + " test_veiled.py\x00")})
	u.exits(0, receipt("check", id, "--tree", ".", "--without", "test_veiled.py"))
	u.pipe("--- a/test_veiled.py\n+++ b/test_veiled.py\n@@ -1 +1 @@\n-73412903107\n+0\n", "verify", "--hidden-tests", "test_veiled.py", "--patch", "-")
	for _, name := range []string{id, "latest"} {
		bundle, _ := u.export(name)
		wantNotIn(t, contentOf(t, bundle)+encode(u.predicate(name).value), hiddenWords...)
	}

	u.exits(1, receipt("rerun", id), "ran without them")
	u.rerun(0, id, "--hidden-tests", "test_veiled.py").want(obj{"result.hidden_tests.passed": 2})
	outside := t.TempDir()
	rig.Write(t, outside, map[string]string{"test_veiled.py": hiddenCases})
	u.remove(".git")
	u.rerun(0, id, "--hidden-tests", outside).want(obj{"result.hidden_tests.passed": 2})
}

func TestGivenKeySignsAndGoesNowhere(t *testing.T) {
	u, key := noteUser(t), newSigningKey(t)
	body, plain := strings.Split(key, "\n")[1], u.env
	u.edit(map[string]string{"ci/signer": body, "copy.txt": "pasted: " + body + "\n"})
	for _, variable := range []string{"CROSSCHECK_RECEIPT_KEY_FILE=ci/signer", "CROSSCHECK_RECEIPT_KEY=" + strings.ReplaceAll(key, "\n", `\r\n`)} {
		u.env = append(slices.Clone(plain), variable)
		got := u.verify("--admit", "**", "--", "sh", "-c", "env; cat copy.txt").want(obj{"verdict": "pass"})
		if strings.Contains(variable, "_FILE") {
			got.want(obj{"withheld": []string{"ci/signer"}})
		}
		bundle, _ := u.export("latest")
		wantNotIn(t, encode(got.value)+u.state()+contentOf(t, bundle), body, "CROSSCHECK_RECEIPT")
		u.env = plain
		u.exits(0, receipt("check", bundle, "--key", key))
		u.exits(1, receipt("check", bundle))
	}

	for variable, reason := range map[string]string{
		"CROSSCHECK_RECEIPT_KEY=" + key[:70]: "no whole private key", "CROSSCHECK_RECEIPT_KEY_FILE=absent": "no such file",
		"CROSSCHECK_RECEIPT_KEY_FILE=" + key: "not a file's name", "CROSSCHECK_RECEIPT_KEY_FILE=" + strings.ReplaceAll(body, "/", "A"): "no such file",
	} {
		u.env = append(slices.Clone(plain), variable)
		got := u.exits(2, []string{"verify", "--", "true"}, reason)
		wantNotIn(t, got.stdout+got.stderr, "running", body[:30])
	}
	u.env = plain
	u.set("setup", obj{"tokens": []string{"CROSSCHECK_RECEIPT_KEY"}})
	u.exits(2, []string{"verify", "--", "true"}, "signs receipts")
}

func TestReceiptThatCannotBeWrittenLeavesTheVerdict(t *testing.T) {
	u := noteUser(t)
	rig.Write(t, u.home, map[string]string{".crosscheck/inputs": "a file in the folder's place"})
	wantIn(t, u.verify("--", "true").want(obj{"verdict": "pass"}).text("notes.0"), "cannot be rerun")
	u.exits(0, receipt("check", "latest", "--verdict", "pass"))

	u = newUser(t, nil)
	rig.Write(t, u.home, map[string]string{".crosscheck/receipts": "a file in the folder's place"})
	got := u.exits(0, []string{"verify", "--json", "--receipt", "r.json", "--", "true"}, "r.json was not written")
	wantIn(t, parse(t, got.stdout).want(obj{"verdict": "pass", "receipt": nil}).text("notes.0"), "no receipt was written")
}

func TestInputsAreStoredOnceAndWithinTheirLimit(t *testing.T) {
	u := noteUser(t)
	u.edit(map[string]string{"large": strings.Repeat("x", 1<<20)})
	u.verify("--", "true")
	first := u.stored("inputs")
	if u.verify("--", "true"); !slices.Equal(first, u.stored("inputs")) {
		t.Error("the same tree was written again")
	}
	for limit, why := range map[int]string{1: "over the 1 of receipts.max_input_mb", 0: "max_input_mb was 0"} {
		u.set("receipts", obj{"max_input_mb": limit})
		u.edit(map[string]string{"note.txt": why})
		u.verify("--", "true")
		u.exits(0, receipt("check", "latest", "--tree", "."))
		u.exits(2, receipt("rerun", "latest"), why)
	}
	if !slices.Equal(first, u.stored("inputs")) {
		t.Error("a tree over the limit was written")
	}
}

func TestSolvesVerdictsRerunWithNoModel(t *testing.T) {
	rig.Slow(t)
	u := noteUser(t)
	model := u.addModel("a", says("no patch here", fence("diff", noteFix), fence("sh", "echo 41"), fence("sh", "echo 42"))...)
	got := parse(t, u.exits(0, []string{"solve", "--json", "--problem", "p", "--receipt", "r.json", "--", "grep", "new", "note.txt"}).stdout)
	u.predicate("r.json").want(obj{"verdict": "pass", "patch.sha256": sum(got.text("patch"))})
	got.want(obj{"attempts.1.verification.receipt": got.text("receipt")})
	u.predicate(got.text("baseline.receipt")).want(obj{"verdict": "fail"})
	u.predicate(got.text("attempts.0.verification.receipt")).want(obj{"verdict": "invalid"})
	u.rerun(0, "r.json").want(obj{"verdict": "pass"})

	got = parse(t, u.run("call", "solve", encode(obj{"problem": "p", "verifier": obj{"kind": "shell", "cmd": []string{"sh"}, "expect_stdout_contains": "42"}})).stdout)
	u.predicate(got.text("receipt")).want(obj{"verifier": "shell", "proposal.sha256": sum("echo 42")})
	u.rerun(0, got.text("receipt")).want(obj{"verdict": "pass"})
	u.rerun(0, got.text("attempts.0.verification.receipt")).want(obj{"verdict": "fail"})
	if len(model.Calls()) != 4 {
		t.Errorf("%d calls to the model", len(model.Calls()))
	}
}

func TestLibraryThatChecksOurEnvelopesIsNotInTheBinary(t *testing.T) {
	build, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, build.String(), "golang.org/x/crypto")
	wantNotIn(t, build.String(), "securesystemslib")
}
