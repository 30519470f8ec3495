package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"crosscheck/internal/lazy"
)

const utf8Mark = "\ufeff"

var lineEnd = lazy.Regexp(`\r\n|\r|\n`)

// A textFile is a file being edited, with what it takes to save it as it was saved.
type textFile struct {
	path    string // past any link, which therefore stays one
	text    string // with its own line ends, and no byte order mark
	changed bool

	mark     string
	encoding encoding.Encoding
	mode     fs.FileMode
	owner    *syscall.Stat_t
	staged   string
}

func openTextFile(path string, maxBytes int64) (*textFile, error) {
	f := &textFile{path: path, encoding: encoding.Nop, mode: 0o600}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; edit whatever supplies it", path)
	}
	if _, err := readText(path, maxBytes); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if f.path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(f.path)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	data, err = f.encoding.NewDecoder().Bytes(data)
	if rest, marked := bytes.CutPrefix(data, []byte(utf8Mark)); marked {
		f.mark, data = utf8Mark, rest
	}
	f.text, f.mode = string(data), info.Mode().Perm()
	f.owner, _ = info.Sys().(*syscall.Stat_t)
	return f, err
}

func (f *textFile) newline() string { return cmp.Or(lineEnd.FindString(f.text), "\n") }

func (f *textFile) replace(text string) { f.text, f.changed = text, f.changed || text != f.text }

// stage returns the name of a file that holds the text, beside the real one.
func (f *textFile) stage() (string, error) {
	if f.discard(); !f.changed {
		return f.path, nil
	}
	// A rename would get past a file that was made read-only on purpose.
	if err := unix.Access(f.path, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", unwritable(f.path, err)
	}
	data, err := f.encoding.NewEncoder().String(f.mark + f.text)
	if err != nil {
		return "", unwritable(f.path, err)
	}
	file, err := os.CreateTemp(filepath.Dir(f.path), filepath.Base(f.path)+".*.new")
	if err != nil {
		return "", unwritable(f.path, err)
	}
	if f.staged = file.Name(); f.owner != nil {
		_ = file.Chown(int(f.owner.Uid), int(f.owner.Gid)) // it matters under sudo, where it works
	}
	_, err = file.WriteString(data)
	if err = cmp.Or(err, file.Chmod(f.mode), file.Sync(), file.Close()); err != nil {
		return "", unwritable(f.path, err)
	}
	return f.staged, nil
}

func (f *textFile) commit() error {
	if f.staged == "" {
		return nil
	}
	if err := os.Rename(f.staged, f.path); err != nil {
		return unwritable(f.path, err)
	}
	f.staged = ""
	return nil
}

func (f *textFile) discard() {
	if f.staged != "" {
		_ = os.Remove(f.staged)
		f.staged = ""
	}
}

func unwritable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its path is a temporary file's
	}
	return fmt.Errorf("write %s: %w; check that you may write to it and to its folder, and that the disk has room", path, err)
}
