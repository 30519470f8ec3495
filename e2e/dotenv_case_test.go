package e2e

import (
	"testing"

	"crosscheck/internal/rig"
)

func TestAKeyNamedInLowerCaseIsPointedOut(t *testing.T) {
	t.Parallel()
	u := panelUser(t)
	u.set("endpoints", obj{"openai": obj{"base_url": "http://127.0.0.1:1/v1", "key_env": "OPENAI_API_KEY"}})
	rig.Write(t, u.home, map[string]string{".env": "openai_api_key=" + fakeKey + "\n"})
	for _, got := range []exit{u.run("call", "list_providers", "{}"), u.run("call", "confer", `{"question": "Why?"}`)} {
		wantIn(t, got.stdout+got.stderr, "no provider reads openai_api_key, which is in .env: rename it to OPENAI_API_KEY")
		wantNotIn(t, got.stdout+got.stderr, fakeKey)
	}
}
