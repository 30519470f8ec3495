// Package tools is the registry that the CLI and the MCP server both read.
//
// [All] describes the tools, and a [Service] runs them. Every call is stored,
// logged and redacted here, so neither front end can forget to.
package tools

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
)

// A Tool is one typed function, with what a client needs to know about it.
type Tool struct {
	Name, Title, Description string
	// ReadOnly tools change nothing that the user owns, and spend nothing.
	ReadOnly bool
	// OpenWorld tools send the user's text to other machines.
	OpenWorld bool
	// Destructive tools can overwrite files that are not crosscheck's own state.
	Destructive bool

	schemas func() (input, output *jsonschema.Schema)
	decode  func(arguments []byte) (request, error)
}

// Deriving the schemas takes longer than all the rest of a server's start, so `make docs` stores them.
//
//go:embed schemas
var storedSchemas embed.FS

// storedSchema returns the part input, brief or output.
func (t Tool) storedSchema(part string) json.RawMessage {
	schema, err := storedSchemas.ReadFile("schemas/" + t.Name + "." + part + ".json")
	if err != nil {
		panic(err) // a test holds them to the registry
	}
	return schema
}

// A request is one tool's arguments, which know how to run.
type request interface {
	tool() string
	// run returns the result and the CLI's exit status. An error means that there is no result.
	run(ctx context.Context, c *call) (result any, exitCode int, err error)
}

// A checker is a request with rules that its schema's types do not express.
type checker interface{ Check() error }

var registry []Tool

// All lists the tools, by name.
func All() []Tool {
	return slices.SortedFunc(slices.Values(registry), func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
}

// define adds a tool to the registry.
func define[In request, Out any](t Tool) Tool {
	var zero In
	t.Name = zero.tool()
	t.schemas = func() (input, output *jsonschema.Schema) { return inputSchema[In](), outputSchema[Out]() }
	t.decode = func(arguments []byte) (request, error) {
		var in In
		err := strictjson.Decode(arguments, &in)
		return in, err
	}
	registry = append(registry, t)
	return t
}

// badArguments blames the call, and not the machinery. Nothing ran.
func badArguments(format string, args ...any) error {
	return verify.BadInput(fmt.Errorf(format, args...))
}

func decode(name string, arguments json.RawMessage) (request, error) {
	var names []string
	for _, tool := range All() {
		if names = append(names, tool.Name); tool.Name != name {
			continue
		}
		if len(arguments) > MaxArgumentBytes {
			return nil, badArguments("the arguments are over the limit of %d MB: send less", MaxArgumentBytes>>20)
		}
		if trimmed := strings.TrimSpace(string(arguments)); trimmed == "" || trimmed == "null" {
			arguments = []byte("{}")
		}
		in, err := tool.decode(arguments)
		if err != nil {
			return nil, badArguments("arguments of %s: %w", name, err)
		}
		return in, nil
	}
	return nil, badArguments("there is no tool %q: use one of %s", name, strings.Join(names, ", "))
}

// MaxArgumentBytes leaves room for the largest patch, escaped.
const MaxArgumentBytes = 64 << 20
