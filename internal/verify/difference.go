package verify

import "crosscheck/internal/patch"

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

// ApplyGiven reads a caller's patch, as [Verifier.Verify] does.
func (p *Project) ApplyGiven(text string) (patch.Applied, error) {
	return p.Apply(text, patch.Options{AtRoot: p.atRoot})
}
