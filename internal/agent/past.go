package agent

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/agentcli"
	"crosscheck/internal/patch"
	"crosscheck/internal/workspace"
)

const maxHistoryBytes = 64 << 10

// A past is what a resumed or transferred brief tells of earlier rounds.
type past struct {
	assignments, lastOutput string
	// moved are the project's files that have changed since, and dropped those of them that the session had changed too.
	moved, dropped []string
	changes        []patch.Change
	// reset are the settings that the copy has as the trusted commit does, whoever has changed them.
	reset []string
}

// recall brings m up to the project as it is now, and returns the session's changes to lay over that.
func (r *round) recall(m *memory, setAside func(string, *patch.File) error) (over map[string]*patch.File, err error) {
	now, err := r.project.Marks()
	if err != nil {
		return nil, err
	}
	if m.Seen != nil {
		r.past.moved = workspace.Differing(m.Seen, now)
	}
	over = map[string]*patch.File{}
	for _, name := range slices.Sorted(maps.Keys(m.Changes)) {
		switch file := m.Changes[name].File; now[name] {
		case m.Seen[name]:
			over[name] = file
			continue
		case markOf(file): // the user has applied it
		default:
			if r.past.dropped = append(r.past.dropped, name); file != nil {
				if err := setAside(name, file); err != nil {
					return nil, err
				}
			}
		}
		delete(m.Changes, name)
	}
	if len(r.past.dropped) > 0 {
		r.note("both the project and the session have changed %s: the project's version stands, and the session's is in %s", listOf(r.past.dropped), r.files.path("superseded"))
	}
	r.past.changes, _ = r.changesOf(m.Changes)
	if r.earlier == nil {
		m.Seen = now
		return over, nil
	}
	if m.Seen == nil && r.earlier.last.Verdict != "" && !r.earlier.InPlace {
		r.note("the session's earlier changes are no longer stored, as after gc, so it starts from the project as it is")
	}
	if m.Seen = now; r.key.InPlace {
		m.Changes = nil // the brief shows them, and only the agent writes to the user's folder
	}
	last := r.earlier.last
	files := artifacts(last.Artifacts)
	if r.past.assignments, r.past.lastOutput = files.read(assignmentFile), files.read(outputFile); r.past.lastOutput == "" {
		_, r.past.lastOutput = agentcli.Recall(r.earlier.Family, cmp.Or(r.earlier.ProviderID, last.ProviderID), r.env(r.earlier.Family))
	}
	if r.past.assignments == "" && r.in.Assignment == "" {
		return nil, refuse(Failed, "ASSIGNMENT_LOST", "the assignment of the session %s is not stored (transfer it again, with one)", r.earlier.ID)
	}
	return over, nil
}

func (r *round) setAside(name string, file *patch.File) error {
	return r.files.write(path.Join("superseded", name), []byte(r.Redactor.Keys(string(file.Data))))
}

func (r *round) assignmentsSoFar() string {
	all, latest := r.past.assignments, r.Redactor.Credentials(r.in.Assignment)
	switch {
	case all == "":
		return latest
	case strings.HasSuffix(all, latest):
		return all
	}
	return clip(all, maxHistoryBytes) + "\n\nAnd later:\n\n" + latest
}

// changesOf sets versions against the project. It leaves out the paths that may not be read there.
func (r *round) changesOf(versions map[string]version) (changes []patch.Change, unreadable []string) {
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if old, err := patch.ReadIfPresent(r.project.Snapshot, name); err != nil {
			unreadable = append(unreadable, name)
		} else {
			changes = append(changes, patch.Change{Path: name, Old: old, New: versions[name].File})
		}
	}
	return changes, unreadable
}
