package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"crosscheck/internal/rig"
)

// A variant is a sample as someone saves it. It gives the sample's own result, or a message with cause in it.
type variant struct {
	name  string
	save  func(string) string
	cause string
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func between(before, after string) func(string) string {
	return func(text string) string { return before + text + after }
}

func asUTF16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}

// editorVariants hold for every kind of file.
var editorVariants = []variant{
	{name: "Notepad", save: func(text string) string { return "\uFEFF" + strings.TrimSpace(strings.ReplaceAll(text, "\n", "\r\n")) }},
	{name: "PowerShell", save: asUTF16},
	{name: "blank lines at the end", save: between("", "\n\n")},
}

var jsonVariants = []variant{
	{"a fence", between("```json\n", "```\n"), "Markdown fence"},
	{"no-break spaces", replacing(": ", ":\u00a0"), "invisible character U+00A0"},
	{"curly quotes", replacing(`"`, "”"), "straight double quotes"},
	{"a comment", between("// mine\n", ""), "no comment"},
	{"a trailing comma", replacing("\n}", ",\n}"), "no trailing comma"},
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	example := func(name string) string {
		text, err := os.ReadFile(filepath.Join("..", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	study := map[string]string{}
	for _, name := range []string{"project.yaml", "data.csv", "analysis.py", "analysis.R"} {
		study[name] = example("examples/regression/" + name)
	}
	for _, kind := range []struct {
		// file is in the project, or in the home if it starts with ~/.
		file, sample string
		beside       map[string]string
		args         []string
		// result matches what the sample gives, and all that a variant has to repeat.
		result   string
		variants []variant
	}{
		{
			"~/crosscheck.config.json", strings.Replace(example("crosscheck.config.example.json"), `"max_rounds": 3`, `"max_rounds": 7`, 1), nil,
			[]string{"config", "show"}, `(?s)"max_rounds": 7.*`,
			append([]variant{
				{"letter case", replacing(`"flagship"`, `"Flagship"`, `"auto"`, `"AUTO"`), ""},
				{"a number in quotes", replacing(": 7", `: "7"`), "max_rounds: expected an integer"},
				{"a key's letter case", replacing("token_cap", "Token_Cap"), `did you mean "token_cap"`},
			}, jsonVariants...),
		},
		{
			"~/.env", strings.Replace(example(".env.example"), "DEEPSEEK_MODEL=", "DEEPSEEK_MODEL=m-1", 1), nil,
			[]string{"config", "show"}, `"DEEPSEEK_MODEL": "m-1,`,
			[]variant{
				{"for a shell", replacing("DEEPSEEK_MODEL=m-1", `export DEEPSEEK_MODEL = "m-1" # mine`), ""},
				{"a no-break space", replacing("m-1", "m-1\u00a0"), ""},
				{"curly quotes", replacing("m-1", "“m-1”"), "curly quote"},
				{"a colon", replacing("=m-1", ": m-1"), "expected NAME=value"},
			},
		},
		{
			".crosscheck/goldens/a.json", `{"name": "race", "tool_call": "review", "args": {"snippet": "go f()"},` + "\n" +
				`"verifiers": [{"kind": "contains", "value": "mutex"}], "reference": "Add a mutex."` + "\n}\n", nil,
			[]string{"bench", "check", "--json"}, `"verdict": ?"pass"`,
			append([]variant{
				{"letter case", replacing(`"review"`, `"Review"`, `"contains"`, `"CONTAINS"`), ""},
				{"a tab in the name", replacing("race", `race\t1`), "control character"},
			}, jsonVariants...),
		},
		{
			projectFile, `{"suites": [{"cmd": ["sh", "check"]}], "flaky": "pass"` + "\n}\n", nil,
			[]string{"verify", "--use-project-file", "--json"}, `"cmd": ?\[\s*"sh",\s*"check"`,
			append([]variant{{"letter case", replacing("pass", "Pass"), ""}}, jsonVariants...),
		},
		{
			// With no engine, the diff that would be tested is the result. Prose makes even the sample show it.
			"../change.patch", "Try:\n```diff\n" + strings.Replace(example("examples/patches/right.patch"), "@@ -4,4 +4,6 @@", "@@", 1) + "```\n",
			map[string]string{"stats.py": example("examples/median/stats.py")},
			[]string{"verify", "--patch", "../change.patch", "--json", "--", "true"}, `"applied_patch": ?".*?\\n"`,
			[]variant{
				{"no prefixes", replacing("a/stats", "stats", "b/stats", "stats"), ""},
				{"diff -u", replacing("a/stats.py", "stats.py.orig\t2024-01-31 10:00:00 +0100", "b/stats.py", "stats.py\t2024-01-31 10:05:00 +0100"), ""},
				{"indented", replacing("\n", "\n    "), ""},
				{"no-break spaces", replacing("\n def", "\n\u00a0def"), `the patch has "\u00a0def median`},
			},
		},
		{
			"project.yaml", study["project.yaml"], study, []string{"call", "validate_project", encode(studyCall)}, `"ok": ?true,\s*"problems": ?\[\]`,
			[]variant{
				{"a document marker", between("---\n", ""), ""},
				{"tabs", replacing("\n  ", "\n\t"), "indent with spaces"},
				{"a no-break space", replacing("data: ", "data:\u00a0"), "no-break space"},
				{"a key's letter case", replacing("checks:", "Checks:"), "did you mean checks"},
			},
		},
		{
			"data.csv", study["data.csv"], nil, []string{"call", "inspect_dataset", `{"csv_path": "data.csv"}`}, `"describe": ?"[^"]*x  40 [^"]*"`,
			[]variant{
				{"semicolons and decimal commas", replacing(",", ";", ".", ","), ""},
				{"tabs", replacing(",", "\t"), ""},
				{"a title and blank rows", between("Measurements,\n,\n", ",\n"), ""},
				{"Excel's sep line", between("sep=,\n", ""), ""},
				{"a row of totals", between("", "Total,181.18\n"), "row of totals"},
				{"a row of units", replacing("x,y\n", "x,y\ncm,kg\n"), "holds units"},
				{"a typeset minus", replacing("\n4.52,", "\n−4.52,"), "text among its numbers (line 2"},
			},
		},
	} {
		t.Run(filepath.Base(kind.file), func(t *testing.T) {
			t.Parallel()
			u := withoutEngine(t, kind.beside)
			read := func(text string) (result, printed string) {
				dir, name := u.project, kind.file
				if inHome, ok := strings.CutPrefix(name, "~/"); ok {
					dir, name = u.home, inHome
				}
				rig.Write(t, dir, map[string]string{name: text})
				got := u.run(kind.args...)
				// A result's JSON has the message's backslashes and quotes escaped.
				return regexp.MustCompile(kind.result).FindString(got.stdout), replacing(`\"`, `"`, `\\`, `\`)(got.stdout) + got.stderr
			}
			clean, printed := read(kind.sample)
			if clean == "" {
				t.Fatalf("the sample gave %s", printed)
			}
			for _, v := range append(kind.variants, editorVariants...) {
				saved := v.save(kind.sample)
				switch result, printed := read(saved); {
				case saved == kind.sample:
					t.Errorf("%s changes nothing", v.name)
				case v.cause == "" && result != clean:
					t.Errorf("%s: want %.500s, got %.1000s", v.name, clean, printed)
				case v.cause != "" && (result == clean || !strings.Contains(printed, v.cause)):
					t.Errorf("%s: want a message with %q, got %.1000s", v.name, v.cause, printed)
				}
			}
		})
	}
}
