package python

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

// plainBackends do no more for an editable install than paths can, unless they are told to.
var plainBackends = []string{"setuptools", "wheel", "hatchling", "flit-core", "poetry-core", "uv-build", "pdm-backend"}

// isPackage reports whether the project installs itself.
func (m *manifest) isPackage() bool {
	if table := m.doc.Tool.Poetry; table != nil && table.PackageMode != nil && !*table.PackageMode {
		return false
	}
	if stated := m.uv().Package; stated != nil && !*stated {
		return false
	}
	return m.name != "" || m.backend != "" && m.has("setup.py")
}

// holdsOwnPackage reports whether there is a module of the project's name, in a usual place.
func (m *manifest) holdsOwnPackage() bool {
	name := strings.ReplaceAll(m.name, "-", "_")
	return slices.ContainsFunc([]string{name, "src/" + name}, func(place string) bool {
		return m.has(place+".py") || len(m.tree.Under(m.at(place))) > 0
	})
}

// isPlain reports whether the package can be installed without its back end.
func (m *manifest) isPlain() bool {
	if m.backend == "" {
		return true
	}
	tool := m.doc.Tool
	runsCode := m.has("setup.py") || m.has("pdm_build.py") || tool.Setuptools["ext-modules"] != nil || tool.Setuptools["cmdclass"] != nil ||
		strings.Contains(fmt.Sprint(tool.Hatch), "hooks:") || tool.Poetry != nil && tool.Poetry.Build != nil || len(m.backendPath()) > 0
	return !runsCode && m.version != "" && m.holdsOwnPackage() &&
		!slices.ContainsFunc(m.buildRequires, func(r requirement) bool { return !slices.Contains(plainBackends, r.name) })
}

func (m *manifest) backendPath() []string {
	if m.doc.BuildSystem == nil {
		return nil
	}
	return m.doc.BuildSystem.Path
}

func (m *manifest) buildOrder() []string {
	if m.backend == "" {
		return nil
	}
	if strings.HasPrefix(m.backend, "hatchling") { // it asks for this only once it sees the source
		return lines(append(slices.Clone(m.buildRequires), requirement{name: "editables"}))
	}
	return lines(m.buildRequires)
}

// An ownPackage tells crosscheck_prepare.py how to install a package from the tree.
type ownPackage struct {
	Dir         string   `json:"dir"`
	Backend     string   `json:"backend,omitempty"`
	BackendPath []string `json:"backend_path,omitempty"`
	Build       []string `json:"build,omitempty"`
	// The rest is for where the back end cannot run.
	Name        string                       `json:"name"`
	Version     string                       `json:"version,omitempty"`
	Roots       []string                     `json:"roots"`
	EntryPoints map[string]map[string]string `json:"entry_points,omitempty"`
}

// prepare returns the commands that install manifests' packages in a job, and
// that make "launcher run" work there.
func prepare(manifests []*manifest, launcher string, hasSetup bool) []string {
	job := struct {
		Packages []ownPackage `json:"packages"`
		Launcher string       `json:"launcher,omitempty"`
	}{[]ownPackage{}, launcher}
	for _, m := range manifests {
		if !m.isPackage() {
			continue
		}
		p := ownPackage{Dir: path.Join(project.WorkDir, m.dir), Name: m.name, Version: m.version, Roots: m.importRoots(), EntryPoints: m.entryPoints}
		if hasSetup {
			p.Backend, p.BackendPath, p.Build = m.backend, m.backendPath(), m.buildOrder()
		}
		job.Packages = append(job.Packages, p)
	}
	if len(job.Packages) == 0 && launcher == "" {
		return nil
	}
	return []string{runTool("crosscheck_prepare.py", shell.Quote(string(jsondoc.Encode(job)))), forgetPaths}
}

func (m *manifest) importRoots() []string {
	if roots := slices.DeleteFunc(sortedSet(m.roots), func(root string) bool { return root == "" }); len(roots) > 0 {
		return roots
	}
	isPython := func(name string) bool { return strings.HasSuffix(name, ".py") }
	if !m.has("src/__init__.py") && slices.ContainsFunc(m.tree.Under(m.at("src")), isPython) {
		return []string{"src"}
	}
	return []string{"."}
}
