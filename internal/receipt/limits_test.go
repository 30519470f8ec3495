package receipt

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

func TestEnvelopesEndAtTheirLimits(t *testing.T) {
	signedBy := func(n int) []byte {
		return fmt.Appendf(nil, `{"payloadType": %q, "payload": "", "signatures": [%s{}]}`, payloadType, strings.Repeat("{}, ", n-1))
	}
	if _, _, err := parseEnvelope(signedBy(maxSignatures)); err != nil {
		t.Error(err)
	}
	one := signedBy(1)
	for words, file := range map[string][]byte{
		"more than 16 signatures":  signedBy(maxSignatures + 1),
		"over the limit of 32 MiB": append(one, bytes.Repeat([]byte(" "), MaxBytes+1-len(one))...),
	} {
		if _, err := Peek(file); !strings.Contains(fmt.Sprint(err), words) {
			t.Errorf("error = %v, want %q", err, words)
		}
	}
}

func TestAFileOfKeysEndsAtItsLimit(t *testing.T) {
	name, key := filepath.Join(t.TempDir(), "key.pem"), string(generateKey())
	for size, want := range map[int]string{MaxKeyBytes: "<nil>", MaxKeyBytes + 1: "over the limit of 64 KiB"} {
		text := key + strings.Repeat("\n", size-len(key))
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, signing := OpenKeyring(t.TempDir(), GivenKey{File: name})
		_, checking := ParsePublicKeys(text)
		if !strings.Contains(fmt.Sprint(signing), want) || !strings.Contains(fmt.Sprint(checking), want) {
			t.Errorf("%d bytes: the errors are %v and %v, want %q", size, signing, checking, want)
		}
	}
}

// emptyEntries is a bundle whose receipt and that many entries are empty, made up block by block.
type emptyEntries int64

func (n emptyEntries) size() int64 { return int64(1+n+2) * tarBlock }

func (n emptyEntries) ReadAt(p []byte, at int64) (int, error) {
	clear(p)
	if block := at / tarBlock; block == 0 {
		copy(p, header(bundleReceipt, 0))
	} else if block <= int64(n) {
		copy(p, header(fmt.Sprintf("%s%064x", bundleBlobs, block), 0))
	}
	return len(p), nil
}

func TestABundleEndsAtItsSize(t *testing.T) {
	// Zeros follow the receipt, so one that is small enough is read, and found damaged.
	for size, want := range map[int64]string{MaxBundleBytes: "near byte 512", MaxBundleBytes + 1: "over the limit of 9 GiB"} {
		if _, err := openBundle(emptyEntries(0), size); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: error = %v, want %q", size, err, want)
		}
	}
}

func TestABundleEndsAtItsEntries(t *testing.T) {
	rig.Slow(t)
	past := emptyEntries(maxBundleBlobs + 1)
	if _, err := openBundle(past, past.size()); !strings.Contains(fmt.Sprint(err), "more than 750000 entries") {
		t.Errorf("error = %v", err)
	}
}
