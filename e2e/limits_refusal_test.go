package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

var saysHold = obj{"kind": "regex_response", "pattern": "hold"}

// A limitCase sends input of size n. No engine is at hand, so input that is
// accepted may still end in an error.
type limitCase struct {
	name    string
	limit   int
	refusal string
	send    func(u *user, n int) exit
}

func (c limitCase) run(t *testing.T) {
	t.Parallel()
	u := panelUser(t)
	u.seatAll("anthropic", "openai", "xai")
	at := c.send(u, c.limit)
	if at.code == 2 {
		t.Errorf("at the limit, it was refused: %.600s%.600s", at.stdout, at.stderr)
	}
	wantNotIn(t, at.stdout+at.stderr, c.refusal)
	past := c.send(u, c.limit+1)
	if past.code != 2 {
		t.Errorf("past the limit, it exited %d", past.code)
	}
	wantIn(t, past.stdout+past.stderr, c.refusal)
}

func letters(n int) string { return strings.Repeat("x", n) }

func padded(text string, n int) string { return text + strings.Repeat(" ", n-len(text)) }

func series(format string, n int) (items []string) {
	for i := range n {
		items = append(items, fmt.Sprintf(format, i))
	}
	return items
}

func filesNamed(format string, n int, content string) map[string]string {
	files := map[string]string{}
	for _, name := range series(format, n) {
		files[name] = content
	}
	return files
}

func calling(tool string, arguments func(n int) obj) func(*user, int) exit {
	return func(u *user, n int) exit { return u.pipe(encode(arguments(n)), "call", tool, "-") }
}

func verifying(key string, value func(n int) any) func(*user, int) exit {
	return calling("verify", func(n int) obj { return obj{"cmd": []string{"true"}, key: value(n)} })
}

// withFiles writes files into the project, and then runs the command.
func withFiles(files func(n int) map[string]string, args ...string) func(*user, int) exit {
	return func(u *user, n int) exit {
		rig.Write(u.t, u.project, files(n))
		return u.run(args...)
	}
}

func withFile(name string, text func(n int) string, args ...string) func(*user, int) exit {
	return withFiles(func(n int) map[string]string { return map[string]string{name: text(n)} }, args...)
}

func withHomeFile(name, start string) func(*user, int) exit {
	return func(u *user, n int) exit {
		rig.Write(u.t, u.home, map[string]string{name: padded(start, n)})
		return u.run("list_providers")
	}
}

func withProjectFile(text func(n int) string) func(*user, int) exit {
	return withFile(projectFile, text, "verify", "--use-project-file")
}

func ruleGolden(name string) string {
	return encode(obj{"name": name, "tool_call": "confer", "args": obj{"question": "Why?"}, "verifiers": []obj{{"kind": "contains", "value": "hold"}}, "reference": "I hold"})
}

func (u *user) writeRuleGoldens(n int) {
	for _, name := range series("g%d", n) {
		rig.Write(u.t, u.project, map[string]string{".crosscheck/goldens/" + name + ".json": ruleGolden(name)})
	}
}

func benching(flag string, value func(n int) string) func(*user, int) exit {
	return func(u *user, n int) exit {
		u.writeRuleGoldens(1)
		return u.run("bench", "--providers", "openai", flag, value(n))
	}
}

func newFilePatch(name string) string {
	return "--- /dev/null\n+++ b/" + name + "\n@@ -0,0 +1 @@\n+x\n"
}

func TestInputJustPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	number := func(n int) any { return n }
	oneSuite := []obj{{"cmd": []string{"true"}}}
	for _, c := range []limitCase{
		{"config", mib, "over the limit of 1024 KiB; shorten it", withHomeFile("crosscheck.config.json", "{}")},
		{".env", 64 * kib, "over the limit of 64 KiB; shorten it", withHomeFile(".env", "#")},

		{"timeout_s", 3600, "over the ceiling of 3600: ask for less, or raise sandbox.max_timeout_s", verifying("timeout_s", number)},
		{"memory_mb", 8192, "over the ceiling of 8192: ask for less, or raise sandbox.max_memory_mb", verifying("memory_mb", number)},
		{"waivers", 10_000, "over 10000 entries: name folders", verifying("accept_test_changes", func(n int) any { return slices.Repeat([]string{"notes.txt"}, n) })},
		{"a name in a patch", 255, "over 255 bytes (shorten it)", verifying("patch", func(n int) any { return newFilePatch(letters(n)) })},
		{"a path in a patch", 4096, "over 4096 bytes (shorten it)", verifying("patch", func(n int) any {
			return newFilePatch(strings.Repeat(letters(199)+"/", 20) + letters(n-len("b/")-4000))
		})},
		{"nested patches", 4, "nested more than 4 deep", verifying("patch", func(n int) any {
			var text strings.Builder
			for i, name := range series("new%d", n) {
				for line := range strings.Lines(newFilePatch(name) + "\nAnd:\n") {
					text.WriteString(strings.Repeat("  ", i+1) + line)
				}
			}
			return text.String()
		})},

		{".gitignore", mib, "is over 1048576 bytes (shorten it)", func(u *user, n int) exit {
			u.project = u.t.TempDir()
			return withFile(".gitignore", func(n int) string { return padded("#", n) }, "verify", "--", "true")(u, n)
		}},
		{"requirement files", 32, "more than 32 files: flatten them", func(u *user, n int) exit {
			files := map[string]string{"requirements.txt": "-r 1.txt\n", "test_a.py": "def test_a(): pass\n", fmt.Sprint(n, ".txt"): "pytest\n"}
			for i := 1; i < n; i++ {
				files[fmt.Sprint(i, ".txt")] = fmt.Sprintf("-r %d.txt\n", i+1)
			}
			u.commitAll("Require more", files)
			return u.run("verify")
		}},
		{"project.json", mib, "over the limit of 1048576", withProjectFile(func(n int) string { return padded(encode(obj{"suites": oneSuite}), n) })},
		{"reruns", 5, "use 0 to 5", withProjectFile(func(n int) string { return encode(obj{"suites": oneSuite, "reruns": n}) })},
		{"suites", 200, "list 1 to 200", withProjectFile(func(n int) string {
			var suites []obj
			for _, name := range series("s%d", n) {
				suites = append(suites, obj{"cmd": []string{"echo", name}})
			}
			return encode(obj{"suites": suites})
		})},
		{"services", 8, "there are over 8; list fewer", withProjectFile(func(n int) string {
			services := obj{}
			for i, name := range series("s%d", n) {
				services[name] = obj{"image": "redis:7", "port": 6000 + i}
			}
			return encode(obj{"suites": oneSuite, "services": services})
		})},

		{"max_attempts", 20, "give 1 to 20", calling("solve", func(n int) obj { return obj{"problem": "Go", "max_attempts": n, "verifier": saysHold} })},
		{"intent", 64 * kib, "over 64 KB: shorten it", func(u *user, n int) exit {
			rig.Write(u.t, u.project, map[string]string{"notes.txt": "edited\n"})
			return calling("review", func(n int) obj { return obj{"prove": true, "base": "HEAD", "intent": letters(n)} })(u, n)
		}},
		{"providers", 26, "over the limit of 26: name fewer", calling("confer", func(n int) obj { return obj{"question": "Go", "providers": series("openai:m%d", n)} })},
		{"scores", 500, "over the limit of 500: pick among fewer", calling("pick", func(n int) obj {
			return obj{"decision": "Go", "options": series("o%d", n), "criteria": []obj{{"name": "cost"}}}
		})},
		{"files shown", 512*kib - 128, "over the limit of 512 KB", withFile("big.txt", letters, "call", "confer", `{"question": "Go", "files": ["big.txt"]}`)},
		{"evidence", 16, "over the limit of 16: name fewer", func(u *user, n int) exit {
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "The page at ", r.URL.Path) }))
			defer site.Close()
			u.set("fetch", obj{"url_allowlist": []string{site.URL}, "allow_private": true})
			return u.run("call", "confer", encode(obj{"question": "Go", "evidence": series(site.URL+"/%d", n)}))
		}},
		{"requested_by", 200, "over 200 bytes: shorten it", calling("delegate", func(n int) obj {
			return obj{"tool_call": "confer", "via": "openai", "args": obj{"question": "Go"}, "requested_by": letters(n)}
		})},
		{"recent_limit", 1000, "from 0 to 1000", calling("scoreboard", func(n int) obj { return obj{"recent_limit": n} })},
		{"a page of claims", 200, "to 200", calling("claims", func(n int) obj { return obj{"action": "search", "query": "a", "limit": n} })},
		{"a query", 1000, "over 1000 bytes: give a few words", calling("claims", func(n int) obj { return obj{"action": "search", "query": letters(n)} })},

		{"label", 500, "take 500 bytes each", calling("agent", func(n int) obj { return obj{"assignment": "Go", "label": letters(n)} })},
		{"assignment", mib, "over 1 MiB", calling("agent", func(n int) obj { return obj{"assignment": letters(n)} })},

		{"a golden's name", 200, "at most 200 bytes: shorten it", withFile(".crosscheck/goldens/a.json", func(n int) string { return ruleGolden(letters(n)) }, "bench", "check")},
		{"concurrency", 256, "give 1 to 256", benching("--concurrency", strconv.Itoa)},
		{"contestants", 16, "over the limit of 16: name fewer", benching("--providers", func(n int) string { return strings.Join(series("xai:m%d", n-1), ",") })},
		{"commits to mine", 100_000, "give 1 to 100000", func(u *user, n int) exit { return u.run("bench", "mine", "--commits", strconv.Itoa(n)) }},

		{"project.yaml", mib, "over the limit of 1 MB", withFiles(func(n int) map[string]string {
			return map[string]string{"project.yaml": padded(studyYAML, n), "data.csv": studyData(), "analysis.py": inPython(""), "analysis.R": inR("")}
		}, "call", "validate_project", encode(studyCall))},
	} {
		t.Run(c.name, c.run)
	}
}

func TestDearInputJustPastALimitIsRefused(t *testing.T) {
	rig.Slow(t)
	task := func(id string) string {
		return encode(obj{"task_id": id, "prompt": "def f():\n", "entry_point": "f", "test": "def check(f): pass\n"})
	}
	importing := func(text func(n int) string) func(*user, int) exit {
		return func(u *user, n int) exit {
			return withFile("tasks.jsonl", text, "bench", "import", "humaneval", "tasks.jsonl", "--out", fmt.Sprint("goldens", n))(u, n)
		}
	}
	for _, c := range []limitCase{
		{"an argument", 128*kib - 1, "over 128 KB: put it in a file", func(u *user, n int) exit {
			return newUser(u.t, map[string]string{"a": ""}).pipe(encode(obj{"cmd": []string{"true", letters(n)}}), "call", "verify", "-")
		}},
		{"columns", 30_000, "over 30000 columns", withFile("wide.csv", func(n int) string {
			return strings.Join(series("c%d", n), ",") + "\n" + strings.Repeat("1,", n-1) + "1\n"
		}, "call", "inspect_dataset", `{"csv_path": "wide.csv"}`)},
		{"max_rounds", 100, "give 1 to 100", calling("debate", func(n int) obj { return obj{"topic": "Go", "max_rounds": n} })},
		{"question", mib, "over the limit of 1 MB: send less", calling("confer", func(n int) obj { return obj{"question": "Go", "context": letters(n - 2)} })},
		{"problem", mib, "over 1 MB together: shorten them", calling("solve", func(n int) obj { return obj{"problem": "Go", "context": letters(n - 2), "verifier": saysHold} })},
		{"samples", 200, "give 1 to 200", benching("--samples", strconv.Itoa)},
		{"arguments", 64 * mib, "over the limit of 64 MB: send less", func(u *user, n int) exit { return u.pipe(padded("{}", n), "call", "scoreboard", "-") }},
		{"a patch", 32 * mib, "over the limit of 32 MB", withFile("../big.patch", func(n int) string {
			start := strings.TrimSuffix(newFilePatch("new"), "\n")
			return start + letters(n-len(start)-1) + "\n"
		}, "verify", "--patch", "../big.patch", "--", "true")},
		{"a patched file", 32 * mib, "over 32 MiB, too large to patch or quote", withFiles(func(n int) map[string]string {
			return map[string]string{"big": "a\n" + letters(n-3) + "\n", "p.patch": "--- a/big\n+++ b/big\n@@ -1 +1 @@\n-a\n+b\n"}
		}, "verify", "--patch", "p.patch", "--", "true")},
		{"set-up's inputs", 256 * mib, "over 256 MiB: list fewer", func(u *user, n int) exit {
			files := filesNamed("in/%d", 8, letters(32*mib))
			files["in/rest"] = letters(n - 256*mib)
			files[projectFile] = encode(obj{"suites": []obj{{"cmd": []string{"true"}}}, "setup": obj{"install": []string{"true"}, "inputs": []string{"in"}}})
			u.commitAll("Add inputs", files)
			return u.run("verify")
		}},
		{"bytes in a review", 128 * mib, "hold over 128 MiB: check base", withFiles(func(n int) map[string]string {
			files := filesNamed("big%d", 4, strings.Repeat("\x00", 32*mib))
			files["rest"] = letters(n - 128*mib)
			return files
		}, "review", "--base", "HEAD")},
		{"hidden tests", 10_000, "10000 files", withFiles(func(n int) map[string]string { return filesNamed("hidden/t%d", n, "x") }, "verify", "--hidden-tests", "hidden", "--", "true")},
		{"go.work", 500, "over 500 modules: split it", withFiles(func(n int) map[string]string {
			files := filesNamed("m%d/go.mod", n, "module m\ngo 1.22\n")
			files["go.work"], files["m0/a_test.go"] = "go 1.22\n"+strings.Join(series("use ./m%d\n", n), ""), "package m\n"
			return files
		}, "verify")},
		{"suites of a change", 200, "over the limit of 200: name a dir", func(u *user, n int) exit {
			u.commitAll("Add modules", filesNamed("m%d/go.mod", n, "module m\ngo 1.22\n"))
			u.commitAll("Add tests", filesNamed("m%d/a_test.go", n, "package m\n"))
			return u.run("verify", "--all-suites")
		}},
		{"files in a review", 5000, "over the limit of 5000: check base", withFiles(func(n int) map[string]string { return filesNamed("f%d", n, "x\n") }, "review", "--base", "HEAD")},
		{"files in a diff", 2000, "2000 files: name a shorter range", withFiles(func(n int) map[string]string { return filesNamed("f%d", n, "x\n") }, "call", "confer", `{"question": "Go", "diff": "HEAD"}`)},
		{"shards", 1000, "N at most 1000", func(u *user, n int) exit {
			u.writeRuleGoldens(n)
			return u.run("bench", "--providers", "openai", "--shard", fmt.Sprint("1/", n))
		}},
		{"answers", 1250, "250000", func(u *user, n int) exit {
			u.writeRuleGoldens(n)
			return u.run("bench", "--providers", "openai", "--samples", "200", "--shard", "1/1000")
		}},
		{"a golden", 16 * mib, "over the limit of 16777216", withFile(".crosscheck/goldens/a.json", func(n int) string { return padded(ruleGolden("a"), n) }, "bench", "check")},
		{"a golden's hidden files", 10_000, "over 10000 hidden files", withFile(".crosscheck/goldens/a.json", func(n int) string {
			return solveGolden("a", obj{"kind": "shell", "cmd": []string{"true"}}, obj{"hidden_files": filesNamed("t%d", n, "x")})
		}, "bench", "check")},
		{"tasks", 20_000, "over 20000 tasks: split it", importing(func(n int) string { return strings.Join(series(task("t%d")+"\n", n), "") })},
		{"a task's line", 8 * mib, "over the limit of 8 MB", importing(func(n int) string { return padded(task("t"), n-1) + "\n" })},
		{"unpacked tasks", 128 * mib, "unpacks to over 128 MB", importing(func(n int) string {
			var packed bytes.Buffer
			w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
			fmt.Fprint(w, task("t"), strings.Repeat(padded("\n", mib), 128)[:n-len(task("t"))])
			w.Close()
			return packed.String()
		})},
	} {
		t.Run(c.name, c.run)
	}
}

func TestACallPastThoseThatMayRunIsRefusedUntilOneEnds(t *testing.T) {
	t.Parallel()
	u := panelUser(t)
	u.env = append(u.env, "MCP_SECOND_OPINION_TIMEOUT=600")
	u.seat("openai", after(time.Hour, holding("on")))
	h := u.serve()
	ask := obj{"question": "Why?", "model": "openai", "fresh": true, "background": true}
	var last string
	for range 64 {
		last = h.call("ask_other_model", ask).text("job_id")
	}
	wantIn(t, h.refusal("ask_other_model", ask), "64 calls are running", "cancel one")
	h.call("job", obj{"job_id": last, "action": "cancel"})
	h.call("ask_other_model", ask)
}

func TestTheServerRefusesLongArgumentsAndStopsAtALongerLine(t *testing.T) {
	rig.Slow(t)
	u := panelUser(t)
	call := `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "scoreboard", "arguments": ` + padded("{", 64*mib) + "}}}\n"
	got := u.pipe(call+letters(65*mib+1), "serve")
	wantIn(t, got.stdout, "over the limit of 64 MB: send less")
	wantIn(t, got.stderr, "over the limit of 65 MB: restart the server")
	if got.code == 0 {
		t.Error("it exited 0")
	}
}
