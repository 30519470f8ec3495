package receipt

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t testing.TB) *Store {
	home := t.TempDir()
	return &Store{Dir: filepath.Join(home, "state"), Keys: must(OpenKeyring(filepath.Join(home, "keys"), GivenKey{}))}
}

func (s *Store) trust() Trust { return Trust{Keys: s.Keys.Trusted()} }

// issue stores a passing receipt for a tree.
func (s *Store) issue(t testing.TB, files map[string]string) *Receipt {
	t.Helper()
	p := Predicate{Verdict: "pass", Verifier: "tests", Arguments: json.RawMessage(`{"cmd":["a<b"]}`), Result: json.RawMessage(`{"reason":"???>>>~~~"}`)}
	return must(s.Issue(t.Context(), p, func(p *Predicate) {
		blobs := must(s.Blobs(true))
		var l Listing
		for name, text := range files {
			hash := must(blobs.Put([]byte(text)))
			l = append(l, File{Path: name, Mode: 0o644, Size: int64(len(text)), Content: Content{hash, hash}})
		}
		output := must(blobs.Put([]byte("ok\n")))
		p.Tree.Tested, p.Output = l.Sorted().Hash(), Content{output, output}
		p.Inputs = must(blobs.PutInputs(Inputs{Arguments: p.Arguments, Listings: map[string][]string{Snapshot: must(blobs.PutListing(l))}}))
	}))
}

func (s *Store) export(t testing.TB, r *Receipt) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := WriteBundle(&out, r, must(s.Blobs(false)), func(string, []byte) error { return nil }); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// checkFile does what `receipt check` does with a receipt's or bundle's bytes.
func checkFile(file []byte, trust Trust) error {
	if !isBundle(bytes.NewReader(file)) {
		_, err := Open(file, trust)
		return err
	}
	bundle, err := openBundle(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	r, err := Open(bundle.Envelope, trust)
	if err == nil {
		_, err = CheckInputs(bundle, r.Predicate)
	}
	return err
}

func wantRejected(t testing.TB, err error, what string, args ...any) {
	t.Helper()
	if !errors.Is(err, ErrRejected) {
		t.Fatalf(what+": got %v, want a rejection", append(args, err)...)
	}
}
