package tamper

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

// A Review is what a change does to one suite's tests.
type Review struct {
	scene    Scene
	language Language
	roles    map[string]Role
	guessed  []string
	// moves holds the new place of each test file that left with its folder's source.
	moves map[string]string
	// shared holds each Shared file whose tests or settings differ, with those restored.
	shared map[string][]byte
	// Edited lists the tests, data and settings that the change adds, alters or deletes, sorted.
	Edited []string
}

// Examine sorts a scene's files. A nil language leaves all to the general rules.
func Examine(scene Scene, language Language, rules Rules) *Review {
	if language == nil {
		language = anyLanguage{}
	}
	scene.cutShort = new(bool)
	r := &Review{scene: scene, language: language, shared: map[string][]byte{}}
	r.roles, r.guessed = assignRoles(scene, language, rules)
	for _, name := range scene.Paths {
		role, judges := r.roles[name]
		if role == Shared {
			r.shared[name], judges = language.Restore(scene, name)
		}
		if judges {
			r.Edited = append(r.Edited, name)
		}
	}
	r.moves = r.findMoves()
	return r
}

// Trusted is the trusted commit's tree.
func (r *Review) Trusted() *project.Tree { return r.scene.Trusted }

// IsCutShort reports whether a search met its limit, so that a file of the tests' may count as source.
func (r *Review) IsCutShort() bool { return *r.scene.cutShort }

// Role returns a file's role, which is never Undecided.
func (r *Review) Role(name string) Role { return cmp.Or(r.roles[name], Source) }

// IsGuessed reports whether a file counts as the tests' only because nothing else names it.
func (r *Review) IsGuessed(name string) bool { return slices.Contains(r.guessed, name) }

// IsTest reports whether a file is a test's code or data.
func (r *Review) IsTest(name string) bool { return r.roles[name] == Test || r.roles[name] == Data }

// Files lists those that have one of the roles, in either tree, sorted.
func (r *Review) Files(roles ...Role) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.roles)), func(name string) bool { return !slices.Contains(roles, r.roles[name]) })
}

// HadTests reports whether the trusted commit has any test that is now the suite's to run.
func (r *Review) HadTests() bool {
	return slices.ContainsFunc(r.scene.Trusted.Under("."), func(name string) bool {
		return r.roles[name] == Test && project.Within(r.scene.Suite.Dir, r.Place(name))
	})
}

// Undo returns what turns the changed tree into the one that has the trusted
// commit's tests, except for the accepted paths. It is sorted by path.
func (r *Review) Undo(accepted func(name string) bool) ([]patch.Change, error) {
	wanted := map[string]*patch.File{}
	for _, name := range r.Edited {
		if !accepted(name) && !r.scene.Trusted.Has(name) {
			wanted[name] = nil
		}
	}
	for _, name := range r.Edited {
		switch data, isShared := r.shared[name]; {
		case accepted(name) || accepted(r.Place(name)):
		case isShared && data == nil:
			wanted[name] = nil
		case isShared:
			now, _ := r.scene.Changed.File(name) // for its mode, if it is there
			wanted[name] = &patch.File{Data: data, Mode: 0o644 | now.Mode.Perm()&0o111}
		case r.scene.Trusted.Has(name):
			file, err := r.scene.Trusted.File(name)
			if err != nil {
				return nil, fmt.Errorf("the trusted commit's %s cannot be read: %w", name, err)
			}
			wanted[r.Place(name)] = &file
		}
	}
	r.clearPlaces(wanted)
	var changes []patch.Change
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if !r.alreadyHas(name, wanted[name]) {
			changes = append(changes, patch.Change{Path: name, New: wanted[name]})
		}
	}
	return changes, nil
}

// clearPlaces removes a link that stands where a test's folder was, and a folder where a test was.
func (r *Review) clearPlaces(wanted map[string]*patch.File) {
	for _, name := range slices.Collect(maps.Keys(wanted)) {
		if wanted[name] == nil {
			continue
		}
		for _, inTheWay := range slices.Concat(slices.Collect(project.Upward(path.Dir(name))), r.scene.Changed.Under(name)) {
			if r.scene.Changed.Has(inTheWay) {
				wanted[inTheWay] = nil
			}
		}
	}
}

func (r *Review) alreadyHas(name string, file *patch.File) bool {
	if file == nil {
		return !r.scene.Changed.Has(name)
	}
	now, err := r.scene.Changed.File(name)
	return err == nil && now.Mode == file.Mode && slices.Equal(now.Data, file.Data)
}
