package cargo

import (
	"fmt"
	"strings"
	"testing"

	"crosscheck/internal/project"
)

func TestAWorkspaceEndsAtItsLimit(t *testing.T) {
	for packages, want := range map[int]string{maxPackages: "<nil>", maxPackages + 1: "needs over 2000 local packages"} {
		tree := files{"Cargo.toml": "[package]\nname = 'top'\n[workspace]\nmembers = ['crates/*']\n", "src/lib.rs": "#[test] fn a() {}"}
		for i := range packages - 1 {
			tree[fmt.Sprintf("crates/p%d/Cargo.toml", i)] = fmt.Sprintf("[package]\nname = 'p%d'\n", i)
		}
		suites := Detector{}.Detect(treeOf(tree), project.Choices{})
		if len(suites) == 0 {
			t.Fatal("no suite was found")
		}
		if err := suites[0].RecipeProblem; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d packages: the problem is %v, want %q", packages, err, want)
		}
	}
}
