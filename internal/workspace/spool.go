package workspace

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A spool gathers file contents in one temporary file that has no name, so
// nothing can open it and nothing is left after a crash.
type spool struct {
	file *os.File
	out  *bufio.Writer
	// size counts the entries' bytes, and end is where the next one's go.
	size, end int64
	buf       []byte
	limits    limits
	admits    func(name string) bool
	commit    string // if set, entries get the ids that its repository would give them

	entries []entry
	// earlier is what a [Cache] holds, and cached what it is to hold. Both are nil without one.
	earlier, cached map[string]cachedFile
}

// A digest is the SHA-256 of a file's content.
type digest = [sha256.Size]byte

type entry struct {
	File       // Content is nil if it was withheld for what it holds
	size int64 // known even then
	sum  digest
	id   string // as a git blob
	// looksSecret is set even if the operator admitted it.
	looksSecret bool
}

func newSpool(lim limits, deny denyList) (*spool, error) {
	file, err := unnamedFile()
	if err != nil {
		return nil, err
	}
	return spoolOn(file, 0, lim, deny), nil
}

// gather gives the snapshot the files that add puts in a spool of its own. After an error it is closed.
func (s *Snapshot) gather(lim limits, add func(*spool) error) error {
	out, err := newSpool(lim, s.deny)
	if err != nil {
		return err
	}
	s.spool = out.file
	if err = add(out); err == nil {
		err = out.finish(s)
	}
	if err != nil {
		s.Close()
	}
	return err
}

func spoolOn(file *os.File, end int64, lim limits, deny denyList) *spool {
	return &spool{file: file, end: end, out: bufio.NewWriterSize(io.NewOffsetWriter(file, end), 64<<10), limits: lim, admits: deny.admits}
}

// buffer is made on first use, since a cached tree may need none.
func (s *spool) buffer() []byte {
	if s.buf == nil {
		s.buf = make([]byte, sniffBytes)
	}
	return s.buf
}

func unnamedFile() (*os.File, error) {
	file, err := os.CreateTemp("", "crosscheck-snapshot-")
	if err != nil {
		return nil, errSpool(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, errSpool(err)
	}
	return file, nil
}

// add takes exactly size bytes from r, as the file's content.
func (s *spool) add(ctx context.Context, file File, size int64, r io.Reader) error {
	// Files may have grown since they were measured.
	if err := s.limits.check(0, s.size+min(size, s.limits.bytes+1)); err != nil {
		return err
	}
	sum := sha256.New()
	var id hash.Hash
	if s.commit != "" {
		id = blobHash(s.commit, size)
	}
	looksSecret, secret := false, false
	for done := int64(0); done < size; {
		if err := ctx.Err(); err != nil {
			return err
		}
		chunk := s.buffer()[:min(size-done, sniffBytes)]
		if _, err := io.ReadFull(r, chunk); err != nil {
			return fmt.Errorf("read %q: %w", file.Path, cause(err))
		}
		if done == 0 && file.Mode.IsRegular() {
			looksSecret = secretContent(file.Path, chunk)
			secret = looksSecret && !s.admits(file.Path)
		}
		done += int64(len(chunk))
		sum.Write(chunk)
		if id != nil {
			id.Write(chunk)
		}
		if secret {
			continue
		}
		if _, err := s.out.Write(chunk); err != nil {
			return errSpool(err)
		}
	}
	e := entry{File: file, size: size, sum: digest(sum.Sum(nil)), looksSecret: looksSecret}
	if id != nil {
		e.id = hex.EncodeToString(id.Sum(nil))
	}
	if !secret {
		e.Content = io.NewSectionReader(s.file, s.end, size)
		s.size, s.end = s.size+size, s.end+size
	}
	s.entries = append(s.entries, e)
	return nil
}

// finish makes the contents readable and fills in snap's files and hash.
func (s *spool) finish(snap *Snapshot) error {
	if err := s.out.Flush(); err != nil {
		return errSpool(err)
	}
	slices.SortFunc(s.entries, func(a, b entry) int { return strings.Compare(a.Path, b.Path) })
	sum := sha256.New()
	snap.Files, snap.sums = make([]File, 0, len(s.entries)), make([]digest, 0, len(s.entries))
	var line []byte
	for _, e := range s.entries {
		if e.Content == nil {
			snap.Withheld = append(snap.Withheld, e.Path)
			continue
		}
		snap.Files, snap.sums = append(snap.Files, e.File), append(snap.sums, e.sum)
		mode := 0o100000 | uint64(e.Mode)
		if e.Mode == fs.ModeSymlink {
			mode = 0o120000
		}
		line = hex.AppendEncode(append(strconv.AppendUint(line[:0], mode, 8), ' '), e.sum[:])
		line = append(append(append(line, ' '), e.Path...), 0)
		sum.Write(line)
	}
	slices.Sort(snap.Withheld)
	snap.Withheld = slices.Compact(snap.Withheld)
	snap.Hash = hex.EncodeToString(sum.Sum(nil))
	return nil
}

func errSpool(err error) error {
	return fmt.Errorf("write to %s: %w (free some space there, or set TMPDIR)", os.TempDir(), cause(err))
}
