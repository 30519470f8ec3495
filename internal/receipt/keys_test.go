package receipt

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
)

func pastings(key string) map[string]string {
	lines := strings.Split(strings.TrimSpace(key), "\n")
	return map[string]string{
		"as written":      key,
		"CRLF":            strings.ReplaceAll(key, "\n", "\r\n"),
		`literal \n`:      strings.ReplaceAll(key, "\n", `\n`),
		`literal \r\n`:    strings.ReplaceAll(key, "\n", `\r\n`),
		`escaped twice`:   strings.ReplaceAll(key, "\n", `\\n`),
		"spaces":          strings.Join(lines, " "),
		"one line":        strings.Join(lines, ""),
		"indented":        "  " + strings.Join(lines, "\n  "),
		"JSON string":     string(must(json.Marshal(key))),
		"with a comment":  "# for CI\n" + key + "made on Monday\n",
		"base64 of it":    base64.StdEncoding.EncodeToString([]byte(key)),
		"byte order mark": "\ufeff" + key,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(key)),
	}
}

func bodyOf(key string) string {
	block, _ := pem.Decode([]byte(key))
	return base64.StdEncoding.EncodeToString(block.Bytes)
}

func TestKeysAreReadHoweverTheyWerePasted(t *testing.T) {
	ed, ec := must(parsePrivateKey(string(generateKey()))), must(parsePrivateKey(p256Key()))
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	for format, tt := range map[string]struct {
		text string
		want *PrivateKey
	}{
		"PKCS8 Ed25519": {encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(ed.signer))), ed},
		"PKCS8 P-256":   {encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(ec.signer))), ec},
		"SEC1":          {encode("EC PARAMETERS", []byte{6, 8}) + encode("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ec.signer.(*ecdsa.PrivateKey)))), ec},
		"OpenSSH":       {string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(ed.signer, "ci")))), ed},
	} {
		private, public := pastings(tt.text), pastings(tt.want.public.PEM())
		if strings.HasPrefix(format, "PKCS8") {
			private["bare body"], public["bare body"] = bodyOf(tt.text), bodyOf(tt.want.public.PEM())
		}
		public["OpenSSH line"] = string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(tt.want.public.key))))
		for how, text := range private {
			if got, err := parsePrivateKey(text); err != nil || got.public.id != tt.want.public.id {
				t.Errorf("%s, %s: %v, %v", format, how, got, err)
			}
		}
		for how, text := range public {
			if got, err := ParsePublicKeys(text); err != nil || len(got) != 1 || got[0].id != tt.want.public.id {
				t.Errorf("public %s, %s: %v, %v", format, how, got, err)
			}
		}
	}
	if both, err := ParsePublicKeys(ed.public.PEM() + ec.public.PEM()); len(both) != 2 {
		t.Errorf("two keys in one file: %v, %v", both, err)
	}
}

func TestUnusableKeyIsRefusedForItsReason(t *testing.T) {
	key := string(generateKey())
	p384 := must(x509.MarshalPKCS8PrivateKey(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))))
	locked := must(ssh.MarshalPrivateKeyWithPassphrase(must(parsePrivateKey(key)).signer, "", []byte("phrase")))
	for text, want := range map[string]error{
		"":                                      errNoPrivateKey,
		"${SIGNING_KEY}":                        errNoPrivateKey,
		key[:60]:                                errNoPrivateKey,
		key[:40] + key[44:]:                     errNoPrivateKey,
		must(parsePrivateKey(key)).public.PEM(): errNoPrivateKey,
		strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"):                  errPassphrase,
		string(pem.EncodeToMemory(locked)):                                       errPassphrase,
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: p384})): errAlgorithm,
	} {
		if _, err := parsePrivateKey(text); !errors.Is(err, want) {
			t.Errorf("%.50q: %v, want %v", text, err, want)
		}
	}
}

func TestRacersAgreeOnOnePrivateKey(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "keys")
	ids := make([]string, 32)
	var racers sync.WaitGroup
	for i := range ids {
		racers.Go(func() {
			keys := must(OpenKeyring(dir, GivenKey{}))
			ids[i] = must(keys.Signer()).Public().ID() + must(keys.sealingKey(true))
		})
	}
	racers.Wait()
	for _, id := range ids {
		if id != ids[0] {
			t.Fatal("two racers have different keys")
		}
	}
	entries := must(os.ReadDir(dir))
	for _, entry := range entries {
		if mode := must(entry.Info()).Mode(); mode != 0o600 || len(entries) != 3 {
			t.Errorf("%s has mode %v, among %v", entry.Name(), mode, entries)
		}
	}
}

func TestDamagedHomeKeyIsNotReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, signingKeyName), generateKey()[:50], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := OpenKeyring(dir, GivenKey{}); !errors.Is(err, errNoPrivateKey) {
		t.Error(err)
	}
}
