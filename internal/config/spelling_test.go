package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestNamesInAnotherLetterCaseAreMisspellings(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		dotenvName: "openai_api_key=a\nClaude_Api_Key=b\ngroq_model=c\nlab_login=d\nxai_api_key=e\nXAI_API_KEY=f\neditor=g\n",
		configName: `{"endpoints": {"lab": {"api": "openai", "base_url": "http://127.0.0.1:1/v1", "model": "m", "key_env": "LAB_LOGIN"}}}`,
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(home, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	want := []Misspelling{{"Claude_Api_Key", "ANTHROPIC_API_KEY"}, {"groq_model", "GROQ_MODEL"}, {"lab_login", "LAB_LOGIN"}, {"openai_api_key", "OPENAI_API_KEY"}}
	if got := c.Misspellings(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
