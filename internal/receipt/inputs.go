package receipt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"crosscheck/internal/jsondoc"
)

const (
	inputsVersion = 1
	maxListings   = 16
)

// The listings of [Inputs].
const (
	// Snapshot is the tree before the patch, and Patched what the patch does to it.
	Snapshot = "snapshot"
	Patched  = "patched"
	// Trusted is the trusted commit, and Lacking its paths whose content the repository lacked.
	Trusted = "trusted"
	Lacking = "lacking"
	// Changed holds the paths at which Snapshot differs from the trusted commit.
	Changed = "changed"
	// Included holds the ignored files that project.json asked for.
	Included = "included"
	// ProjectFile is project.json, if the operator had it read from the disk.
	ProjectFile = "project_file"
)

// Inputs is what a rerun starts from.
type Inputs struct {
	Version int `json:"version"`
	// Arguments keep the addresses and numbers that the statement's copy loses.
	Arguments json.RawMessage `json:"arguments"`
	Repairs   []string        `json:"repairs,omitempty"`
	// Listings holds the hashes of each listing's pages.
	Listings map[string][]string `json:"listings,omitempty"`
}

// PutInputs returns the hash for [Predicate.Inputs].
func (b *Blobs) PutInputs(in Inputs) (string, error) {
	in.Version = inputsVersion
	return b.Put(jsondoc.Encode(in))
}

// ReadInputs needs a predicate that has some.
func ReadInputs(from Source, p Predicate) (in Inputs, err error) {
	data, err := from.Read(p.Inputs)
	if err != nil {
		return in, err
	}
	switch err := json.Unmarshal(data, &in); {
	case in.Version > inputsVersion:
		return in, Reject("its inputs have format %d, and this crosscheck knows up to %d: upgrade crosscheck", in.Version, inputsVersion)
	case err != nil || in.Version < 1 || len(in.Listings) > maxListings || !isObject(in.Arguments):
		return in, Reject("the index of its inputs is malformed")
	}
	return in, nil
}

// contents names all that a receipt points to, by hash.
func contents(from Source, p Predicate) (map[string]string, error) {
	names := map[string]string{}
	for name, hash := range map[string]string{"the patch": p.Patch.Stored, "the proposal": p.Proposal.Stored, "the output": p.Output.Stored, "the arguments": p.Inputs} {
		if hash != "" {
			names[hash] = name
		}
	}
	if p.Inputs == "" {
		return names, nil
	}
	in, err := ReadInputs(from, p)
	if err != nil {
		return nil, err
	}
	for _, pages := range in.Listings {
		files, err := ReadListing(from, pages)
		if err != nil {
			return nil, err
		}
		for _, page := range pages {
			names[page] = "a list of files"
		}
		for _, f := range files {
			if f.Stored != "" {
				names[f.Stored] = fmt.Sprintf("%q", f.Path)
			}
		}
	}
	return names, nil
}

// readAll checks all that a receipt points to, and shows each to visit in the
// order of their hashes.
func readAll(from Source, p Predicate, visit func(hash, name string, data []byte) error) error {
	names, err := contents(from, p)
	if err != nil {
		return err
	}
	for _, hash := range slices.Sorted(maps.Keys(names)) {
		data, err := from.Read(hash)
		if err != nil {
			return fmt.Errorf("%s: %w", names[hash], err)
		}
		if err := visit(hash, names[hash], data); err != nil {
			return err
		}
	}
	return nil
}

// ReadTree returns the files that were tested, without their content.
func ReadTree(from Source, p Predicate) (Listing, error) {
	in, err := ReadInputs(from, p)
	if err != nil {
		return nil, err
	}
	before, err := ReadListing(from, in.Listings[Snapshot])
	if err != nil {
		return nil, err
	}
	changes, err := ReadListing(from, in.Listings[Patched])
	return before.With(changes), err
}
