package patch

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

func blobName(data []byte) string {
	return hashBlob(sha1.New(), data) //nolint:gosec // git names blobs with it
}

func hashBlob(h hash.Hash, data []byte) string {
	h.Write(fmt.Appendf(nil, "blob %d\x00", len(data)))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}

// hashMatches reports whether name, which may be abbreviated, is git's name for data.
func hashMatches(name string, data []byte) bool {
	const shortest = 4 // git's own minimum
	return len(name) >= shortest && (strings.HasPrefix(blobName(data), name) || strings.HasPrefix(hashBlob(sha256.New(), data), name))
}

// A hashCheck is what an index line says of a file's new content.
type hashCheck int

const (
	hashSilent   hashCheck = iota // there is none, or it is for other old content
	hashRight                     // it names the result
	hashWrong                     // it is real, and names something else
	hashDoubtful                  // it names something else, but may be made up
)

// checkHash compares result with e's index line. A new file has no old content
// to show that its hash is real, so the files before it have to.
func (d *draft) checkHash(e *edit, vouched bool, result []byte) hashCheck {
	right := hashMatches(e.newHash, result)
	d.realHashes = d.realHashes || vouched || right
	created := e.action == createFile && e.newHash != ""
	switch {
	case right:
		return hashRight
	case vouched && e.action != deleteFile, created && d.realHashes:
		return hashWrong
	case created:
		return hashDoubtful
	}
	return hashSilent
}
