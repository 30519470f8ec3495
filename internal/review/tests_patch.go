package review

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/parallel"
	"crosscheck/internal/patch"
	"crosscheck/internal/runner"
)

// testsPatch adds every reproduced finding's test. Their authors could not see each
// other's names, so a test that would clash is renamed, and proved again as it then is.
func (r *run) testsPatch(ctx context.Context, groups []group) string {
	var offered []patch.Change
	var authors []*report
	for _, g := range groups {
		lead := g[0]
		if lead.outcome.status != Reproduced || slices.ContainsFunc(authors, func(other *report) bool {
			return other.outcome.TestPath == lead.outcome.TestPath && other.outcome.TestCode == lead.outcome.TestCode
		}) {
			continue
		}
		name, code := r.change.unclashed(lead.outcome.TestPath, lead.outcome.TestCode, offered)
		offered, authors = append(offered, patch.Change{Path: name, New: &patch.File{Data: []byte(code), Mode: 0o644}}), append(authors, lead)
	}
	outcomes := make([]outcome, len(offered))
	var proving parallel.Group
	for i, test := range offered {
		if outcomes[i] = authors[i].outcome; test.Path != outcomes[i].TestPath || string(test.New.Data) != outcomes[i].TestCode {
			proving.Go(func() { outcomes[i] = r.prove(ctx, evidence{test.Path, string(test.New.Data), authors[i].Fix}) })
		}
	}
	proving.Wait()
	var added []patch.Change
	for i, lead := range authors {
		if outcomes[i].status != Reproduced {
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("patch lacks the test for %s%s, whose names clash with another's: rename them", r.change.prefix, lead.at))
			continue
		}
		outcomes[i].Repaired = lead.outcome.Repaired
		lead.outcome, added = outcomes[i], append(added, offered[i])
	}
	diff, err := r.project.Diff(added)
	if err != nil {
		r.result.Notes = append(r.result.Notes, "there is no patch of the tests: "+err.Error())
	}
	return diff
}

// unclashed returns a test under names that neither the project nor the added tests use.
func (c *change) unclashed(name, code string, added []patch.Change) (string, string) {
	// pytest refuses two files of one name, even in different folders.
	clashes := func(name string) bool {
		_, err := c.after.Read(name)
		return err == nil || slices.ContainsFunc(added, func(other patch.Change) bool { return path.Base(other.Path) == path.Base(name) })
	}
	free := runner.FreeTestName(name, clashes)
	if path.Ext(name) != ".go" {
		return free, code
	}

	pkg, own := goNames([]byte(code))
	taken := map[string]bool{}
	take := func(other string, data []byte) {
		if otherPkg, names := goNames(data); otherPkg == pkg && path.Dir(other) == path.Dir(name) {
			for _, declared := range names {
				taken[declared] = true
			}
		}
	}
	for _, other := range c.after.Paths() {
		if path.Dir(other) == path.Dir(name) && strings.HasSuffix(other, "_test.go") {
			file, _ := c.after.Read(other) // an unreadable file declares nothing
			take(other, file.Data)
		}
	}
	for _, other := range added {
		take(other.Path, other.New.Data)
	}
	for _, declared := range own {
		renamed := declared
		for n := 2; taken[renamed] || renamed != declared && slices.Contains(own, renamed); n++ {
			renamed = fmt.Sprint(declared, n)
		}
		code = regexp.MustCompile(`\b`+declared+`\b`).ReplaceAllLiteralString(code, renamed)
	}
	return free, code
}

// goNames returns a file's package, and the names that it declares there.
func goNames(source []byte) (pkg string, names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return "", nil
	}
	for _, decl := range file.Decls {
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					names = append(names, node.Name.Name)
				}
			case *ast.TypeSpec:
				names = append(names, node.Name.Name)
			case *ast.ValueSpec:
				for _, ident := range node.Names {
					names = append(names, ident.Name)
				}
			}
			_, holdsSpecs := node.(*ast.GenDecl)
			return holdsSpecs
		})
	}
	return file.Name.Name, without(names, []string{"_", "init"})
}
