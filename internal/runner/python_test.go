package runner

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
)

var pythonScripts = patchtest.Tree{
	"app/test_x.py":   "\uFEFFimport unittest\r\nif __name__ == '__main__':\r\n    unittest.main()\r\n",
	"app/no_main.py":  "from unittest import TestCase\nclass T(TestCase): pass\n",
	"app/runtests.py": "from django.core import management\nmanagement.execute_from_command_line(['', 'test'])\n",
	"app/shell.py":    "from django.core import management\nmanagement.execute_from_command_line(['', 'shell'])\n",
	"app/script.py":   "from unittest import mock\n# unittest.main() is not used\nassert mock\n",
}

func TestPythonCommandsAreRecognised(t *testing.T) {
	for want, commands := range map[string][]string{
		"pytest": {
			"pytest", "py.test -x", "/usr/bin/pytest-3 tests", "python3.12 -m pytest", "python -Bum pytest", "python -mpytest",
			"python -W error -Xdev -m pytest", "coverage run --source app -m pytest", "python -m coverage run -m pytest -q",
			"uv run pytest", "uv -q run --group test --frozen -- python -m pytest", "uv run -m pytest",
			"poetry -C . run coverage run -m pytest", "timeout 60 pytest -c other.ini",
		},
		"unittest": {
			"python -m unittest", "python3 -m unittest discover -s tests", "python test_x.py -v", "./test_x.py", "python no_main.py",
			"python /sandbox/work/app/test_x.py", "coverage run test_x.py", "uv run test_x.py",
		},
		"django": {"python manage.py test --parallel 2", "./manage.py test", "django-admin test", "python runtests.py", "coverage run site/manage.py test"},
		"": {
			"pytest --version", "pytest --co -q", "pytest --cache-show=x", "python -m unittest -h", "python", "python -", "python -m",
			"python -c pytest", "python -I -m pytest", "python script.py", "python absent.py", "python manage.py migrate",
			"python shell.py", "uv sync", "uv run", "uv run ruff check", "poetry install", "coverage report -m",
		},
	} {
		for _, line := range commands {
			got := ""
			if session := Attach(strings.Fields(line), "app", pythonScripts); session != nil {
				got = session.Runner
			}
			if got != want {
				t.Errorf("%q has the runner %q, want %q", line, got, want)
			}
		}
	}
}

func TestPythonCommandsAreLeftAsTheyAre(t *testing.T) {
	words := strings.Fields("python uv poetry coverage pytest unittest run test manage.py test_x.py -m -W -u - -- --with")
	rapid.Check(t, func(t *rapid.T) {
		argv := rapid.SliceOfN(rapid.SampledFrom(words), 1, 7).Draw(t, "argv")
		if session := attachPython(command{argv: argv, dir: "app", tree: pythonScripts}); session != nil && !slices.Equal(session.Cmd, argv) {
			t.Fatalf("%q became %q", argv, session.Cmd)
		}
	})
}
