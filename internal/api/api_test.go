// Package api holds the promise that exported Go names outside internal keep working.
package api

import (
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"crosscheck/internal/reference"
)

// `make docs` adds new names to the snapshot, and never drops one.
func TestExportedNamesKeepTheirSnapshot(t *testing.T) {
	const snapshot = "testdata/released.txt"
	data, err := os.ReadFile(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	lines := exported(t)
	for line := range strings.Lines(string(data)) {
		if !slices.Contains(lines, line) {
			t.Errorf("this was released, and is gone or changed: %s", line)
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	reference.WantFile(t, snapshot, strings.Join(lines, ""))
}

// exported has a line for each name, field and method, those behind an alias too.
func exported(t *testing.T) (lines []string) {
	var public []string
	for _, pkg := range load(t, packages.NeedName, "crosscheck/...") {
		if pkg.Name != "main" && !strings.Contains(pkg.PkgPath, "/internal/") {
			public = append(public, pkg.PkgPath)
		}
	}
	for _, pkg := range load(t, packages.NeedName|packages.NeedTypes, public...) {
		for _, name := range pkg.Types.Scope().Names() {
			if object := pkg.Types.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, pkg.PkgPath+"."+name+line+"\n")
				}
			}
		}
	}
	return lines
}

func load(t *testing.T, mode packages.LoadMode, patterns ...string) []*packages.Package {
	loaded, err := packages.Load(&packages.Config{Mode: mode}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load %v: %v", patterns, err)
	}
	return loaded
}

func describe(object types.Object) (lines []string) {
	switch object.(type) {
	case *types.Const:
		return []string{" const " + spell(object.Type())}
	case *types.Var:
		return []string{" var " + spell(object.Type())}
	case *types.Func:
		return []string{" " + spell(object.Type())}
	}
	named := types.Unalias(object.Type())
	if fields, ok := named.Underlying().(*types.Struct); ok {
		lines = append(lines, " struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, "."+field.Name()+" "+spell(field.Type()))
			}
		}
	} else {
		lines = append(lines, " type "+spell(named.Underlying())) // an interface is whole, since one more method breaks its implementers
	}
	for receiver, owner := range map[string]types.Type{"value": named, "pointer": types.NewPointer(named)} {
		for method := range types.NewMethodSet(owner).Methods() {
			onValue := types.NewMethodSet(named).Lookup(method.Obj().Pkg(), method.Obj().Name()) != nil
			if method.Obj().Exported() && onValue == (receiver == "value") {
				lines = append(lines, "."+method.Obj().Name()+" on a "+receiver+" "+spell(method.Type()))
			}
		}
	}
	return lines
}

// spell leaves out what may change freely: parameters' names, and the internal package that holds a type.
func spell(typ types.Type) string {
	if signature, ok := typ.(*types.Signature); ok {
		typ = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(typ, func(pkg *types.Package) string {
		if strings.HasPrefix(pkg.Path(), "crosscheck/") {
			return ""
		}
		return pkg.Path()
	})
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(0, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}
