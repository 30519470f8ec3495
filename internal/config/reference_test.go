package config

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/reference"
)

// A key goes to the first section that lists it, or a key above it.
var referenceSections = [][]string{
	{"models", "providers", "moderator", "provider_allowlist", "endpoints", "temperature", "retries", "rate_limits", "cache"},
	{"budgets", "token_cap", "max_time_seconds", "spending", "prices"},
	{"panels", "max_rounds", "profile", "profiles", "self_skip", "delegation"},
	{"agents", "agent"},
	{"evidence", "fetch"},
	{"files", "roots", "admit_files", "bench"},
	{"kubernetes", "sandbox.kubernetes"},
	{"sandbox", "sandbox"},
	{"set-up", "setup"},
	{"tamper checks", "callers", "hidden_tests"},
	{"analysis", "analysis"},
	{"state", "version", "session_db", "events_log", "log_transcripts", "transcript_dir", "redaction", "receipts"},
	{"updates", "update", "update_cache_path"},
}

func TestReferenceHasEveryKey(t *testing.T) {
	byDefault := asJSON(t, string(encodeDefaults(t)))
	left := reference.FieldsOf[Config](t, nil)
	reference.WantDescribed(t, left)
	for _, section := range referenceSections {
		rows := [][]string{{"Key", "Type", "Default", "Meaning"}}
		left = slices.DeleteFunc(left, func(field reference.Field) bool {
			here := slices.ContainsFunc(section[1:], func(key string) bool {
				return strings.HasPrefix(strings.ReplaceAll(field.Path, "[]", "")+".", key+".")
			})
			if here {
				rows = append(rows, []string{"`" + field.Path + "`", field.Type, defaultAt(byDefault, field.Path), field.Meaning})
			}
			return here
		})
		reference.WantSection(t, "../../docs/config.md", section[0], reference.Table(rows))
	}
	for _, field := range left {
		t.Errorf("%s is in no section of docs/config.md: add it to referenceSections", field.Path)
	}
}

func encodeDefaults(t *testing.T) []byte {
	data, err := json.Marshal(defaults())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// defaultAt is empty where the key's description has to say what happens without it.
func defaultAt(value any, path string) string {
	for key := range strings.SplitSeq(strings.Replace(path, "rate_limits.NAME", "rate_limits."+defaultRateLimit, 1), ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	if _, isObject := value.(map[string]any); isObject || value == nil || value == "" {
		return ""
	}
	text, _ := json.Marshal(value)
	return "`" + strings.Trim(string(text), `"`) + "`"
}
