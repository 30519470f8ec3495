package patch

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A binaryHunk is a file's new content, or a delta from the old, still compressed.
type binaryHunk struct {
	delta    bool
	size     int
	deflated []byte
}

var (
	errCorruptBinary = errors.New("the binary data is corrupt or cut off (make the patch again with `git diff --binary`)")
	errHugeBinary    = fmt.Errorf("the binary file is over the limit of %d MiB (leave it out of the patch)", maxBinaryBytes>>20)
)

// binaryPatch reads what follows "GIT binary patch".
func (p *parser) binaryPatch(r *region, start int, e *edit) (next int, err error) {
	e.binary, next, err = r.readBinaryHunk(start)
	if err == nil && hasAnyPrefix(r.at(next+1), "literal ", "delta ") {
		// The reverse hunk matters only as a sign that the text stops early.
		var reverse *binaryHunk
		if reverse, next, err = r.readBinaryHunk(next + 1); err == nil && next == len(r.lines) {
			_, err = reverse.inflate()
		}
	}
	if err != nil {
		return 0, r.errorf(start, "%s: %w", show(e.name()), err)
	}
	return next, nil
}

func (r *region) readBinaryHunk(i int) (*binaryHunk, int, error) {
	kind, digits, _ := strings.Cut(r.at(i), " ")
	size, err := strconv.Atoi(digits)
	if err != nil || size < 0 || kind != "literal" && kind != "delta" {
		return nil, 0, errCorruptBinary
	}
	b := &binaryHunk{delta: kind == "delta", size: size}
	for i++; r.at(i) != ""; i++ {
		var ok bool
		if b.deflated, ok = appendBase85Line(b.deflated, r.at(i)); !ok {
			return nil, 0, errCorruptBinary
		}
	}
	return b, i, nil
}

// inflate never reads more than the stated size, which is itself bounded.
func (b *binaryHunk) inflate() ([]byte, error) {
	if b.size > maxBinaryBytes {
		return nil, errHugeBinary
	}
	stream, err := zlib.NewReader(bytes.NewReader(b.deflated))
	if err != nil {
		return nil, errCorruptBinary
	}
	data, err := io.ReadAll(io.LimitReader(stream, int64(b.size)+1))
	if err != nil || len(data) != b.size {
		return nil, errCorruptBinary
	}
	return data, nil
}

// applyBinary returns e's new content. With no context to match, the hashes are the only check.
func applyBinary(e *edit, old []byte, work *budget) ([]byte, error) {
	const fullHash = 2 * sha1.Size
	if len(e.oldHash) < fullHash || len(e.newHash) < fullHash {
		return nil, errors.New("the binary patch lacks full hashes on its index line (make it with `git diff --binary`)")
	}
	if e.action != createFile && !hashMatches(e.oldHash, old) {
		if hashMatches(e.newHash, old) {
			return nil, errAlreadyApplied
		}
		return nil, errors.New("the binary patch was made from other content than the file has (make it again from this tree)")
	}
	data, err := e.binary.inflate()
	if err == nil && e.binary.delta {
		data, err = applyDelta(old, data)
	}
	if err != nil {
		return nil, err
	}
	work.spend(2 * (e.binary.size + len(data)))
	if e.action != deleteFile && !hashMatches(e.newHash, data) {
		return nil, errors.New("the binary data does not match the hash on its index line (make the patch again with `git diff --binary`)")
	}
	return data, nil
}

// applyDelta runs a git pack delta: two sizes, then instructions to copy or insert.
func applyDelta(base, delta []byte) ([]byte, error) {
	in := bytes.NewBuffer(delta)
	baseSize, baseErr := binary.ReadUvarint(in)
	size, err := binary.ReadUvarint(in)
	if baseErr != nil || err != nil || baseSize != uint64(len(base)) {
		return nil, errCorruptBinary
	}
	if size > maxBinaryBytes {
		return nil, errHugeBinary
	}
	var out []byte
	for in.Len() > 0 {
		piece, ok := nextDeltaPiece(in, base)
		if !ok || uint64(len(out))+uint64(len(piece)) > size {
			return nil, errCorruptBinary
		}
		out = append(out, piece...)
	}
	if uint64(len(out)) != size {
		return nil, errCorruptBinary
	}
	return out, nil
}

func nextDeltaPiece(in *bytes.Buffer, base []byte) ([]byte, bool) {
	op := in.Next(1)[0]
	if op&0x80 == 0 {
		piece := in.Next(int(op))
		return piece, op != 0 && len(piece) == int(op)
	}
	// The low seven bits say which bytes follow: four of offset, three of length.
	var fields [8]byte
	for i := range 7 {
		if op&(1<<i) != 0 {
			var err error
			if fields[i], err = in.ReadByte(); err != nil {
				return nil, false
			}
		}
	}
	offset, length := uint64(binary.LittleEndian.Uint32(fields[:4])), uint64(binary.LittleEndian.Uint32(fields[4:]))
	if length == 0 {
		length = 1 << 16
	}
	if offset+length > uint64(len(base)) {
		return nil, false
	}
	return base[offset : offset+length], true
}
