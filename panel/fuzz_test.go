package panel

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzResponse(f *testing.F) {
	providers, statuses := []string{"anthropic", "openai", "gemini"}, []int{200, 307, 400, 401, 429, 500}
	for _, body := range []string{
		`{"content":[{"type":"thinking"},{"type":"text","text":"hello"}],"stop_reason":"end_turn","usage":{"input_tokens":9,"output_tokens":2,"cache_read_input_tokens":1}}`,
		`{"choices":[{"message":{"content":"<think>so</think>\nhello"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":12}}`,
		`{"candidates":[{"content":{"parts":[{"text":"so","thought":true},{"text":"hello"}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":-2}}`,
		`{"content":"hel","stop_reason":"max_tokens","choices":[{"message":{"content":"hel"},"finish_reason":"length"}]}`,
		`{"error":{"message":"max_tokens is too large: 32000. This model supports at most 16384 completion tokens.","code":400}}`,
		`[{"error":{"message":"bad key ` + fakeKey("openai") + `","details":[{"reason":"API_KEY_INVALID"}]}}]`,
		`<html>Bad gateway`,
	} {
		for provider := range providers {
			f.Add(body, uint8(provider), uint8(0))
		}
		f.Add(body, uint8(1), uint8(2))
	}
	f.Fuzz(func(t *testing.T, body string, provider, status uint8) {
		if body == "" {
			return // the script would make one up
		}
		name := providers[int(provider)%len(providers)]
		reply := step{Status: statuses[int(status)%len(statuses)], Body: body}
		r := playInMemory(t, Options{MaxAttempts: 1}, reply, reply, reply, reply, reply, reply)
		a, spent := r.ask(name), r.budget.Report()
		answered := strings.TrimSpace(a.Response) != ""
		switch {
		case answered == (a.Error != "") || answered == (a.ErrorKind != ""):
			t.Fatalf("it is not one of an answer and an error: %s", show(a))
		case answered && (reply.Status != 200 || !json.Valid([]byte(body))):
			t.Fatalf("a failed or broken response is an answer: %s", show(a))
		case strings.Contains(show(a), fakeKey(name)):
			t.Fatalf("the key is in %s", show(a))
		case spent.TokensUsed < 0 || answered && spent.TokensUsed == 0 || a.CostUSD != nil && *a.CostUSD < 0:
			t.Fatalf("%s cost %s", show(a), show(spent))
		}
	})
}
