package receipt

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"crosscheck/internal/jsondoc"
)

const (
	payloadType = "application/vnd.in-toto+json"
	// MaxBytes bounds a receipt's file.
	MaxBytes      = 32 << 20
	maxSignatures = 16
)

// A Receipt is a signed statement.
type Receipt struct {
	// ID is the SHA-256 of Envelope.
	ID string
	// Envelope is the receipt's file as it was issued, and Payload the statement in it.
	Envelope, Payload []byte
	Statement
	// Signer is the id of the trusted key that signed it, and is empty if none was sought.
	Signer string
}

type envelope struct {
	Payload     string      `json:"payload" jsonschema:"The statement, in base64."`
	PayloadType string      `json:"payloadType" jsonschema:"Always application/vnd.in-toto+json."`
	Signatures  []signature `json:"signatures" jsonschema:"One signature, over DSSE's encoding of the two."`
}

type signature struct {
	KeyID string `json:"keyid" jsonschema:"The key's OpenSSH fingerprint."`
	Sig   string `json:"sig" jsonschema:"The signature, in base64. An ECDSA one is ASN.1, over SHA-256."`
}

// signedBytes is DSSE's pre-authentication encoding.
func signedBytes(payloadType string, payload []byte) []byte {
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload)
}

// asIssued is the one way in which crosscheck writes an envelope.
func asIssued(payload []byte, keyID string, sig []byte) []byte {
	encode := base64.StdEncoding.EncodeToString
	return append(jsondoc.Encode(envelope{encode(payload), payloadType, []signature{{keyID, encode(sig)}}}), '\n')
}

func sign(p Predicate, key *PrivateKey) (*Receipt, error) {
	p.Arguments = jsondoc.Encode(p.Arguments) // as the payload will spell them
	r := &Receipt{Statement: statementOf(p), Signer: key.Public().ID()}
	r.Payload = jsondoc.Encode(r.Statement)
	sig, err := key.sign(signedBytes(payloadType, r.Payload))
	if err != nil {
		return nil, err
	}
	if r.Envelope = asIssued(r.Payload, r.Signer, sig); len(r.Envelope) > MaxBytes {
		return nil, fmt.Errorf("it would be over the limit of %d MiB", MaxBytes>>20)
	}
	r.ID = Hash(r.Envelope)
	return r, nil
}

// Trust says which receipts to accept.
type Trust struct {
	Keys []PublicKey
	// AnyEncoding takes all that DSSE allows, such as other spacing, URL-safe
	// base64 or more signatures, in place of the very bytes that were issued.
	AnyEncoding bool
}

// Open accepts a receipt that one of the trusted keys signed. Nothing in the
// receipt has a say in which keys are tried.
func Open(file []byte, trust Trust) (*Receipt, error) {
	e, payload, err := parseEnvelope(file)
	if err != nil {
		return nil, err
	}
	message := signedBytes(e.PayloadType, payload)
	var tried []string
	for _, key := range trust.Keys {
		for _, s := range e.Signatures {
			sig, err := decodeBase64(s.Sig)
			if err != nil || !key.verifies(message, sig) {
				continue
			}
			issued := asIssued(payload, key.ID(), sig)
			if !trust.AnyEncoding && !bytes.Equal(file, issued) {
				return nil, Reject("its signature holds, but the file around it is not as it was issued (if a tool reformatted it, pass --any-encoding)")
			}
			return newReceipt(issued, payload, key.ID())
		}
		tried = append(tried, key.ID())
	}
	return nil, Reject("no trusted key signed it: it was changed, or is another's (tried %s; give its signer's public key with --key)", strings.Join(tried, ", "))
}

// Peek reads a receipt that anyone may have written.
func Peek(file []byte) (*Receipt, error) {
	_, payload, err := parseEnvelope(file)
	if err != nil {
		return nil, err
	}
	return newReceipt(file, payload, "")
}

func newReceipt(file, payload []byte, signer string) (*Receipt, error) {
	statement, err := parseStatement(payload)
	if err != nil {
		return nil, err
	}
	return &Receipt{ID: Hash(file), Envelope: file, Payload: payload, Statement: statement, Signer: signer}, nil
}

func parseEnvelope(file []byte) (e envelope, payload []byte, err error) {
	switch {
	case len(file) > MaxBytes:
		return e, nil, Reject("it is over the limit of %d MiB for a receipt", MaxBytes>>20)
	case json.Unmarshal(file, &e) != nil || len(e.Signatures) == 0:
		return e, nil, Reject("it is neither a DSSE envelope nor a bundle, or is damaged")
	case len(e.Signatures) > maxSignatures:
		return e, nil, Reject("it has more than %d signatures", maxSignatures)
	case e.PayloadType != payloadType:
		return e, nil, Reject("its payload type is %.80q, and not %s", e.PayloadType, payloadType)
	}
	if payload, err = decodeBase64(e.Payload); err != nil {
		return e, nil, Reject("its payload is damaged: %w", err)
	}
	return e, payload, nil
}

// decodeBase64 takes both alphabets, padded or not.
func decodeBase64(text string) ([]byte, error) {
	if text = strings.TrimRight(text, "="); strings.ContainsAny(text, "-_") {
		return base64.RawURLEncoding.DecodeString(text)
	}
	return base64.RawStdEncoding.DecodeString(text)
}
