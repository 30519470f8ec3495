package replay

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/lazy"
)

const maxPipedBytes = 4 << 30

// rotated is what gc and logrotate add to a log's name.
var rotated = lazy.Regexp(`^(\.until-\d+|\.\d+|-\d[\d-]*)?(\.gz)?$`)

// A Log is a log's files as they were when it was opened, oldest first.
type Log struct{ files []*file }

type file struct {
	*os.File
	name  string
	size  int64
	first int64 // the time of its first event
}

// Open opens a log with its rotated files. The error wraps [fs.ErrNotExist] if
// there is none of them. A pipe is copied to a temporary file.
func Open(ctx context.Context, path string) (_ *Log, err error) {
	names := []string{path}
	entries, _ := os.ReadDir(filepath.Dir(path)) // without a listing, the log itself may still open
	for _, entry := range entries {
		if suffix, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)); ours && suffix != "" && rotated.MatchString(suffix) && !entry.IsDir() {
			names = slices.Insert(names, len(names)-1, path+suffix)
		}
	}
	l := &Log{}
	for _, name := range names {
		f, err := openFile(ctx, name)
		if errors.Is(err, fs.ErrNotExist) && (name != path || len(l.files) > 0) {
			continue // it has just been rotated
		}
		if err != nil {
			l.Close()
			return nil, err
		}
		l.files = append(l.files, f)
	}
	// Names cannot give the order: .2 is older than .1, and .until-2 is newer than .until-1.
	slices.SortStableFunc(l.files, func(a, b *file) int { return cmp.Compare(a.first, b.first) })
	return l, nil
}

// Close closes the files.
func (l *Log) Close() {
	for _, f := range l.files {
		f.Close()
	}
}

func openFile(ctx context.Context, name string) (*file, error) {
	source, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	f := &file{File: source, name: name}
	info, err := source.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.size = info.Size()
	} else if err == nil {
		defer source.Close()
		f.File, f.size, err = spool(source)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	_ = f.scan(ctx, Filter{}, &Summary{}, func(first Event) error { // the replay itself reports any fault
		f.first = first.TS
		return io.EOF
	})
	return f, nil
}

func spool(source *os.File) (*os.File, int64, error) {
	copied, err := os.CreateTemp("", "crosscheck-replay-")
	if err != nil {
		return nil, 0, err
	}
	_ = os.Remove(copied.Name()) // it lasts until it is closed
	size, err := copyPiped(copied, source, source.Name())
	return copied, size, err
}

func copyPiped(to io.Writer, from io.Reader, name string) (int64, error) {
	size, err := io.Copy(to, io.LimitReader(from, maxPipedBytes+1))
	if size > maxPipedBytes {
		err = fmt.Errorf("%s gave over %d GB: save the log to a file, and name that", name, maxPipedBytes>>30)
	}
	return size, err
}

// text reads the file from its start, unpacked and decoded.
func (f *file) text() (io.Reader, error) {
	var text io.Reader = io.NewSectionReader(f, 0, f.size)
	var err error
	magic := make([]byte, 2)
	if _, _ = f.ReadAt(magic, 0); string(magic) == "\x1f\x8b" {
		text, err = gzip.NewReader(text)
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), err
}
