package e2e

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/rig"
)

var (
	// On the page, a comment after a figure names its constant: 32 MiB<!--patch.MaxBytes-->.
	statedLimit   = regexp.MustCompile(`(\d[\d,.]*)(?: ([a-zA-Z]+))?<!--(\S+?)-->`)
	statedSetting = regexp.MustCompile("(?m)^\\| `([a-z_.]+)` \\| (none|[\\d,.]+) \\| (over )?([\\d,.]+) to ([\\d,.]+)")
	unitSizes     = map[string]float64{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "s": float64(time.Second), "min": float64(time.Minute)}
	limitName     = regexp.MustCompile(`^[mM]ax[A-Z]`)
	limitWording  = regexp.MustCompile(`(over|limit of|limit is|more than|to|at most) %[dv]`)
)

func limitsPage(t *testing.T) string {
	page, err := os.ReadFile("../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func figure(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// declarations holds the product's constants by names such as patch.MaxBytes,
// and its variables' fields by names such as readable.DefaultLimits.Time.
type declarations struct {
	values map[string]ast.Expr
	// quoted are the constants that a message gives as a limit.
	quoted map[string]bool
}

func readDeclarations(t *testing.T) declarations {
	d := declarations{map[string]ast.Expr{}, map[string]bool{}}
	for _, top := range []string{"evidence", "internal", "mcp", "panel", "sandbox"} {
		err := fs.WalkDir(os.DirFS(".."), top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", name), nil, parser.SkipObjectResolution)
			if err == nil {
				d.add(strings.TrimPrefix(path.Dir(name), "internal/"), file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func (d declarations) add(pkg string, file *ast.File) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			for i, value := range node.Values {
				name := pkg + "." + node.Names[i].Name
				d.values[name] = value
				for inner := range ast.Preorder(value) {
					if field, ok := inner.(*ast.KeyValueExpr); ok {
						d.values[fmt.Sprint(name, ".", field.Key)] = field.Value
					}
				}
			}
		case *ast.CallExpr:
			if len(node.Args) == 0 {
				continue
			}
			if format, ok := node.Args[0].(*ast.BasicLit); !ok || !limitWording.MatchString(format.Value) {
				continue
			}
			for _, arg := range node.Args {
				if scaled, ok := arg.(*ast.BinaryExpr); ok {
					arg = scaled.X
				}
				if name, ok := arg.(*ast.Ident); ok && limitName.MatchString(name.Name) {
					d.quoted[pkg+"."+name.Name] = true
				}
			}
		}
	}
}

func (d declarations) value(name string) constant.Value {
	if unit, ok := map[string]time.Duration{"time.Second": time.Second, "time.Minute": time.Minute}[name]; ok {
		return constant.MakeInt64(int64(unit))
	}
	pkg, _, _ := strings.Cut(name, ".")
	return d.evaluate(pkg, d.values[name])
}

func (d declarations) evaluate(pkg string, expr ast.Expr) constant.Value {
	switch e := expr.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(e.Value, e.Kind, 0)
	case *ast.Ident:
		return d.value(pkg + "." + e.Name)
	case *ast.SelectorExpr:
		return d.value(fmt.Sprint(e.X, ".", e.Sel))
	case *ast.BinaryExpr:
		x, y := d.evaluate(pkg, e.X), d.evaluate(pkg, e.Y)
		if bits, _ := constant.Uint64Val(constant.ToInt(y)); e.Op == token.SHL {
			return constant.Shift(x, e.Op, uint(bits))
		}
		return constant.BinaryOp(x, e.Op, y)
	}
	return constant.MakeUnknown()
}

func TestLimitsPageStatesTheConstants(t *testing.T) {
	t.Parallel()
	page, code := limitsPage(t), readDeclarations(t)
	stated := statedLimit.FindAllStringSubmatch(page, -1)
	if len(stated) == 0 || len(stated) != strings.Count(page, "<!--") || len(code.quoted) == 0 {
		t.Errorf("%d of %d comments follow a figure, and messages give %d limits", len(stated), strings.Count(page, "<!--"), len(code.quoted))
	}
	for _, limit := range stated {
		name := limit[3]
		if got, known := constant.Float64Val(code.value(name)); got != figure(t, limit[1])*unitSizes[limit[2]] {
			t.Errorf("docs/limits.md has %s, and the code has %v (found: %v)", limit[0], got, known)
		}
		delete(code.quoted, name)
	}
	for name := range code.quoted {
		if code.values[name] != nil {
			t.Errorf("a message gives %s as a limit: add it to docs/limits.md", name)
		}
	}
}

func TestLimitsPageStatesTheSettings(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	load := func(key string, value any) (doc, error) {
		steps := strings.Split(key, ".")
		for i := range steps {
			value = obj{steps[len(steps)-1-i]: value}
		}
		rig.Write(t, home, map[string]string{"crosscheck.config.json": encode(value)})
		loaded, err := config.Load(home, func(string) string { return "" })
		return parse(t, encode(loaded)).at(key), err
	}
	_, section, _ := strings.Cut(limitsPage(t), "\n## Settings\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := statedSetting.FindAllStringSubmatch(section, -1)
	if len(rows) == 0 || len(rows) != strings.Count(section, "\n| `") {
		t.Errorf("%d of %d rows give a default and a range", len(rows), strings.Count(section, "\n| `"))
	}
	for _, row := range rows {
		key, least, most := row[1], figure(t, row[4]), figure(t, row[5])
		var byDefault any
		if row[2] != "none" {
			byDefault = figure(t, row[2])
		}
		if got, err := load(key, nil); err != nil || got.value != byDefault {
			t.Errorf("%s is %v by default, not %v (%v)", key, got.value, byDefault, err)
		}
		allowed, refused := []float64{least, most}, []float64{max(least-1, least/2), most + 1}
		switch {
		case row[3] != "":
			allowed[0], refused[0] = least+0.001, least
		case least <= 1 && least == float64(int(least)):
			refused[0] = least - 1
		}
		for i := range 2 {
			if got, err := load(key, allowed[i]); err != nil || got.value != allowed[i] {
				t.Errorf("%s set to %v is %v (%v)", key, allowed[i], got.value, err)
			}
			if _, err := load(key, refused[i]); err == nil || !strings.Contains(err.Error(), "out of range; use ") {
				t.Errorf("%s set to %v: error = %v, want its range", key, refused[i], err)
			}
		}
	}
}
