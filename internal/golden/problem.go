package golden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/solve"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

const maxHiddenFiles = 10_000

var commitID = lazy.Regexp(`\A(?:[0-9a-f]{40}|[0-9a-f]{64})\z`)

// A problem is an executable golden.
type problem struct {
	verifier *verify.Verifier
	task     solve.Task
	// stated is the input as the file has it, whichever commit it is run on.
	stated solve.Input
	// treeHash covers the project's files that it reads. It is empty if it reads none, or names its commit.
	treeHash string
	hostless bool
	probes   *probes
}

func (l *loader) newProblem(ctx context.Context, doc document) (p *problem, err error) {
	var in solve.Input
	if err := strictjson.DecodeCommented(doc.Args, &in); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	hiddenTests := in.Verifier.HiddenTests
	in.Verifier.HiddenTests = nil // a golden's are in its own folder, and suit a shell verifier too
	if err := in.Check(); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if len(doc.Verifiers) > 0 {
		return nil, errors.New("verifiers is for confer and review: args.verifier judges a solve golden, so remove it")
	}
	v := in.Verifier
	if _, err := l.verifier.Plan(v.Command(), l.verifier.Settings.TimeoutS, l.verifier.Settings.MaxMemoryMB); err != nil {
		return nil, fmt.Errorf("args.verifier: %w", err)
	}
	if err := checkPaths(in); err != nil {
		return nil, err
	}
	p = &problem{verifier: l.verifier, probes: &l.probes}
	if p.hostless = doc.NeedsLocalhost != nil && !*doc.NeedsLocalhost; p.hostless {
		if v.Kind != solve.Shell {
			return nil, errors.New("needs_localhost is for a shell verifier: remove it")
		}
		p.verifier = withoutHostsFile(*l.verifier)
	}
	if p.task.Hidden, err = l.hiddenFiles(doc, v.Kind, hiddenTests); err != nil {
		return nil, err
	}
	// Each answer is one attempt, so how solve would go on has no bearing.
	p.stated = solve.Input{Problem: in.Problem, Context: in.Context, TargetPath: in.TargetPath, Files: in.Files, Verifier: v}
	p.task.Input = p.stated
	if v.Kind == solve.Tests {
		p.task.Input.Verifier.Base = l.baseFor(v.Base)
		p.treeHash, err = l.testedTreeHash(ctx, p.task.Input.Verifier, commitID.MatchString(v.Base))
	} else if in.TargetPath != "" || len(in.Files) > 0 {
		p.task.Tree, p.treeHash, err = l.shownTree(ctx, append([]string{in.TargetPath}, in.Files...))
	}
	return p, err
}

// checkPaths keeps a golden to its own tree. For a file outside dir, solve would read today's disk.
func checkPaths(in solve.Input) error {
	for _, name := range append([]string{in.Verifier.Dir, in.TargetPath}, in.Files...) {
		if name != "" && !filepath.IsLocal(name) {
			return fmt.Errorf("args: %q leaves the project, and a golden may not: give a path from the project root", name)
		}
	}
	for _, name := range in.Files {
		if dir := path.Clean(in.Verifier.Dir); !project.Within(dir, path.Clean(name)) {
			return fmt.Errorf("args.files: %q is outside verifier.dir: give a path from the project root that starts with %q", name, dir)
		}
	}
	return nil
}

// baseFor does not let HEAD, which a pull request controls, stand in for the trusted commit.
func (l *loader) baseFor(stated string) string {
	rest := strings.TrimLeft(strings.TrimPrefix(stated, "HEAD"), "@")
	if l.trusted.ID != "" && (rest == "" || strings.ContainsAny(rest[:1], "~^")) {
		return l.trusted.ID + rest
	}
	return stated
}

func (l *loader) testedTreeHash(ctx context.Context, v solve.Verifier, pinned bool) (string, error) {
	if _, err := l.verifier.Roots.Dir(v.Dir); err != nil {
		if dir := l.absolute(v.Dir); project.Within(l.dir, dir) {
			return "", fmt.Errorf("the folder under test, %s, lies in the goldens folder, which no job may see: keep the goldens in a folder of their own", dir)
		}
		return "", fmt.Errorf("args.verifier.dir: %w", err)
	}
	key := [2]string{v.Dir, v.Base}
	if hash, known := l.treeHashes[key]; known || pinned {
		return hash, nil
	}
	tested, err := l.verifier.Open(ctx, verify.Input{Dir: v.Dir, Base: v.Base}, true, func(string) {})
	if err != nil {
		return "", err
	}
	defer tested.Close()
	l.treeHashes[key] = tested.Hash
	return tested.Hash, nil
}

// shownTree returns the project, and a hash of the files in it that patterns name.
func (l *loader) shownTree(ctx context.Context, patterns []string) (tree *workspace.Snapshot, hash string, err error) {
	if l.tree == nil {
		opt := workspace.Options{Base: l.trusted.ID, AtBase: true, Private: l.verifier.Roots.Private}
		if l.tree, err = workspace.Take(ctx, l.root, opt); err != nil {
			return nil, "", err
		}
	}
	patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" })
	for i, pattern := range patterns {
		patterns[i] = path.Clean(pattern)
	}
	sums := map[string]string{}
	for i, file := range l.tree.Files {
		if slices.Contains(patterns, ".") || project.Matches(patterns, file.Path) {
			if sums[file.Path], err = l.tree.Sum(i); err != nil {
				return nil, "", err
			}
		}
	}
	return l.tree, hashOf(sums), nil
}

// hiddenFiles joins those in the file to those that hidden_tests names in the goldens folder.
func (l *loader) hiddenFiles(doc document, kind solve.Kind, hiddenTests []string) (map[string]patch.File, error) {
	var inline map[string]string
	if doc.HiddenFiles != nil {
		if err := strictjson.Decode(doc.HiddenFiles, &inline); err != nil {
			return nil, fmt.Errorf("hidden_files: %w", err)
		}
	}
	files := map[string]patch.File{}
	for _, name := range hiddenTests {
		if err := l.addHiddenTests(files, name); err != nil {
			return nil, fmt.Errorf("args.verifier.hidden_tests: %w", err)
		}
	}
	for name, text := range inline {
		file := patch.File{Data: []byte(text), Mode: 0o644}
		if strings.HasPrefix(text, "#!") {
			file.Mode = 0o755
		}
		files[name] = file
	}
	switch {
	case len(files) > maxHiddenFiles:
		return nil, fmt.Errorf("it has over %d hidden files: hide fewer", maxHiddenFiles)
	case len(files) > 0 && kind == solve.RegexResponse:
		return nil, errors.New("hidden tests need a shell or tests verifier: remove them")
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !fs.ValidPath(name) || name == "." || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return nil, fmt.Errorf("hidden_files: %q is no plain relative path: give one such as tests/test_more.py", name)
		}
		for parent := range project.Upward(path.Dir(name)) {
			if _, clash := files[parent]; clash {
				return nil, fmt.Errorf("hidden_files: %q is both a file and a folder: rename one", parent)
			}
		}
	}
	return files, nil
}

// addHiddenTests takes only what is in the goldens folder, since a file
// elsewhere would be in every other golden's tree and prompt.
func (l *loader) addHiddenTests(files map[string]patch.File, stated string) error {
	name := path.Clean(stated)
	if fromRoot, err := filepath.Rel(l.dir, l.absolute(stated)); err == nil && filepath.IsLocal(fromRoot) {
		name = fromRoot
	}
	var found []string
	if filepath.IsLocal(name) && name != "." {
		var err error
		if found, err = l.folder.under(name); err != nil {
			return err
		}
	}
	found = slices.DeleteFunc(found, func(file string) bool { return strings.Contains("/"+file, "/__pycache__/") })
	if len(found) == 0 {
		return fmt.Errorf("%q names no file in the goldens folder: move the tests into a subfolder of %s, and name that", stated, l.dir)
	}
	for _, source := range found[:min(len(found), maxHiddenFiles+1)] {
		file, err := l.folder.read(source)
		if l.bytes += len(file.Data); err != nil || l.bytes > maxTotalBytes {
			return cmp.Or(err, errors.New("they are too large"))
		}
		place, inFolder := strings.CutPrefix(source, name+"/")
		if !inFolder {
			place = path.Base(source)
		}
		files[place] = file
	}
	return nil
}

func (p *problem) hashes() (all, prompt string) {
	shown := p.stated
	if v := shown.Verifier; v.Kind != solve.Tests { // whose every setting can show in the run that its prompt quotes
		shown.Verifier = solve.Verifier{Kind: v.Kind, Cmd: v.Cmd}
	}
	return hashOf(p.stated, p.treeHash, p.task.Hidden, p.hostless), hashOf(shown, p.treeHash)
}
