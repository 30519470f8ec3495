package cargo

import (
	_ "embed" // for the script
	"maps"
	"path"

	"github.com/pelletier/go-toml/v2"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

//go:embed setup.sh
var setupScript string

func (l *layout) addRecipe(w *workspace) {
	version, channel := l.toolchain(w)
	w.recipe = project.Recipe{
		Language: project.Rust, Version: version, Dir: ".",
		Tools:  map[string]string{"cargo-setup.sh": setupScript},
		Before: []string{". " + project.ToolsDir + "/cargo-setup.sh", "choose_toolchain " + shell.Quote(version+channel), "choose_cargo_home"},
	}
	if channel != "" {
		w.recipe.Install = []string{"install_toolchain " + shell.Quote(channel)}
	}
	if folder, from := w.vendorFolder(); from != "" {
		w.detected = append(w.detected, "vendored crates, from "+from)
		w.governing = append(w.governing, folder)
		return
	}

	c, documents, files := l.newCutter(w), maps.Clone(w.configs), map[string]patch.File{}
	for _, dir := range w.needs {
		documents[path.Join(dir, manifestName)] = c.cutManifest(dir)
		if l.manifest(dir).has("package") { // cargo refuses a package with no target
			files[path.Join(dir, "src/lib.rs")] = patch.File{Data: []byte("\n"), Mode: 0o644}
		}
	}
	if !c.fetches {
		return
	}
	from := path.Join(w.dir, manifestName)
	if c.locked {
		from = path.Join(w.dir, "Cargo.lock")
		lock, err := l.read(from)
		w.fail(err)
		documents[from] = c.cutLock(lock)
	}
	for name, d := range documents {
		data, err := toml.Marshal(d) // with sorted keys
		w.fail(err)
		files[name] = patch.File{Data: data, Mode: 0o644}
	}
	w.detected = append(w.detected, "cargo fetch, from "+from)
	w.recipe.Dir, w.recipe.Files = w.dir, files
	w.recipe.Before = append(w.recipe.Before, "choose_mirror")
	w.recipe.Install = append(w.recipe.Install, "has_all_crates || cargo fetch")
	w.recipe.After = []string{"share_crates"}
}
