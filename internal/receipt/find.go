package receipt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Found receipt is one that a person named, by id or as a file. It has not been checked.
type Found struct {
	Envelope []byte
	// Bundle is nil unless the file was one.
	Bundle *Bundle
	store  *Store
	file   *os.File
}

// Load takes an id or its start, [Latest], a receipt's or bundle's file, or - for
// stdin. An id wins, so that no file in a checkout can pose as a stored receipt.
func (s *Store) Load(ctx context.Context, name string) (_ *Found, err error) {
	f := &Found{store: s}
	if IsName(name) {
		id, err := s.Find(name)
		if err == nil {
			f.Envelope, err = s.File(id)
		}
		return f, err
	}
	if f.file, err = openSeekable(ctx, name); err != nil {
		return nil, err
	}
	info, err := f.file.Stat()
	switch {
	case err != nil:
	case !isBundle(f.file):
		f.Envelope, err = io.ReadAll(io.NewSectionReader(f.file, 0, MaxBytes+1))
	default:
		if f.Bundle, err = openBundle(f.file, info.Size()); err == nil {
			f.Envelope = f.Bundle.Envelope
		}
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// openSeekable copies a pipe to a file that has no name.
func openSeekable(ctx context.Context, name string) (*os.File, error) {
	from := os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("%w as %.200q: %w (give an id, %s, or a receipt's or bundle's file)", ErrNotFound, name, pathErr.Err, Latest)
		}
		info, err := file.Stat()
		if err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		if err != nil || info.IsDir() {
			return nil, fmt.Errorf("%w as %.200q: it is no file", ErrNotFound, name)
		}
		from = file
	}
	temp, err := os.CreateTemp("", "crosscheck-receipt-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(temp.Name())
	copied := make(chan error, 1)
	go func() {
		n, err := io.Copy(temp, io.LimitReader(from, MaxBytes+1))
		if err == nil && n > MaxBytes && isBundle(temp) {
			_, err = io.Copy(temp, io.LimitReader(from, MaxBundleBytes+1-n))
		}
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done(): // a terminal or a pipe may never end
		err = errors.New("interrupted while reading the receipt")
	}
	if err != nil {
		temp.Close()
		return nil, err
	}
	return temp, nil
}

// Source returns where the receipt's inputs are, and nil if it came alone or has none.
func (f *Found) Source(r *Receipt) (Source, error) {
	switch p := r.Predicate; {
	case f.Bundle != nil:
		return f.Bundle, nil
	case !f.store.Has(r.ID) || p.Inputs+p.Output.Stored+p.Patch.Stored+p.Proposal.Stored == "":
		return nil, nil
	}
	blobs, err := f.store.Blobs(false)
	if err != nil {
		return nil, Reject("its stored inputs cannot be read: %w", err)
	}
	return blobs, nil
}

// Close frees the file.
func (f *Found) Close() {
	if f.file != nil {
		_ = f.file.Close() // it was only read
	}
}
