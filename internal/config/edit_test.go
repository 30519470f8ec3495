package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// edited returns a file's bytes after a change to a home that holds only that file.
func edited(t *testing.T, name, before string, change func(*Edit) error) (string, error) {
	t.Helper()
	home := t.TempDir()
	writeFile(t, filepath.Join(home, name), before)
	_, err := Change(home, vars{}.get, change)
	if left, _ := filepath.Glob(filepath.Join(home, "*.new")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
	after, _ := os.ReadFile(filepath.Join(home, name))
	return string(after), err
}

func set(key, typed string) func(*Edit) error {
	return func(e *Edit) error {
		_, err := e.Set(key, typed)
		return err
	}
}

func TestSetChangesOnlyItsKey(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	for _, tt := range []struct{ name, before, key, typed, want string }{
		{"an empty file", "", "sandbox.pool", "4", "{\n  \"sandbox\": {\n    \"pool\": 4\n  }\n}\n"},
		{"comments and order", `{"_why": "é", "token_cap":5, "//": 1}`, "token_cap", "7", `{"_why": "é", "token_cap":7, "//": 1}`},
		{"BOM, CRLF and tabs", "\ufeff{\r\n\t\"_\": 1\r\n}", "update.check", "FALSE", "\ufeff{\r\n\t\"_\": 1,\r\n\t\"update\": {\r\n\t\t\"check\": false\r\n\t}\r\n}"},
		{"UTF-16", utf16(`{"token_cap": 5}`), "token_cap", "7", utf16(`{"token_cap": 7}`)},
		{"a list", `{"providers": null}`, "providers", "xai, groq:a/b", `{"providers": ["xai", "groq:a/b"]}`},
		{"a glob's comma", `{"admit_files": []}`, "admit_files", "*.{a,b},c", `{"admit_files": ["*.{a,b}", "c"]}`},
		{"a pattern's comma", `{"redaction": {"patterns_extra": []}}`, "redaction.patterns_extra", "[a,b]+", `{"redaction": {"patterns_extra": ["[a,b]+"]}}`},
		{"a name with dots", `{"prices": {"m-6.1": {"input": 1, "output": 2}}}`, "prices.m-6.1.input", ".5", `{"prices": {"m-6.1": {"input": 0.5, "output": 2}}}`},
		{"an object is merged", `{"cache": {"enabled": true}}`, "cache", `{"max_entries": 1}`, `{"cache": {"enabled": true, "max_entries": 1}}`},
		{"a provider's other name", `{"profiles": {"cheap": {"Grok": "a"}}}`, "profiles.cheap.xai", "4.7", `{"profiles": {"cheap": {"Grok": "4.7"}}}`},
		{"a broken value is mended", `{"token_cap": "many"}`, "token_cap", "7", `{"token_cap": 7}`},
	} {
		if got, err := edited(t, configName, tt.before, set(tt.key, tt.typed)); err != nil || got != tt.want {
			t.Errorf("%s: got %q, %v", tt.name, got, err)
		}
	}
}

func TestRefusedChangeLeavesTheFile(t *testing.T) {
	for _, tt := range []struct{ before, key, typed, want string }{
		{`{}`, "token_capp", "5", `did you mean "token_cap"?`},
		{`{}`, "allow_apply", "true", `did you mean "update.allow_apply"?`},
		{`{}`, "sandbox.pool", "17", "use 0 to 16"},
		{`{}`, "temperature", "NaN", "temperature"},
		{`{}`, "token_cap.x", "1", "no keys inside"},
		{`{}`, "endpoints._x.model", "m", "comment"},
		{`{}`, "cache", "{enabled: 1}", "not JSON"},
		{`{}`, "OPENAI_API_KEY", fakeKey, "crosscheck setup"},
		{`{}`, "endpoints.xai.key_env", fakeKey, "looks like a key"},
		{`{"token_cap": 5,}`, "token_cap", "7", "trailing comma"},
		{`{"version": 2}`, "token_cap", "7", "upgrade crosscheck"},
	} {
		got, err := edited(t, configName, tt.before, set(tt.key, tt.typed))
		if wantError(t, err, tt.want); got != tt.before || strings.Contains(err.Error(), fakeKey) {
			t.Errorf("%s: the file is %q after %v", tt.key, got, err)
		}
	}
}

func TestEveryKeyCanBeSetToWhatIsShown(t *testing.T) {
	want := mustLoad(t, fixture(t, "version1.json"), "", nil)
	got, err := Change(t.TempDir(), vars{}.get, func(e *Edit) error {
		for _, key := range Keys() {
			value, err := want.Value(key)
			if err == nil {
				_, err = e.Set(key, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, settings(t, got), settings(t, want))
}

func TestSplicingAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, text := range []string{"{}", " {\r\n} ", `{"a":{"b":1},"_":"{\"a\": }"}`, "{\n\t\"b\" : [ {} ] ,\n\t\"\\u0061\" : null\n}\n"} {
		model := asJSON(t, text)
		for step := range 300 {
			path, remove := make([]string, 1+random.IntN(3)), random.IntN(3) == 0
			for i := range path {
				path[i] = []string{"a", "b", `c"}`}[random.IntN(3)]
			}
			parent := model
			for _, key := range path[:len(path)-1] {
				inner, isObject := parent[key].(map[string]any)
				if !isObject && !remove {
					inner = map[string]any{}
					parent[key] = inner
				}
				parent = inner
			}
			if last := path[len(path)-1]; remove {
				delete(parent, last)
				text = without(text, path)
			} else {
				parent[last], text = float64(step), withValue(text, path, fmt.Sprint(step), "\n")
			}
			if want, _ := json.Marshal(model); !json.Valid([]byte(text)) {
				t.Fatalf("got %q, want %s", text, want)
			}
			equal(t, asJSON(t, text), model)
		}
	}
}

func TestSetVariableKeepsTheRest(t *testing.T) {
	for before, want := range map[string]string{
		"":                          "K=new\n",
		"# K=note\r\nKK=1":          "# K=note\r\nKK=1\r\nK=new\r\n",
		"export A=1\n":              "export A=1\nexport K=new\n",
		"K=old\nA=1\nK = 'o' # x\n": "K=new\nA=1\nK =new # x\n",
		"K=\"two\nlines\"\nA=1\n":   "K=new\nA=1\n",
		"A=\"x\nK=inner\"\nK=\n":    "A=\"x\nK=inner\"\nK=new\n",
		"\ufeffK= # paste here\r":   "\ufeffK=new # paste here\r",
	} {
		if got, err := edited(t, dotenvName, before, func(e *Edit) error { return e.setVariable("K", "new") }); err != nil || got != want {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
}

func TestAnyCleanKeyIsReadBack(t *testing.T) {
	const alphabet = "aZ0-_$#\"{}=`!"
	random, home := rand.New(rand.NewPCG(6, 6)), t.TempDir()
	for range 200 {
		key := []byte("k........k")
		for i := 1; i < len(key)-1; i++ {
			key[i] = alphabet[random.IntN(len(alphabet))]
		}
		clean, err := CleanKey("\ufeffexport XAI_API_KEY=\"" + string(key) + "\"\r\n")
		if err != nil {
			t.Fatalf("%s: %v", key, err)
		}
		c, err := Change(home, vars{}.get, func(e *Edit) error { return e.setVariable("K", clean) })
		if err != nil || c.Getenv("K") != string(key) {
			t.Fatalf("%s was not read back: %v", key, err)
		}
	}
}

func TestChangesTakeTurnsAndFollowALink(t *testing.T) {
	const writers = 8
	home, target := t.TempDir(), filepath.Join(t.TempDir(), "secrets")
	if err := errors.Join(os.WriteFile(target, nil, 0o644), os.Symlink(target, filepath.Join(home, dotenvName))); err != nil {
		t.Fatal(err)
	}
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() {
			if _, err := Change(home, vars{}.get, func(e *Edit) error { return e.setVariable(fmt.Sprint("K", i), "v") }); err != nil {
				t.Error(err)
			}
		})
	}
	writing.Wait()
	text, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); strings.Count(string(text), "=v\n") != writers || info.Mode().Perm() != 0o600 {
		t.Errorf("got %q with mode %v", text, info.Mode())
	}
}

func TestExamplesLoadAsTheDefaults(t *testing.T) {
	dotenv := fixture(t, "../../../.env.example")
	got, want := mustLoad(t, fixture(t, "../../../crosscheck.config.example.json"), dotenv, nil), mustLoad(t, "", "", nil)
	want.Endpoints, want.Fetch.URLAllowlist = map[string]Endpoint{}, []string{}
	equal(t, settings(t, got), settings(t, want))
	for _, provider := range builtinProviders {
		for _, variable := range []string{got.KeyVariable(provider), ModelVariable(provider)} {
			if !strings.Contains(dotenv, "\n"+variable+"=\n") {
				t.Errorf(".env.example lacks %s", variable)
			}
		}
	}
}
