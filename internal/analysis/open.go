package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/dataset"
	"crosscheck/internal/receipt"
	"crosscheck/internal/workspace"
)

// The files that a project names.
const (
	dataFile   = "data"
	pythonFile = "python"
	rFile      = "r"
)

// A project is a plan, and where its files really are.
type project struct {
	*plan
	file, folder, stem, sha256 string
	// paths are absolute, and hold no symlink.
	paths map[string]string
	// reach is all that the project may name.
	reach workspace.Roots
}

// open returns an error if there is no project to have problems.
func (a *Analyst) open(name string, seed *int64) (*project, error) {
	file, size, err := a.Verifier.Roots.Open(name)
	if err != nil {
		return nil, fmt.Errorf("project_path: %s", err.Error()) // crossverify's verdict for this is error
	}
	defer file.Close()
	if size > maxProjectBytes {
		return nil, problems{fmt.Sprintf("%s is over the limit of %d MB: name the project's YAML file", name, maxProjectBytes>>20)}
	}
	text, err := io.ReadAll(io.LimitReader(file, maxProjectBytes))
	if err != nil {
		return nil, err
	}
	p := &project{file: file.Name(), folder: filepath.Dir(file.Name()), sha256: receipt.Hash(text), paths: map[string]string{}}
	p.stem = cmp.Or(strings.Trim(strings.TrimSuffix(filepath.Base(p.file), filepath.Ext(p.file)), "."), "project")
	if p.plan, err = parsePlan(text, p.stem); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if p.seed = cmp.Or(seed, p.seed); p.script != "" && !fitsR(p.seed) {
		p.problems = append(p.problems, fmt.Sprintf("the seed %d is too large for R: give one of at most 2147483647", *p.seed))
	}
	p.reach = workspace.Roots{Project: p.folder, Private: a.Verifier.Roots.Private}
	if p.asksForExternalPaths && (a.Settings.AllowExternalPaths || a.Operator.AllowExternal) && !a.Operator.ForceContain {
		p.reach.Extra = []string{"/"}
	}
	p.locate(dataFile, "data", p.data)
	p.locate(pythonFile, "python.module", p.module)
	p.locate(rFile, "r.script", p.script)
	return p, nil
}

func (p *project) locate(role, key, name string) {
	if name == "" {
		return
	}
	file, _, err := p.reach.Open(name)
	switch {
	case errors.Is(err, workspace.ErrNoRoot):
		p.problems = append(p.problems, fmt.Sprintf("%s: %q is outside the project folder: move it inside. To reach outside, a project needs allow_external_paths, "+
			"and the operator has to allow that with analysis.allow_external_paths or --allow-external", key, name))
	case errors.Is(err, fs.ErrNotExist):
		p.problems = append(p.problems, fmt.Sprintf("%s: %q was not found: give a path from %s, with forward slashes", key, name, p.folder))
	case err != nil:
		p.problems = append(p.problems, key+": "+err.Error())
	default:
		p.paths[role] = file.Name()
		file.Close()
	}
}

// readTable weighs the data's findings as read_data says.
func (p *project) readTable(ctx context.Context, source *io.SectionReader) (table *dataset.Table, found problems, warnings []string) {
	about := func(texts []string, next string) (all []string) {
		for _, text := range texts {
			all = append(all, p.data+": "+text+next)
		}
		return all
	}
	table, err := dataset.Read(ctx, source, dataset.Options{Decimal: p.decimal})
	if err != nil {
		return nil, about([]string{err.Error()}, ""), nil
	}
	switch misreadings := table.Misreadings(); {
	case p.readData == readAsIs:
		return table, nil, slices.Concat(about(misreadings, ". With read_data: as_is, the scripts have to put that right"), about(table.Differences(), ""))
	case len(misreadings) > 0 && !table.Cleanable():
		return table, about(misreadings, ". Correct the file; or add read_data: as_is, if the scripts allow for it"), nil
	case p.readData == readClean:
		return table, nil, slices.Concat(about(table.Corrected(), ". The scripts' copy corrects that"), about(table.Lasting(), ""))
	default:
		const next = ". Correct the file; or add read_data: clean, and both get a corrected copy; or read_data: as_is, if the scripts allow for it"
		return table, about(misreadings, next), about(table.Differences(), "")
	}
}
