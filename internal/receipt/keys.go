package receipt

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/lazy"
)

// MaxKeyBytes bounds a file of keys.
const MaxKeyBytes = 64 << 10

const makeOne = "`openssl genpkey -algorithm ed25519` makes one"

// No error here quotes its input.
var (
	errNoPrivateKey = errors.New("it holds no whole private key in PEM (" + makeOne + ")")
	errNoPublicKey  = errors.New("it holds no whole public key (`crosscheck receipt pubkey` prints the signer's)")
	errLongKeys     = fmt.Errorf("it is over the limit of %d KiB: keep only the keys in it", MaxKeyBytes>>10)
	errPassphrase   = errors.New("the key has a passphrase: give it without one")
	errAlgorithm    = errors.New("the key is neither Ed25519 nor ECDSA P-256 (" + makeOne + ")")
)

// A PrivateKey signs receipts. It prints as its id.
type PrivateKey struct {
	signer crypto.Signer
	public PublicKey
}

// A PublicKey checks them.
type PublicKey struct {
	key crypto.PublicKey
	id  string
}

func newPublicKey(key crypto.PublicKey) (PublicKey, error) {
	_, isEd25519 := key.(ed25519.PublicKey)
	if ec, isEC := key.(*ecdsa.PublicKey); !isEd25519 && (!isEC || ec.Curve != elliptic.P256()) {
		return PublicKey{}, errAlgorithm
	}
	wire, err := ssh.NewPublicKey(key)
	if err != nil {
		return PublicKey{}, err
	}
	return PublicKey{key, ssh.FingerprintSHA256(wire)}, nil
}

// ID is the key's OpenSSH fingerprint, which DSSE libraries use as a keyid.
func (k PublicKey) ID() string { return k.id }

// PEM is the key as OpenSSL writes it.
func (k PublicKey) PEM() string {
	der, _ := x509.MarshalPKIXPublicKey(k.key) // both algorithms have this form
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func (k PublicKey) verifies(message, sig []byte) bool {
	switch key := k.key.(type) {
	case ed25519.PublicKey:
		return ed25519.Verify(key, message, sig)
	case *ecdsa.PublicKey:
		digest := sha256.Sum256(message)
		return ecdsa.VerifyASN1(key, digest[:], sig)
	}
	return false
}

// Public returns the half that may be shown.
func (k *PrivateKey) Public() PublicKey { return k.public }

func (k *PrivateKey) String() string { return k.public.id }

func (k *PrivateKey) sign(message []byte) ([]byte, error) {
	if key, isEd25519 := k.signer.(ed25519.PrivateKey); isEd25519 {
		return ed25519.Sign(key, message), nil
	}
	return crypto.SignMessage(k.signer, rand.Reader, message, crypto.SHA256)
}

func generateKey() []byte {
	_, key, _ := ed25519.GenerateKey(nil) // crypto/rand does not fail
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// parsePrivateKey reads a PKCS #8, SEC 1 or OpenSSH key, however it was pasted.
func parsePrivateKey(text string) (*PrivateKey, error) {
	if len(text) > MaxKeyBytes {
		return nil, errLongKeys
	}
	if strings.Contains(text, "ENCRYPTED") {
		return nil, errPassphrase
	}
	for _, block := range pastedBlocks(text, "PRIVATE KEY") {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue // such as EC PARAMETERS
		}
		key, err := ssh.ParseRawPrivateKey(pem.EncodeToMemory(&block))
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			return nil, errPassphrase
		}
		if pointer, fromOpenSSH := key.(*ed25519.PrivateKey); fromOpenSSH {
			key = *pointer
		}
		if signer, signs := key.(crypto.Signer); err == nil && signs {
			public, err := newPublicKey(signer.Public())
			if err != nil {
				return nil, err
			}
			return &PrivateKey{signer, public}, nil
		}
	}
	return nil, errNoPrivateKey
}

// ParsePublicKeys reads one or more keys in PEM or as OpenSSH's lines, or the
// public half of a private key.
func ParsePublicKeys(text string) (keys []PublicKey, err error) {
	if len(text) > MaxKeyBytes {
		return nil, errLongKeys
	}
	if private, err := parsePrivateKey(text); err == nil {
		return []PublicKey{private.public}, nil
	}
	var found []crypto.PublicKey
	for _, block := range pastedBlocks(text, "PUBLIC KEY") {
		if key, err := x509.ParsePKIXPublicKey(block.Bytes); err == nil {
			found = append(found, key)
		}
	}
	for line := range strings.Lines(text) {
		wire, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(line)) // any other line is a comment
		if key, ok := wire.(ssh.CryptoPublicKey); ok {
			found = append(found, key.CryptoPublicKey())
		}
	}
	for _, key := range found {
		public, err := newPublicKey(key)
		if err != nil {
			return nil, err
		}
		keys = append(keys, public)
	}
	if keys == nil {
		return nil, errNoPublicKey
	}
	return keys, nil
}

var (
	pemBlock = lazy.Regexp(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END `)
	// pastedFiller is what variables, YAML and JSON put among a key's characters.
	pastedFiller = lazy.Regexp(`\\+[nr]|[\s"'\\]`)
)

// pastedBlocks finds PEM whose line breaks may have become CRLF, spaces or a
// literal \n. Bare base64 is a whole PEM file, or else the body of a bareType.
func pastedBlocks(text, bareType string) (blocks []pem.Block) {
	decode := func(body string) []byte {
		data, _ := decodeBase64(pastedFiller.ReplaceAllString(body, "")) // a part of a key does not parse
		return data
	}
	if decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	}
	if !pemBlock.MatchString(text) {
		bare := decode(text)
		if !pemBlock.Match(bare) {
			return []pem.Block{{Type: bareType, Bytes: bare}}
		}
		text = string(bare)
	}
	for _, match := range pemBlock.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, pem.Block{Type: match[1], Bytes: decode(match[2])})
	}
	return blocks
}

// secretLines are the lines of the key in text as PEM tools wrap them, so that
// a redactor knows them without their frame.
func secretLines(text string) (lines []string) {
	const shortest = 24 // a last line this short could be anything
	for _, block := range pastedBlocks(text, "PRIVATE KEY") {
		for _, width := range []int{64, 70} {
			for body := base64.StdEncoding.EncodeToString(block.Bytes); len(body) >= shortest; body = body[min(width, len(body)):] {
				lines = append(lines, body[:min(width, len(body))])
			}
		}
	}
	return lines
}
