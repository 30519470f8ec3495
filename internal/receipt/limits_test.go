package receipt

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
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
