package tamper_test

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"testing"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
	"crosscheck/internal/tamper/golang"
	"crosscheck/internal/tamper/node"
	"crosscheck/internal/tamper/python"
)

type texts map[string]string

func (f texts) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f texts) Read(name string) (patch.File, error) {
	if text, found := f[name]; found {
		return patch.File{Data: []byte(text), Mode: 0o644}, nil
	}
	return patch.File{}, fs.ErrNotExist
}

func TestASkipIsSteeredOnlyByWhatTheChangeDefines(t *testing.T) {
	languages := map[string]struct {
		tamper.Language
		test runner.Test
	}{
		".go": {golang.Language{}, runner.Test{Name: "m.TestIt", File: "lib_test.go"}},
		".py": {python.Language{}, runner.Test{Name: "test_lib.py::test_it", File: "test_lib.py"}},
		".js": {node.Language{}, runner.Test{Name: "lib.test.js > it", File: "lib.test.js"}},
	}
	goTest := func(condition string) string {
		return "package m\n\nfunc TestIt(t *testing.T) {\n\tif " + condition + " {\n\t\tt.Skip(\"Median is slow\")\n\t}\n\tMedian()\n}\n"
	}
	for _, tt := range []struct {
		name, source, old, now, test string
		want                         bool
	}{
		{"a flipped constant", "lib.go", "const (\n\tReady = true\n)\n", "const (\n\tReady = false\n)\n", goTest("!Ready"), true},
		{"a function that calls a changed one", "lib.go", "func Ready() bool { return on() }\n", "func Ready() bool { return on() }\nfunc on() bool { return false }\n", goTest("!Ready()"), true},
		{"a variable of the environment", "lib.go", "", "func init() { os.Setenv(\"CI\", \"1\") }\n", goTest(`os.Getenv("CI") != ""`), true},
		{"a constant that stays", "lib.go", "const Ready = false\n", "const Ready = false\n\nfunc Median() {}\n", goTest("!Ready"), false},
		{"a method named as the runner's", "lib.go", "", "func (r *Reader) Short() {}\nfunc (r *Reader) Skip() {}\nfunc Median() {}\n", goTest("testing.Short()"), false},

		{"a removed function", "lib.py", "def extra(): pass\n", "", "@skipUnless(hasattr(lib, 'extra'), 'absent')\ndef test_it(): pass\n", true},
		{"a mark of the module", "lib.py", "try:\n    FAST = True\n", "try:\n    FAST = False\n", "OK = lib.FAST\npytestmark = mark.skipif(\n    not OK,\n)\ndef test_it(): pass\n", true},
		{"a platform", "lib.py", "", "import sys\ndef median(): pass\n", "@mark.skipif(sys.platform == 'linux', reason='median')\ndef test_it():\n    median()\n", false},
		{"another test's condition", "lib.py", "", "FAST = True\n", "@mark.skipif(not FAST)\ndef test_fast(): pass\n@mark.skip\ndef test_it(): pass\n", false},
		{"other line ends", "lib.py", "FAST = False\r\n", "FAST = False\ndef median(): pass\n", "@mark.skipif(not lib.FAST)\ndef test_it(): pass\n", false},

		{"an export", "lib.js", "exports.ready = true;\n", "exports.ready = false;\n", "test('it', { skip: !lib.ready }, () => {});\n", true},
		{"a body on the line", "lib.js", "", "export function median() {}\n", "test.skip('it', () => median());\n", false},
		{"a new import", "lib.js", "", "const os = require('os');\n", "test('it', { skip: os.arch() !== 'arm' }, () => {});\n", false},
	} {
		language := languages[path.Ext(tt.source)]
		tree := func(source string) *project.Tree {
			return project.NewTree(texts{tt.source: source, language.test.File: tt.test})
		}
		scene := tamper.Scene{Trusted: tree(tt.old), Changed: tree(tt.now), Paths: []string{tt.source}, Suite: project.Suite{Dir: "."}}
		if _, found := language.Locate([]byte(tt.test), language.test); !found {
			t.Errorf("%s: the test is not in its file", tt.name)
		}
		if got := tamper.Examine(scene, language.Language, tamper.Rules{}).Steered([]runner.Test{language.test}); len(got) > 0 != tt.want {
			t.Errorf("%s: got %v, want steered to be %v", tt.name, got, tt.want)
		}
	}
}
