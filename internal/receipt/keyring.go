package receipt

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	signingKeyName = "signing.pem"
	sealingKeyName = "inputs.key"
)

// A Keyring holds the key that signs receipts, and the one that seals their
// inputs. Each of its own is made when it is first needed, and read at each use.
type Keyring struct {
	dir     string
	given   *PrivateKey
	secrets []string
}

// A GivenKey signs in place of the home's own. Text wins over File.
type GivenKey struct {
	Text, File string
	// From names the variable or setting, for errors.
	From string
}

// OpenKeyring creates nothing. It fails if there is a signing key that cannot be used.
func OpenKeyring(dir string, given GivenKey) (*Keyring, error) {
	k, text, err := &Keyring{dir: dir}, given.Text, error(nil)
	switch {
	case text != "":
	case given.File != "":
		text, err = readKeyFile(given.File)
	default:
		if _, err := k.own(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text, _ = readKeyFile(filepath.Join(dir, signingKeyName))
		k.secrets = secretLines(text)
		return k, nil
	}
	if err == nil {
		k.given, err = parsePrivateKey(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the key for receipts in %s: %w", given.From, err)
	}
	k.secrets = secretLines(text)
	return k, nil
}

// Secrets returns the parts of the signing key to keep out of all output.
func (k *Keyring) Secrets() []string { return k.secrets }

func (k *Keyring) own() (key *PrivateKey, err error) {
	name := filepath.Join(k.dir, signingKeyName)
	text, err := readKeyFile(name)
	if err == nil {
		key, err = parsePrivateKey(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the key for receipts in %s: %w; restore it, or delete it to have a new one made", name, err)
	}
	return key, nil
}

// Signer returns the key that signs.
func (k *Keyring) Signer() (*PrivateKey, error) {
	if k.given != nil {
		return k.given, nil
	}
	if err := k.ensure(signingKeyName, generateKey); err != nil {
		return nil, err
	}
	return k.own()
}

// Trusted returns the keys that this home signs with, or would without a given one.
func (k *Keyring) Trusted() (keys []PublicKey) {
	if k.given != nil {
		keys = append(keys, k.given.public)
	}
	if own, err := k.own(); err == nil {
		keys = append(keys, own.public)
	}
	return keys
}

func (k *Keyring) sealingKey(create bool) (string, error) {
	if create {
		if err := k.ensure(sealingKeyName, func() []byte { return []byte(rand.Text() + "\n") }); err != nil {
			return "", err
		}
	}
	name := filepath.Join(k.dir, sealingKeyName)
	text, err := readKeyFile(name)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return "", fmt.Errorf("the key for stored inputs in %s: %w", name, cmp.Or(err, errors.New("it is empty: delete it")))
	}
	return text, nil
}

// ensure links a whole file into place, so that processes that race agree on one key.
func (k *Keyring) ensure(name string, generate func() []byte) error {
	name = filepath.Join(k.dir, name)
	if _, err := os.Lstat(name); err == nil {
		return nil
	}
	if err := os.MkdirAll(k.dir, 0o700); err != nil {
		return fmt.Errorf("make a key: %w", err)
	}
	// A home may be a git checkout.
	_ = os.WriteFile(filepath.Join(k.dir, ".gitignore"), []byte("*\n"), 0o600)
	temp, err := os.CreateTemp(k.dir, ".new-")
	if err != nil {
		return fmt.Errorf("make a key: %w", err)
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(generate())
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Link(temp.Name(), name)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("make a key: %w", err)
	}
	return nil
}

// readKeyFile keeps the name out of its errors, since a key may have been pasted in its place.
func readKeyFile(name string) (string, error) {
	data, err := readAtMost(name, MaxKeyBytes)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	return string(data), err
}

// readAtMost returns one byte more than most if the file is longer.
func readAtMost(name string, most int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, most+1))
}
