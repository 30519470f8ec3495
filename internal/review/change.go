package review

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/excerpt"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
)

const (
	maxChangedFiles = 5_000
	// maxChangeBytes bounds both versions of the changed files, which stay in memory.
	maxChangeBytes = 128 << 20
	// maxRenamePairs bounds the comparisons that look for renamed files with edits.
	maxRenamePairs = 2_500
)

// A change is what is under review. Its paths start at the folder under test.
type change struct {
	after patch.Tree
	edits []*edit
	// prefix is the folder's place in its repository.
	prefix string
	// hide takes the credentials out of a text, and keeps its lines.
	hide func(string) string
}

// An edit is the change to one file.
type edit struct {
	patch.Change
	// from is the file's old name, if it was renamed. Old is then that file.
	from string
	// unreadable says why neither version is known.
	unreadable error
}

func (e *edit) oldPath() string { return cmp.Or(e.from, e.Path) }

// stays goes by both names, or a rename would take source out of the review.
func (e *edit) stays(isOfKind func(name string) bool) bool {
	return isOfKind(e.oldPath()) && isOfKind(e.Path)
}

func readChange(after, trusted patch.Tree, paths []string) (*change, error) {
	if len(paths) > maxChangedFiles {
		return nil, invalid("the change has %d files, over the limit of %d: check base, or name a dir", len(paths), maxChangedFiles)
	}
	c := &change{after: after}
	size := 0
	for _, name := range paths {
		old, oldErr := patch.ReadIfPresent(trusted, name)
		now, nowErr := patch.ReadIfPresent(after, name)
		if err := cmp.Or(oldErr, nowErr); err != nil {
			c.edits = append(c.edits, &edit{Change: patch.Change{Path: name}, unreadable: err})
			continue
		}
		if size += len(old.Bytes()) + len(now.Bytes()); size > maxChangeBytes {
			return nil, invalid("the changed files hold over %d MiB: check base, or name a dir", maxChangeBytes>>20)
		}
		c.edits = append(c.edits, &edit{Change: patch.Change{Path: name, Old: old, New: now}})
	}
	c.pairRenames()
	return c, nil
}

// addedWithAKey lists the new files that are withheld for their content, or a key
// pasted into a script would hide it. A plain key file needs no review.
func addedWithAKey(withheld []string, trusted patch.Tree) []string {
	return slices.DeleteFunc(slices.Clone(withheld), func(name string) bool {
		_, err := trusted.Read(name) // a name that is denied is not absent
		return !errors.Is(err, fs.ErrNotExist) || path.Ext(name) == ".pem"
	})
}

// hash names the change, whatever commit or folder it is in.
func (c *change) hash() string {
	sum := sha256.New()
	for _, e := range c.edits {
		fmt.Fprintf(sum, "%q %x %x\n", e.Path, sha256.Sum256(e.Old.Bytes()), sha256.Sum256(e.New.Bytes()))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (c *change) paths() (names []string) {
	for _, e := range c.edits {
		names = append(names, e.Path)
	}
	return names
}

// pairRenames joins each deleted file to an added one that is the same, or else
// shares over half of its lines.
func (c *change) pairRenames() {
	var deleted, added []*edit
	for _, e := range c.edits {
		switch {
		case e.New == nil && len(e.Old.Bytes()) > 0:
			deleted = append(deleted, e)
		case e.Old == nil && len(e.New.Bytes()) > 0:
			added = append(added, e)
		}
	}
	renamed := map[*edit]bool{}
	pair := func(gone, fresh *edit) { fresh.from, fresh.Old, renamed[gone] = gone.Path, gone.Old, true }
	byContent := map[[sha256.Size]byte][]*edit{}
	for _, gone := range deleted {
		sum := sha256.Sum256(gone.Old.Data)
		byContent[sum] = append(byContent[sum], gone)
	}
	for _, fresh := range added {
		if sum := sha256.Sum256(fresh.New.Data); len(byContent[sum]) > 0 {
			pair(byContent[sum][0], fresh)
			byContent[sum] = byContent[sum][1:]
		}
	}
	deleted = slices.DeleteFunc(deleted, func(e *edit) bool { return renamed[e] || len(e.Old.Data) > maxShownBytes })
	added = slices.DeleteFunc(added, func(e *edit) bool { return e.from != "" || len(e.New.Data) > maxShownBytes })
	if pairs := len(deleted) * len(added); pairs > 0 && pairs <= maxRenamePairs {
		newLines := make([]map[string]bool, len(added))
		for i, fresh := range added {
			newLines[i] = lineSet(fresh.New.Data)
		}
		for _, gone := range deleted {
			var best *edit
			oldLines, most := lineSet(gone.Old.Data), 0.5
			for i, fresh := range added {
				if alike := overlap(oldLines, newLines[i]); fresh.from == "" && alike > most {
					best, most = fresh, alike
				}
			}
			if best != nil {
				pair(gone, best)
			}
		}
	}
	c.edits = slices.DeleteFunc(c.edits, func(e *edit) bool { return renamed[e] })
}

func lineSet(data []byte) map[string]bool {
	set := map[string]bool{}
	for line := range bytes.Lines(data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			set[string(line)] = true
		}
	}
	return set
}

// overlap is Dice's coefficient: 1 for equal sets, and 0 for disjoint or empty ones.
func overlap(a, b map[string]bool) float64 {
	shared := 0
	for member := range a {
		if b[member] {
			shared++
		}
	}
	return 2 * float64(shared) / float64(max(len(a)+len(b), 1))
}

// lines returns a file as reviewers see it.
func (c *change) lines(file *patch.File) []string {
	if len(file.Bytes()) == 0 {
		return nil
	}
	text := strings.ReplaceAll(c.hide(excerpt.Text(file.Data)), "\x00", `\0`)
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// isBinary goes by the name and the first line too, or one NUL in a comment would hide source or a script.
func isBinary(name string, file *patch.File) bool {
	return !isSource(name) && !bytes.HasPrefix(file.Bytes(), []byte("#!")) && excerpt.IsBinary(file.Bytes())
}

// isBinary is false for a file that was text before, for the same reason.
func (e *edit) isBinary() bool {
	wasText := len(e.Old.Bytes()) > 0 && !isBinary(e.oldPath(), e.Old)
	return !wasText && isBinary(e.Path, cmp.Or(e.New, e.Old))
}

func isSource(name string) bool { return project.SourceLanguage(name) != "" }

var lockFiles = strings.Fields("go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml")

func isLockFile(name string) bool {
	return slices.Contains(lockFiles, path.Base(name)) || path.Ext(name) == ".lock"
}
