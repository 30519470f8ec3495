package node

import (
	"bytes"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	detect "crosscheck/internal/project/node"
	"crosscheck/internal/tamper"
)

const (
	workspaceName = "pnpm-workspace.yaml"
	inSourceMark  = "import.meta.vitest"
)

var (
	runnerKeys    = strings.Fields("jest mocha vitest ava tap c8 nyc babel config")
	workspaceKeys = strings.Fields("nodeOptions scriptShell shellEmulator enablePrePostScripts")
	installHooks  = strings.Fields("preinstall install postinstall prepare")
	programs      = strings.Fields("node npm npx pnpm yarn jest vitest mocha _mocha c8 nyc tsx")
	// otherScript matches the scripts that a test script may call, and that test nothing.
	otherScript   = lazy.Regexp(`^(pre|post)?(build|bundle|compile|clean|generate|codegen|lint|format|prettier)\b`)
	inSourceTests = lazy.Regexp(`\bif\s*\(\s*import\.meta\.vitest\s*\)\s*\{`)
)

// Restore implements [tamper.Language].
func (Language) Restore(scene tamper.Scene, name string) ([]byte, bool) {
	if !scene.Changed.Has(name) {
		return nil, false
	}
	oldText, _ := scene.Trusted.Text(name) // an absent or unreadable one sets nothing
	nowText, _ := scene.Changed.Text(name)
	old, now := []byte(oldText), []byte(nowText)
	switch {
	case isScript(name):
		return restoreInSourceTests(old, now)
	case path.Base(name) == workspaceName:
		return restoreWorkspace(old, now)
	}
	from, _ := parseDocument(old)
	to, valid := parseDocument(now)
	if !valid { // some tool may read it all the same
		data, _ := scene.Trusted.Read(name)
		return data, true
	}
	r := restoration{scene, path.Dir(name), detect.Follow(scene.Trusted, scene.Suite.Dir, scene.Suite.Cmd), sync.OnceValue(func() *survey {
		return newSurvey(scene.Trusted, scene.Suite, scene.TestFiles)
	})}
	restore := r.compilerSettings
	if path.Base(name) == manifestName {
		restore = r.manifest
	}
	if restore(to, from) {
		return to.bytes(), true
	}
	return now, false
}

// A restoration is that of one file of JSON.
type restoration struct {
	scene tamper.Scene
	dir   string
	trace detect.Trace
	// trusted reads every script, so it waits until a name or an alias has changed.
	trusted func() *survey
}

func (r restoration) manifest(now, old *document) bool {
	keys := slices.Clone(runnerKeys)
	// A package can import itself by name, and npx prefers its own programs.
	name, _ := now.value("name").(string)
	if name != old.value("name") && (r.isTestTool(name) || slices.Contains(programs, name)) {
		keys = append(keys, "name")
	}
	if slices.ContainsFunc(now.inner("bin").keys, func(program string) bool { return slices.Contains(programs, program) }) {
		keys = append(keys, "bin")
	}
	return anyOf(now.take(old, keys...), now.within(old, "scripts", r.scripts), now.within(old, "imports", func(now, old *document) bool {
		return r.aliases(now, old, r.dir)
	}))
}

// anyOf is "or" with every operand evaluated.
func anyOf(results ...bool) bool { return slices.Contains(results, true) }

func (r restoration) isTestTool(name string) bool {
	return r.trusted().testPackages[name] && (name == "assert" || testLibrary.MatchString(name) || r.trusted().packageAround(path.Join(r.scene.Suite.Dir, manifestName)).DevDependencies[name] != nil)
}

func (r restoration) scripts(now, old *document) (differed bool) {
	changed := detect.Follow(r.scene.Changed, r.scene.Suite.Dir, r.scene.Suite.Cmd)
	for _, name := range slices.Concat(r.trace.Scripts(r.dir), changed.Scripts(r.dir)) {
		runsTests := len(detect.Follow(r.scene.Trusted, r.dir, []string{"npm", "run", name}).Runs) > 0
		if runsTests || !otherScript.MatchString(name) {
			differed = now.take(old, "pre"+name, name, "post"+name) || differed
		}
	}
	// A job runs these before the tests, and expects to find them.
	for _, name := range installHooks {
		if old.values[name] == nil && now.values[name] != nil && r.scene.Trusted.Has(path.Join(r.dir, manifestName)) {
			now.set(name, []byte(`"exit 0"`))
			differed = true
		}
	}
	return differed
}

// aliases restores each entry that could lead tests away from a helper or a library.
// Where source is found is the change's own business.
func (r restoration) aliases(now, old *document, base string) bool {
	if bytes.Equal(now.bytes(), old.bytes()) {
		return false
	}
	var guarded []string
	for name := range r.trusted().testPackages {
		if r.isTestTool(name) {
			guarded = append(guarded, name, "node:"+name)
		}
	}
	for _, key := range old.keys {
		for _, target := range loose.Leaves(old.value(key)) {
			if testLibrary.MatchString(target) || strings.HasPrefix(strings.TrimPrefix(target, "node:"), "assert") {
				guarded = append(guarded, key)
			}
			for file := range r.trusted().roles {
				for _, form := range []string{file, moduleOf(file), strings.TrimSuffix(file, path.Ext(file)) + ".js"} {
					if part, leads := matchKey(path.Join(base, target), form); leads && r.trusted().judges(file) && !detect.NamedAsTest(file) {
						guarded = append(guarded, strings.Replace(key, "*", part, 1))
					}
				}
			}
		}
	}
	keys := slices.DeleteFunc(slices.Concat(old.keys, now.keys), func(key string) bool {
		return !slices.ContainsFunc(guarded, func(specifier string) bool { _, matches := matchKey(key, specifier); return matches })
	})
	return now.take(old, keys...)
}

func (r restoration) compilerSettings(now, old *document) bool {
	keys := []string{"ts-node"}
	// A file by any other name would not be restored in its turn.
	if slices.ContainsFunc(loose.Leaves(now.value("extends")), func(name string) bool {
		return strings.HasPrefix(name, ".") && !compilerSettings.MatchString(strings.TrimSuffix(path.Base(name), ".json")+".json")
	}) {
		keys = append(keys, "extends")
	}
	return anyOf(now.take(old, keys...), now.within(old, "compilerOptions", func(now, old *document) bool {
		base, _ := old.value("baseUrl").(string)
		return anyOf(now.take(old, "noCheck"), now.within(old, "paths", func(now, old *document) bool {
			return r.aliases(now, old, path.Join(r.dir, base))
		}))
	}))
}

func restoreWorkspace(old, now []byte) (data []byte, differs bool) {
	from, to := map[string]any{}, map[string]any{}
	if yaml.Unmarshal(old, &from) != nil || yaml.Unmarshal(now, &to) != nil || to == nil {
		return now, false // detection refuses it
	}
	for _, key := range workspaceKeys {
		differs = differs || !reflect.DeepEqual(from[key], to[key])
		if to[key] = from[key]; from[key] == nil {
			delete(to, key)
		}
	}
	if !differs {
		return now, false
	}
	data, _ = yaml.Marshal(to) // it was read from YAML
	return data, true
}

// restoreInSourceTests is for Vitest's tests that sit in the source, each under an if.
func restoreInSourceTests(old, now []byte) (data []byte, differs bool) {
	_, oldTests := splitInSourceTests(old)
	source, nowTests := splitInSourceTests(now)
	if bytes.Equal(oldTests, nowTests) {
		return now, false
	}
	return slices.Concat(bytes.TrimRight(source, "\n"), []byte("\n\n"), oldTests), true
}

func splitInSourceTests(code []byte) (source, tests []byte) {
	masked := mask(code)
	ends, done := pairBrackets(masked), 0
	for _, match := range inSourceTests.FindAllIndex(masked, -1) {
		if end := ends[match[1]-1]; end > 0 && match[0] >= done {
			source, tests, done = append(source, code[done:match[0]]...), append(append(tests, code[match[0]:end]...), '\n'), end
		}
	}
	return append(source, code[done:]...), tests
}
