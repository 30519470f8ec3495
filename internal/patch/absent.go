package patch

import (
	"errors"
	"io/fs"
)

// ReadIfPresent returns nil for a file that the tree lacks, as a [Change] has it.
func ReadIfPresent(tree Tree, name string) (*File, error) {
	file, err := tree.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &file, nil
}

// Bytes is empty for an absent file.
func (f *File) Bytes() []byte {
	if f == nil {
		return nil
	}
	return f.Data
}
