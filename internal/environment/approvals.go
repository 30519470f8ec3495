package environment

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/statedir"
)

const keptRequests = 200

// Approvals are the recipes that the operator lets set-up run, with its network
// and tokens, and the requests that wait for that.
type Approvals struct{ requests, granted statedir.Dir }

// OpenApprovals reads nothing yet.
func OpenApprovals(dir string) Approvals {
	return Approvals{
		requests: statedir.Dir{Path: filepath.Join(dir, "requests"), Version: 1, Keep: keptRequests},
		granted:  statedir.Dir{Path: filepath.Join(dir, "granted"), Version: 1},
	}
}

// An Approval says what it would allow. Its hash covers all that set-up could read.
type Approval struct {
	Hash    string   `json:"hash"`
	Project string   `json:"project"`
	SetUps  []Wanted `json:"setups"`
}

// Wanted is one set-up that waits for approval.
type Wanted struct {
	Recipe   string   `json:"recipe"` // its hash
	Image    string   `json:"image"`
	Dir      string   `json:"dir"`
	Commands []string `json:"commands"`
	Changed  []string `json:"changed"`
	// Diff leads from what the trusted set-up reads to what this one would.
	Diff string `json:"diff"`
}

// Want describes a recipe by how it differs from a trusted one, which may be zero.
func Want(trusted, wanted project.Recipe, image string) Wanted {
	w := Wanted{Recipe: wanted.Hash(), Image: image, Dir: wanted.Dir, Commands: slices.Concat(wanted.Before, wanted.Install, wanted.After)}
	changes := differences(trusted, wanted)
	for _, change := range changes {
		w.Changed = append(w.Changed, change.Path)
	}
	w.Diff = patch.Diff("", changes)
	return w
}

// differences lists the inputs that two recipes do not share.
func differences(from, to project.Recipe) []patch.Change {
	names := slices.Concat(slices.Collect(maps.Keys(from.Files)), slices.Collect(maps.Keys(to.Files)))
	slices.Sort(names)
	var changes []patch.Change
	for _, name := range slices.Compact(names) {
		change := patch.Change{Path: name, Old: inputOf(from, name), New: inputOf(to, name)}
		if change.Old == nil || change.New == nil || change.Old.Mode != change.New.Mode || !slices.Equal(change.Old.Data, change.New.Data) {
			changes = append(changes, change)
		}
	}
	return changes
}

func inputOf(r project.Recipe, name string) *patch.File {
	if file, held := r.Files[name]; held {
		return &file
	}
	return nil
}

// Ask stores a request, and returns it with its hash.
func (a Approvals) Ask(projectDir string, wanted []Wanted) (Approval, error) {
	slices.SortFunc(wanted, func(x, y Wanted) int { return strings.Compare(x.Recipe, y.Recipe) })
	wanted = slices.CompactFunc(wanted, func(x, y Wanted) bool { return x.Recipe == y.Recipe })
	sum := sha256.New()
	for _, w := range wanted {
		fmt.Fprintln(sum, w.Recipe)
	}
	request := Approval{Hash: fmt.Sprintf("%x", sum.Sum(nil)[:16]), Project: projectDir, SetUps: wanted}
	return request, a.requests.Put(request.Hash, request)
}

// Find returns the request with that hash.
func (a Approvals) Find(hash string) (Approval, error) {
	var request Approval
	found, err := a.requests.Get(strings.ToLower(strings.TrimSpace(hash)), &request)
	if err == nil && !found {
		err = refusal{fmt.Errorf("no request has the hash %.80q: copy all of it from the result, with the same CROSSCHECK_HOME, or verify the change again", hash)}
	}
	return request, err
}

type grant struct {
	Request string    `json:"request"`
	At      time.Time `json:"at"`
}

// Grant approves a request's recipes, until they are revoked.
func (a Approvals) Grant(request Approval) (err error) {
	for _, w := range request.SetUps {
		err = errors.Join(err, a.granted.Put(w.Recipe, grant{request.Hash, time.Now().UTC()}))
	}
	return err
}

// Revoke undoes Grant. An environment that was built stays until it is pruned.
func (a Approvals) Revoke(request Approval) (err error) {
	for _, w := range request.SetUps {
		err = errors.Join(err, a.granted.Delete(w.Recipe))
	}
	return err
}

// Granted reports whether the operator has approved the recipe.
func (a Approvals) Granted(r project.Recipe) (bool, error) { return a.granted.Get(r.Hash(), &grant{}) }
