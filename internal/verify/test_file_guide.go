package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

// TestFileGuide tells a model how this project's tests are named and run. It is
// empty if no Go, Python or Node test could run on the changed tree.
func (p *Project) TestFileGuide(change patch.Applied) string {
	const maxSuites = 10
	on := patched(p.whole, p.planner.Dir, change.Changes)
	files := project.NewTree(on)
	var lines []string
	for _, s := range project.InScope(p.planner.Plan(files), p.planner.Dir) {
		folder := s.Dir
		if !project.Within(p.planner.Dir, folder) {
			folder = p.planner.Dir
		}
		sample := map[string]string{project.Go: "NAME_test.go", project.Python: "test_NAME.py", project.Node: "NAME.test.js"}[s.Language]
		if sample == "" || len(lines) == maxSuites {
			continue
		}
		cmd, _ := runner.Alone(s.Cmd, s.Dir, on, path.Join(folder, sample))
		session := runner.Attach(cmd, s.Dir, on)
		if session == nil {
			continue
		}
		under, _ := p.inFolder(folder + "/")
		line := fmt.Sprintf("Tests under %s run with %s. Name a new file like %s", cmp.Or(under, "./"), session.Runner, sample)
		if i := slices.IndexFunc(files.Under(folder), func(name string) bool {
			return runner.IsTestFile(name) && project.SourceLanguage(name) == s.Language && !project.IsForeign(name)
		}); i >= 0 {
			example, _ := p.inFolder(files.Under(folder)[i])
			line += ", and place and write it as " + example + " is"
		}
		lines = append(lines, line+".")
	}
	return strings.Join(lines, "\n")
}
