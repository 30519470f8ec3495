package receipt

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	bundleFolder  = "crosscheck-bundle-v1/"
	bundleReceipt = bundleFolder + "receipt.json"
	bundleBlobs   = bundleFolder + "sha256/"

	// MaxBundleBytes and maxBundleBlobs leave room for a tree and its trusted commit.
	MaxBundleBytes = 2*maxTreeBytes + 1<<30
	maxBundleBlobs = 3 * maxFiles
	tarBlock       = 512
)

// A Bundle is a receipt with all that it points to, as a tar file. There is one
// way to write it, so no byte of it is free to change.
type Bundle struct {
	// Envelope is the receipt's file, which has not been checked.
	Envelope []byte
	blobs    map[string]*io.SectionReader
}

// isBundle tells a bundle of any version from a receipt, by how it starts.
func isBundle(file io.ReaderAt) bool {
	const start = "crosscheck-bundle-"
	head, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(start)))) // the next read reports a fault
	return string(head) == start
}

func header(name string, size int64) []byte {
	var block bytes.Buffer
	// Names and sizes are ours, and fit.
	_ = tar.NewWriter(&block).WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR})
	return block.Bytes()
}

func padding(size int64) int64 { return -size & (tarBlock - 1) }

// WriteBundle stops at the first content that vet refuses.
func WriteBundle(w io.Writer, r *Receipt, from Source, vet func(name string, data []byte) error) error {
	write := func(parts ...[]byte) error {
		for _, part := range parts {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
	entry := func(name string, data []byte) error {
		return write(header(name, int64(len(data))), data, make([]byte, padding(int64(len(data)))))
	}
	if err := entry(bundleReceipt, r.Envelope); err != nil {
		return err
	}
	err := readAll(from, r.Predicate, func(hash, name string, data []byte) error {
		if err := vet(name, data); err != nil {
			return err
		}
		return entry(bundleBlobs+hash, data)
	})
	if err != nil {
		return err
	}
	return write(make([]byte, 2*tarBlock))
}

// openBundle checks every byte but those of the entries' content. Nothing is unpacked.
func openBundle(file io.ReaderAt, size int64) (*Bundle, error) {
	if size > MaxBundleBytes {
		return nil, Reject("it is over the limit of %d GiB for a bundle", MaxBundleBytes>>30)
	}
	holds := func(at int64, want []byte) bool {
		got := make([]byte, len(want))
		n, _ := file.ReadAt(got, at)
		return n == len(want) && bytes.Equal(got, want)
	}
	b := &Bundle{blobs: map[string]*io.SectionReader{}}
	at, last := int64(0), ""
	for at+2*tarBlock < size {
		h, err := tar.NewReader(io.NewSectionReader(file, at, tarBlock)).Next()
		if err != nil {
			return nil, errDamaged(at)
		}
		if at == 0 && !strings.HasPrefix(h.Name, bundleFolder) {
			return nil, Reject("it starts with %.80q, and this crosscheck reads %s (if a later release wrote it, upgrade)", h.Name, bundleFolder)
		}
		hash, isBlob := strings.CutPrefix(h.Name, bundleBlobs)
		inPlace := at == 0 && h.Name == bundleReceipt || at > 0 && isBlob && IsHash(hash) && hash > last
		end := at + tarBlock + h.Size
		if !inPlace || h.Size < 0 || h.Size > MaxBlobBytes || !holds(at, header(h.Name, h.Size)) || !holds(end, make([]byte, padding(h.Size))) {
			return nil, errDamaged(at)
		}
		switch content := io.NewSectionReader(file, at+tarBlock, h.Size); {
		case len(b.blobs) == maxBundleBlobs:
			return nil, Reject("it has more than %d entries", maxBundleBlobs)
		case isBlob:
			b.blobs[hash], last = content, hash
		default:
			if b.Envelope, err = io.ReadAll(content); err != nil {
				return nil, err
			}
		}
		at = end + padding(h.Size)
	}
	if at == 0 || at+2*tarBlock != size || !holds(at, make([]byte, 2*tarBlock)) {
		return nil, errDamaged(min(at, size))
	}
	return b, nil
}

func errDamaged(at int64) error {
	return Reject("the bundle was changed, repacked or cut short, near byte %d", at)
}

func (b *Bundle) Read(hash string) ([]byte, error) {
	content, held := b.blobs[hash]
	if !held {
		return nil, Reject("the bundle lacks %.80q", hash)
	}
	data := make([]byte, content.Size())
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, content.Size()), data); err != nil {
		return nil, fmt.Errorf("read the bundle: %w", err)
	}
	if Hash(data) != hash {
		return nil, Reject("the bundle's entry %s was changed", hash)
	}
	return data, nil
}

// CheckInputs reads all that the receipt points to, and returns how many pieces
// that is. A bundle may hold nothing else.
func CheckInputs(from Source, p Predicate) (count int, err error) {
	if err := readAll(from, p, func(string, string, []byte) error { count++; return nil }); err != nil {
		return 0, err
	}
	if bundle, ok := from.(*Bundle); ok && len(bundle.blobs) != count {
		return 0, Reject("the bundle holds entries that its receipt does not point to")
	}
	return count, nil
}
