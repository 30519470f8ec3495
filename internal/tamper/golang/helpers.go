package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

var (
	// helperName says what a folder is for, and testingName only suggests it.
	helperName  = lazy.Regexp(`^test(ing)?[_-]?(utils?|helpers?|support|kit|lib|common|fixtures?|data|cases)$`)
	testingName = lazy.Regexp(`^(test|tests|testing|mocks?|fakes?|stubs?|fixtures?|golden|mock_.*|.*mocks)$`)
	// suiteFolders hold nothing but tests, where they are at the top of a module.
	suiteFolders   = []string{"test", "tests", "e2e"}
	helperFileName = lazy.Regexp(`^test|_test|helper`)
	testingType    = lazy.Regexp(`\btesting\.(T|TB|B|F|M)\b`)
)

// findHelpers marks the packages that look as if they serve tests, and that no source imports.
// To be imported by tests alone is not enough: so is every package of a library.
func (g *graph) findHelpers() {
	isSource := func(name string) bool { return !g.isTestCode(name) && !hasPart(path.Dir(name), "testdata") }
	for _, p := range g.packages {
		p.isHelper = len(p.sources) > 0 && g.looksLikeHelper(p)
	}
	for settled := false; !settled; {
		settled = true
		for _, p := range g.packages {
			if p.usedBySource = slices.ContainsFunc(p.importers, isSource); p.usedBySource && p.isHelper {
				p.isHelper, settled = false, false
			}
		}
	}
}

func (g *graph) looksLikeHelper(p *pkg) bool {
	inModule := p.folder
	if module, found := g.tree.Nearest(p.folder, "go.mod"); found {
		inModule = project.Relative(module, p.folder)
	}
	parts, isForeign := strings.Split(inModule, "/"), project.IsForeign(path.Join(p.folder, "go.mod"))
	switch {
	case slices.Contains(suiteFolders, parts[0]), slices.ContainsFunc(parts, helperName.MatchString):
		return true
	case len(p.importers) == 0, len(p.tests) > 0 && !isForeign && !slices.Contains(parts, "internal"):
		return false // a public package with tests of its own is a product, if only for others' tests
	}
	base := path.Base(p.folder)
	return len(p.tests) == 0 && (testingName.MatchString(base) || base == path.Base(path.Dir(p.folder))+"test") ||
		slices.ContainsFunc(p.sources, func(name string) bool { return !g.isHelperFile(name) && g.usesTestingTypes(name) }) ||
		!slices.ContainsFunc(p.importers, g.isPlainSource) && slices.ContainsFunc(p.importers, func(name string) bool { return g.handsOverT(name, p) })
}

// isPlainSource holds for a file that has nothing to do with tests.
func (g *graph) isPlainSource(name string) bool {
	return !isTestFile(name) && !hasPart(path.Dir(name), "testdata") && !project.IsForeign(name) && !slices.Contains(g.imports[name], "testing")
}

func (g *graph) usesTestingTypes(name string) bool {
	if !slices.Contains(g.imports[name], "testing") {
		return false
	}
	data, _ := g.tree.Read(name)
	return testingType.Match(data)
}

// isHelperFile finds one such as testing.go, which lies among source so that other packages' tests can import it.
func (g *graph) isHelperFile(name string) bool {
	p := g.packages[path.Dir(name)]
	return p != nil && len(p.sources) > 1 && helperFileName.MatchString(path.Base(name)) && g.usesTestingTypes(name)
}

// handsOverT reports whether a file calls one of p's functions with a test's T first.
func (g *graph) handsOverT(name string, p *pkg) bool {
	data, _ := g.tree.Read(name)
	syntax, err := parser.ParseFile(token.NewFileSet(), name, string(data), parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	var aliases []string
	for _, spec := range syntax.Imports {
		if imported, _ := strconv.Unquote(spec.Path.Value); g.resolve(imported) == p && spec.Name != nil {
			aliases = append(aliases, spec.Name.Name)
		} else if g.resolve(imported) == p {
			aliases = append(aliases, path.Base(imported), path.Base(p.folder))
		}
	}
	for node := range ast.Preorder(syntax) {
		fn, ok := node.(*ast.FuncDecl)
		if !ok || fn.Body == nil || len(fn.Type.Params.List) == 0 {
			continue
		}
		first := fn.Type.Params.List[0]
		if len(first.Names) > 0 && testingType.Match(data[first.Pos()-syntax.FileStart:first.End()-syntax.FileStart]) &&
			callsWith(fn.Body, aliases, first.Names[0].Name) {
			return true
		}
	}
	return false
}

func callsWith(body *ast.BlockStmt, packages []string, argument string) bool {
	for node := range ast.Preorder(body) {
		if call, ok := node.(*ast.CallExpr); ok && len(call.Args) > 0 && nameOf(call.Args[0]) == argument {
			if function, ok := call.Fun.(*ast.SelectorExpr); ok && slices.Contains(packages, nameOf(function.X)) {
				return true
			}
		}
	}
	return false
}

func nameOf(expr ast.Expr) string {
	if ident, ok := expr.(*ast.Ident); ok {
		return ident.Name
	}
	return ""
}
