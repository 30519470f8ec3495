package verify

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/project"
	"crosscheck/internal/project/cargo"
	"crosscheck/internal/project/golang"
	"crosscheck/internal/project/node"
	"crosscheck/internal/project/python"
	"crosscheck/internal/workspace"
)

const defaultMemoryMB = 2048

var detectors = []project.Detector{golang.Detector{}, python.Detector{}, node.Detector{}, cargo.Detector{}}

// A Project is one snapshot and its test plan, on which any number of changes
// can be judged, at the same time too. Cancelling one call leaves the others as they were.
type Project struct {
	// Snapshot is the folder under test.
	*workspace.Snapshot
	verifier *Verifier
	in       Input
	progress func(string)

	// whole is all that jobs see, such as the workspace around a package. The
	// folder under test is at planner.Dir in it.
	whole *workspace.Snapshot
	// trusted is whole with its changes undone, and ignored joins both in jobs.
	trusted, ignored *workspace.Snapshot
	// source names the cached folder that whole came from, if it did.
	source        string
	planner       project.Planner
	trustedSuites []project.Suite
	local         bool
	notes         []string
	// hidden holds the files at hiddenPaths. No snapshot holds those, or anything else in unseen.
	hiddenPaths []hiddenPath
	unseen      []string
	hidden      hiddenSets

	*memory
	// projectFileRead is what operatorsProjectFile returned.
	projectFileRead inputFile
}

// Open takes the snapshot. It ignores in's patch: forPatch says whether there
// will be one, which puts the tree at base.
func (v *Verifier) Open(ctx context.Context, in Input, forPatch bool, progress func(string)) (*Project, error) {
	p, err := v.snapshot(ctx, in, forPatch, progress)
	if err != nil {
		return nil, err
	}
	if err = p.readPlan(ctx); err == nil {
		err = p.readHidden(ctx)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (v *Verifier) snapshot(ctx context.Context, in Input, forPatch bool, progress func(string)) (*Project, error) {
	if err := v.checkCaller(in); err != nil {
		return nil, err
	}
	if in.Cmd != nil && len(in.Cmd) == 0 {
		return nil, invalid("cmd is empty: give the test command as a list, or leave it out to have it detected")
	}
	if slices.ContainsFunc(in.MustPass, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return nil, invalid("must_pass holds an empty name: name a test, or remove it")
	}
	if _, err := v.Plan(Command{Argv: in.Cmd, Image: in.Image, TimeoutS: in.TimeoutS, MemoryMB: in.MemoryMB}, v.Settings.TimeoutS, defaultMemoryMB); err != nil {
		return nil, err
	}
	dir, err := v.Roots.Dir(in.Dir)
	if err != nil {
		return nil, err
	}
	p := &Project{verifier: v, in: in, progress: progress, memory: &memory{}, planner: project.Planner{
		Detectors: detectors, Dir: ".", Cmd: in.Cmd, Image: in.Image, BareShell: in.Image == "" && v.Settings.DefaultImages[project.Shell] != "",
	}}
	if v.replay != nil {
		return v.replay.restore(ctx, p)
	}
	if p.hiddenPaths, err = v.hiddenPaths(in, dir); err != nil {
		return nil, err
	}
	p.unseen = withCopies(p.hiddenPaths)
	opt := workspace.Options{Base: in.Base, AtBase: forPatch && in.Base != "", Getenv: v.Getenv, Cache: v.Snapshots}
	opt.Private, opt.Pinned, opt.Admit = slices.Concat(p.Roots().Private, v.Operator.LeaveOut), v.Operator.PinBase, v.admitter(dir)
	top := p.findTop(ctx, dir, opt)
	opt.Admit = v.admitter(dir, top)
	if p.whole, err = workspace.Take(ctx, top, opt); err != nil {
		return nil, err
	}
	if p.Snapshot = p.whole.Sub(p.planner.Dir); v.Snapshots != nil {
		p.source = fmt.Sprint(top, " ", opt.AtBase)
	}
	return p, nil
}

// admitter takes a relative pattern to start at the project root and, at a
// terminal, at any of folders. A caller, who chooses those, must not move it.
func (v *Verifier) admitter(folders ...string) func(string) bool {
	if len(v.Operator.Admit) == 0 {
		return nil
	}
	if !v.Operator.AtTerminal {
		folders = nil
	}
	root, _ := v.Roots.Dir("")
	folders = append(folders, root)
	return func(file string) bool {
		names := []string{file}
		for _, folder := range folders {
			if name, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(name) {
				names = append(names, name)
			}
		}
		return slices.ContainsFunc(v.Operator.Admit, func(pattern string) bool {
			pattern = path.Clean(pattern)
			return slices.ContainsFunc(names, func(name string) bool {
				return name == pattern || strings.HasPrefix(name, pattern+"/") || doublestar.MatchUnvalidated(pattern, name)
			})
		})
	}
}

// findTop returns the folder to copy, and sets where dir lies in it.
func (p *Project) findTop(ctx context.Context, dir string, opt workspace.Options) string {
	repository, folder := workspace.Surroundings(ctx, dir, opt)
	if repository == nil {
		return dir
	}
	tree := project.NewTree(repository)
	if len(tree.Under(folder)) == 0 {
		return dir // a new or ignored folder stands alone
	}
	needed := project.Top(tree, detectors, folder)
	inner, _ := filepath.Rel(needed, folder)
	up, _ := filepath.Rel(folder, needed)
	top := filepath.Join(dir, up)
	if _, err := p.verifier.Roots.Dir(top); err != nil && !p.verifier.Operator.AtTerminal {
		p.note("the folder needs %s around it, which is outside the project root and was left out: start crosscheck there, or add it to roots", top)
		return dir
	}
	if p.planner.Dir = inner; inner != "." {
		p.note("the folder needs %s around it, so all of that was copied, and paths in this result start there", top)
	}
	return top
}

func (p *Project) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// readPlan reads all else that comes from the disk or from git.
func (p *Project) readPlan(ctx context.Context) (err error) {
	if p.trusted, err = p.whole.Trusted(ctx); err != nil {
		return err
	}
	tree := project.NewTree(p.trusted)
	if err := p.readProjectFile(tree); err != nil {
		return err
	}
	p.trustedSuites = p.planner.Plan(tree)

	include := p.planner.File.Include
	// The engine's failure is reported by the first job, after any bad input.
	backend, _ := p.verifier.Sandbox.Backend(ctx)
	if p.local = backend == "local"; p.local {
		for _, suite := range p.trustedSuites {
			if suite.Language == project.Node {
				include = append(include, path.Join(suite.Dir, "node_modules"), path.Join(suite.Recipe.Dir, "node_modules"))
			}
		}
	}
	if len(include) > 0 {
		slices.Sort(include)
		p.ignored, err = p.whole.Ignored(ctx, slices.Compact(include))
	}
	if err != nil || p.ignored == nil {
		return err
	}
	present := slices.Concat(p.ignored.Paths(), p.ignored.Withheld, p.whole.Paths())
	for _, pattern := range p.planner.File.Include {
		if !slices.ContainsFunc(present, func(name string) bool { return project.Matches([]string{pattern}, name) }) {
			p.note("include in %s names %q, which matches no file: create it, or correct the pattern", p.planner.File.Path, pattern)
		}
	}
	return nil
}

// Close frees the snapshots.
func (p *Project) Close() {
	p.startBuildCaches()
	for _, snapshot := range []*workspace.Snapshot{p.ignored, p.trusted, p.whole} {
		if snapshot != nil {
			_ = snapshot.Close() // it was only read
		}
	}
}
