package golden

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/strictjson"
)

const (
	// formatVersion is also that of a file with none, as crosscheck-agent's are.
	formatVersion = 1
	maxFileBytes  = 16 << 20
	maxNameBytes  = 200
)

var toolCalls = []string{"confer", "review", "solve"}

// A document is a golden's file.
type document struct {
	Version     int             `json:"version" jsonschema:"The file's format, which is 1. It may be left out."`
	Name        string          `json:"name" jsonschema:"Required, and unique in its folder: one line of up to 200 bytes. A bench's filter matches a part of it, in any letter case."`
	Description string          `json:"description,omitempty" jsonschema:"A note, as is any key that starts with _."`
	ToolCall    string          `json:"tool_call" jsonschema:"Required: confer, review or solve."`
	Args        json.RawMessage `json:"args" jsonschema:"Required: that [tool's arguments](tools.md). Its providers and session_id are ignored."`
	Verifiers   []ruleSpec      `json:"verifiers,omitempty" jsonschema:"For confer and review: [rules](goldens.md#rule-goldens), all of which must hold."`
	// HiddenFiles stays raw, since a key such as __init__.py is no comment.
	HiddenFiles    json.RawMessage `json:"hidden_files,omitempty" jsonschema:"For solve: hidden tests, as a map from path to text. One that starts with #! is executable."`
	NeedsLocalhost *bool           `json:"needs_localhost,omitempty" jsonschema:"For a shell verifier. With false the container starts sooner, and the name localhost does not resolve in it."`
	Reference      *string         `json:"reference,omitempty" jsonschema:"A reply that passes, for bench check. No model sees it."`
}

// parseDocument returns what it could read along with an error, so that a broken file still has a name.
func parseDocument(data []byte) (document, error) {
	doc := document{Version: formatVersion}
	data, _, err := transform.Bytes(utf.BOMOverride(transform.Nop), data)
	if err != nil {
		return doc, errors.New("the text does not match its byte order mark: save it as UTF-8")
	}
	var stated struct{ Version int }
	if json.Unmarshal(data, &stated) == nil && stated.Version > formatVersion {
		return doc, fmt.Errorf("it has version %d, and this crosscheck reads up to %d: update crosscheck", stated.Version, formatVersion)
	}
	err = strictjson.DecodeCommented(data, &doc)
	switch doc.ToolCall = strings.ToLower(doc.ToolCall); {
	case err != nil:
		return doc, err
	case doc.Version != formatVersion:
		return doc, fmt.Errorf("version is %d: give %d, or leave it out", doc.Version, formatVersion)
	case strings.TrimSpace(doc.Name) == "":
		return doc, errors.New("name is required: a golden has name, tool_call and args, and other JSON files belong in another folder")
	case strings.ContainsFunc(doc.Name, unicode.IsControl):
		return doc, errors.New("name must be one line, with no tab or other control character: remove it")
	case len(doc.Name) > maxNameBytes:
		return doc, fmt.Errorf("name must be one line of at most %d bytes: shorten it", maxNameBytes)
	case !slices.Contains(toolCalls, doc.ToolCall):
		return doc, unknownWord("tool_call", doc.ToolCall, toolCalls)
	case !bytes.HasPrefix(doc.Args, []byte("{")):
		return doc, fmt.Errorf("args is required: give the arguments of %s as an object", doc.ToolCall)
	case doc.Reference != nil && strings.TrimSpace(*doc.Reference) == "":
		return doc, errors.New("reference is empty: give an answer that passes, or leave it out")
	}
	doc.Args, err = withoutRunArguments(doc.Args)
	return doc, err
}

// withoutRunArguments drops comments and what the run decides, and sorts the rest.
func withoutRunArguments(args json.RawMessage) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if err := strictjson.DecodeCommented(args, &members); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	delete(members, "providers")
	delete(members, "session_id")
	return jsondoc.Encode(members), nil
}

func unknownWord(key, word string, known []string) error {
	next := "use " + strings.Join(known, ", ")
	if near := strictjson.Closest(word, known); near != "" {
		next = "did you mean " + near + "?"
	}
	if word == "" {
		return fmt.Errorf("%s is required: %s", key, next)
	}
	return fmt.Errorf("%s is %.60q, which is unknown: %s", key, word, next)
}
