package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/patch"
)

// maxReadBytes bounds the one file that [Snapshot.Read] brings into memory.
const maxReadBytes = 32 << 20

// A Snapshot is a copy of a folder that later edits do not reach. Its fields
// are read-only, and it is safe for concurrent use.
type Snapshot struct {
	Dir    string // real and absolute
	Prefix string // Dir relative to its repository's root: "" or ending in "/"
	Hash   string // SHA-256, in hex, over the paths, modes and contents of Files
	Commit string // the trusted commit; "" outside git or before the first commit
	// Withheld is what the deny-list left out, sorted. A denied folder is
	// listed once, in place of its files.
	Withheld []string
	Files    []File // sorted by path

	// Lacking, in a snapshot from [Snapshot.Trusted], is why some of its paths
	// are not among Files, and cannot be read.
	Lacking error

	lacks []string
	sums  []digest // of Files
	spool *os.File // nil if the content is another snapshot's
	// release, if set, stands in for closing spool, which a [Cache] shares.
	release func() error
	deny    denyList
	base    baseline

	stored *Stored // set by [Restore]
}

// A File is a regular file or a symlink in a snapshot.
type File struct {
	Path string      // slash-separated and relative to the snapshot's folder
	Mode fs.FileMode // 0o644, 0o755, or fs.ModeSymlink (Content is the target)
	// Content has one offset for all its users: call ReadAt, or [File.Open].
	Content *io.SectionReader
	ModTime time.Time // zero for a symlink, and for a commit's files
}

// Open returns a new reader of the file's content.
func (f File) Open() *io.SectionReader {
	return io.NewSectionReader(f.Content, 0, f.Content.Size())
}

var _ patch.Tree = (*Snapshot)(nil)

// Read returns one file, and fs.ErrNotExist if name is absent or a folder.
// For a withheld or deny-listed name, present or not, it wraps [ErrInput].
func (s *Snapshot) Read(name string) (patch.File, error) {
	if _, withheld := slices.BinarySearch(s.Withheld, name); withheld || s.deny.match(name, false) != "" {
		return patch.File{}, errDenied(name)
	}
	if slices.Contains(s.lacks, name) {
		return patch.File{}, s.Lacking
	}
	i, ok := s.find(name)
	if !ok {
		return patch.File{}, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	f := s.Files[i]
	if f.Content.Size() > maxReadBytes {
		return patch.File{}, errTooLarge(name)
	}
	data := make([]byte, f.Content.Size())
	if _, err := io.ReadFull(f.Open(), data); err != nil {
		return patch.File{}, fmt.Errorf("read %q from the snapshot of %s: %w", name, s.Dir, cause(err))
	}
	return patch.File{Data: data, Mode: f.Mode}, nil
}

func (s *Snapshot) find(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Files, name, func(f File, name string) int { return strings.Compare(f.Path, name) })
}

func errTooLarge(name string) error {
	return badInput("%q is over %d MiB, too large to patch or quote (leave it out)", name, maxReadBytes>>20)
}

// Paths lists every file and symlink, sorted.
func (s *Snapshot) Paths() []string {
	paths := make([]string, len(s.Files))
	for i, f := range s.Files {
		paths[i] = f.Path
	}
	if len(s.lacks) > 0 {
		paths = append(paths, s.lacks...)
		slices.Sort(paths)
	}
	return paths
}

// Close frees the snapshot's disk space. No content can be read afterwards.
func (s *Snapshot) Close() error {
	switch {
	case s.spool == nil:
		return nil
	case s.release != nil:
		return s.release()
	}
	return s.spool.Close()
}

// Sum returns the SHA-256 of s.Files[i], in hex.
func (s *Snapshot) Sum(i int) (string, error) {
	if len(s.sums) == len(s.Files) {
		return hex.EncodeToString(s.sums[i][:]), nil
	}
	sum := sha256.New()
	_, err := io.Copy(sum, s.Files[i].Open())
	return hex.EncodeToString(sum.Sum(nil)), err
}

// Lacks lists the paths that [Snapshot.Lacking] is about.
func (s *Snapshot) Lacks() []string { return slices.Sorted(slices.Values(s.lacks)) }

// folders is the set of those that hold any of the snapshot's files, withheld ones included.
func (s *Snapshot) folders() map[string]bool {
	folders := map[string]bool{".": true}
	for _, name := range slices.Concat(s.Paths(), s.Withheld) {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}
