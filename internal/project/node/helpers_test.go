package node

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type files patchtest.Tree

func treeOf(f files) *project.Tree { return project.NewTree(patchtest.Tree(f)) }

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// edit replaces text in one file, which must have it.
func (f files) edit(name, old, text string) files {
	if !strings.Contains(f[name], old) {
		panic(name + " lacks " + old)
	}
	return f.with(files{name: strings.Replace(f[name], old, text, 1)})
}

func (f files) detect() []project.Suite {
	return Detector{}.Detect(treeOf(f), project.Choices{})
}

func (f files) suite(t *testing.T, dir string) project.Suite {
	t.Helper()
	for _, suite := range f.detect() {
		if suite.Dir == dir {
			return suite
		}
	}
	t.Fatalf("no suite in %s", dir)
	return project.Suite{}
}

// commands lists each module as "DIR: COMMAND".
func (f files) commands() string {
	var all []string
	for _, suite := range f.detect() {
		all = append(all, strings.TrimSpace(suite.Dir+": "+strings.Join(suite.Cmd, " ")))
	}
	return strings.Join(all, "; ")
}

func script(r project.Recipe) string {
	return strings.Join(slices.Concat(r.Before, r.Install, r.After), "\n")
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing, or out of order, in:\n%s", part, text)
			return
		}
	}
}

func wantProblem(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no problem, want %q", parts)
	}
	wantInOrder(t, err.Error(), parts...)
}

const nodeTestFile = "const test = require('node:test');\n"

// monorepo has app, which depends on lib, and other.
var monorepo = files{
	"package.json":                `{"private": true, "workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}`,
	"package-lock.json":           `{"lockfileVersion": 3, "packages": {"packages/lib": {"version": "1.0.0"}, "packages/app": {"dependencies": {"lib": "*"}}}}`,
	"tsconfig.base.json":          `{}`,
	"README.md":                   ``,
	"packages/app/package.json":   `{"name": "app", "dependencies": {"lib": "*"}, "scripts": {"test": "jest"}}`,
	"packages/app/a.test.js":      ``,
	"packages/lib/package.json":   `{"name": "lib", "version": "1.0.0", "main": "index.js", "scripts": {"test": "node --test"}}`,
	"packages/lib/index.js":       ``,
	"packages/lib/a.test.js":      nodeTestFile,
	"packages/other/package.json": `{"name": "other", "scripts": {"test": "tape *.js"}}`,
}
