package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosscheck/internal/manual"
	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

func TestManualShowsWhatItsCommandsDo(t *testing.T) {
	t.Parallel()
	for _, page := range manual.Pages(t, "..") {
		steps := page.Steps()
		if len(steps) == 0 {
			if strings.Contains(page.Path, "guides") || page.Path == "../README.md" {
				t.Errorf("%s has no console block to run", page.Path)
			}
			continue
		}
		t.Run(filepath.Base(page.Path), func(t *testing.T) {
			t.Parallel()
			for i, got := range manualReader(t).typeIn(steps) {
				if step := steps[i]; got.code != step.Exit || !step.Shows(got.stdout) {
					t.Fatalf("$ %s\nThe page shows exit %d and:\n%s\nIt gave exit %d and:\n%s%s", step.Command, step.Exit, strings.Join(step.Shown, "\n"), got.code, got.stdout, got.stderr)
				}
			}
		})
	}
}

// manualReader stands in a clone, with crosscheck on the PATH and a key for one model.
func manualReader(t *testing.T) *user {
	u := newUser(t, map[string]string{"README": "A clone\n"})
	if err := os.CopyFS(filepath.Join(u.project, "examples"), os.DirFS("../examples")); err != nil {
		t.Fatal(err)
	}
	u.commit(nil)
	u.env = append(u.env, "PATH="+filepath.Dir(u.binary)+":"+os.Getenv("PATH"),
		"GIT_AUTHOR_NAME=reader", "GIT_AUTHOR_EMAIL=reader@example.com", "GIT_COMMITTER_NAME=reader", "GIT_COMMITTER_EMAIL=reader@example.com")
	fix := u.read("examples/replies/2.md")
	rig.Write(t, u.home, map[string]string{".env": "TEST_API_KEY=" + fakeKey + "\n"})
	u.seat("anthropic", func(call scripted.Call) scripted.Reply {
		if strings.Contains(call.Prompt, "Is this change safe?") {
			return scripted.Reply{Text: "An empty list still raises IndexError."}
		}
		return scripted.Reply{Text: fix}
	})
	return u
}

// typeIn runs the steps in one shell, so that a cd lasts.
func (u *user) typeIn(steps []manual.Step) (ended []exit) {
	results := u.t.TempDir()
	var script strings.Builder
	for i, step := range steps {
		fmt.Fprintf(&script, "{ %s\n} >\"$1/%d.out\" 2>\"$1/%[2]d.err\"; printf $? >\"$1/%[2]d.code\"\n", step.Command, i)
	}
	sh := exec.Command("sh", "-c", script.String(), "sh", results)
	sh.Dir, sh.Env = u.project, u.env
	if out, err := sh.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
	for i := range steps {
		read := func(part string) string {
			data, err := os.ReadFile(fmt.Sprintf("%s/%d.%s", results, i, part))
			if err != nil {
				u.t.Fatal(err)
			}
			return string(data)
		}
		code, _ := strconv.Atoi(read("code"))
		ended = append(ended, exit{code, read("out"), read("err")})
	}
	return ended
}

func TestTroubleshootingQuotesMessagesThatExist(t *testing.T) {
	program, err := os.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\|").FindAllSubmatch(page, -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, row := range rows {
		for part := range bytes.SplitSeq(row[1], []byte("…")) {
			if !bytes.Contains(program, bytes.TrimSpace(part)) {
				t.Errorf("the program no longer says %q", part)
			}
		}
	}
}

// Events are built as maps, so there is no type from which to write their table.
func TestManualNamesEveryFieldOfTheEventLog(t *testing.T) {
	t.Parallel()
	u := panelUser(t)
	u.seatAll("anthropic", "openai")
	u.addModel("down", scripted.Reply{Status: 500})
	for tool, arguments := range map[string]obj{"debate": {"topic": "Queue?", "max_rounds": 1}, "coordinate": {"topic": "Table?", "session_id": "s"}} {
		u.expectExit(0, "call", tool, encode(arguments))
	}
	log, named := u.expectExit(0, "replay", "--jsonl"), manual.Read(t, "../docs/state.md").Spans
	wantIn(t, log, "error_kind", "rounds_completed", "roles")
	for line := range strings.Lines(log) {
		for field := range parse(t, line).value.(obj) {
			if !slices.Contains(named, field) {
				t.Errorf("docs/state.md lacks the field `%s` of %s", field, line)
			}
		}
	}
}
