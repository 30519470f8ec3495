package strictjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// FuzzDecode wants no more accepted than encoding/json accepts, with the same values.
func FuzzDecode(f *testing.F) {
	for _, text := range []string{
		`{"name": "é\ud83d\ude00\n", "small": 255, "big": -9223372036854775808, "cmd": ["a"], "strict": true, "address": "::1"}`,
		`{"limits": {"pool": 1e2, "cpus": 0.5}, "pointer": null, "list": [{"pool": 1}], "by_name": {"y": {}}, "any": [{"a": null}], "raw": {"b": 1}}`,
		`{"name": "a", "name": "b"}`, `{"Name": 1}`, `{"cmd": ["a",]} // note`, "{\r\n“name”: 'a'}", `{"_note": [[]], "big": 1e999}`, `{} {}`,
	} {
		f.Add([]byte(text), uint(len(text)/2))
	}
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		shared := defaults()
		over := shared
		_ = DecodeCommented(data, &over)
		if !reflect.DeepEqual(shared, defaults()) {
			t.Fatalf("the shared defaults became %+v", shared)
		}
		var got, standard sample
		if err := Decode(data, &got); err != nil {
			if len(err.Error()) > 8*maxShown*maxDepth {
				t.Fatalf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		if !json.Valid(data) {
			t.Fatal("it is not JSON")
		}
		whole := bytes.TrimSpace(data)
		if short := whole[:cut%uint(len(whole))]; Decode(short, new(sample)) == nil {
			t.Fatalf("%q is accepted", short)
		}
		// Null means the default here, and 3.0 is an integer.
		if json.Unmarshal(data, &standard) == nil && !bytes.Contains(data, []byte("null")) {
			ours, _ := json.Marshal(got)
			if theirs, _ := json.Marshal(standard); !bytes.Equal(ours, theirs) {
				t.Fatalf("got %s, and encoding/json got %s", ours, theirs)
			}
		}
	})
}
