package verify

import (
	"os"
	"strings"

	"crosscheck/internal/patch"
)

// Apply works out what a patch does to the folder under test.
func (p *Project) Apply(text string, opt patch.Options) (patch.Applied, error) {
	opt.Strict, opt.Prefix, opt.Mask = p.in.Strict, strings.TrimSuffix(p.Prefix, "/"), p.verifier.Redactor.Credentials
	change, err := patch.Apply(text, p.Snapshot, opt)
	if err != nil {
		return change, BadInput(err)
	}
	return change, nil
}

// ApplyGiven reads a caller's patch, as [Verifier.Verify] does.
func (p *Project) ApplyGiven(text string) (patch.Applied, error) {
	return p.Apply(text, patch.Options{AtRoot: p.atRoot})
}

func (p *Project) atRoot(name string) bool {
	_, err := os.Lstat(strings.TrimSuffix(p.Dir+"/", p.Prefix) + name)
	return err == nil
}

// With returns the folder under test as a change leaves it.
func (p *Project) With(change patch.Applied) patch.Tree {
	return patched(p.Snapshot, ".", change.Changes)
}

// Diff writes changes so that `git apply` takes them anywhere in the repository.
func (p *Project) Diff(changes []patch.Change) (string, error) {
	return patch.DiffHiding(strings.TrimSuffix(p.Prefix, "/"), changes, p.verifier.Redactor.Keys)
}

// Difference returns the folder under test as the trusted commit has it, and the
// sorted paths in it that differ from that once the change is applied.
func (p *Project) Difference(change patch.Applied) (trusted patch.Tree, paths []string, err error) {
	for _, name := range p.unlisted(p.whole.Changed(patched(p.whole, p.planner.Dir, change.Changes).changes)) {
		if inner, inside := p.inFolder(name); inside {
			paths = append(paths, inner)
		}
	}
	return p.trusted.Sub(p.planner.Dir), paths, p.trusted.Lacking
}
