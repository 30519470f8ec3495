package tools

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"crosscheck/internal/reference"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestSchemasMatchTheirSnapshots(t *testing.T) {
	for _, tool := range All() {
		input, output := tool.schemas()
		for part, schema := range map[string]*jsonschema.Schema{".input.json": input, ".output.json": output} {
			snapshot, err := json.MarshalIndent(schema, "", "\t")
			if err != nil {
				t.Fatal(err)
			}
			reference.WantFile(t, "schemas/"+tool.Name+part, string(snapshot)+"\n")
		}
	}
}

func TestEveryArgumentIsDescribed(t *testing.T) {
	for _, tool := range All() {
		input, _ := tool.schemas()
		walkSchema(input, func(s *jsonschema.Schema) {
			for name, argument := range s.Properties {
				if argument.Description == "" {
					t.Errorf("%s: %s has no description", tool.Name, name)
				}
			}
		})
	}
}

const referenceIntro = `# Tools

<!-- Written by "make docs" from the tools' types. -->

An MCP host and ` + "`crosscheck call TOOL JSON`" + ` take the same arguments and return the same results. An unknown or
mistyped argument is refused. [mcp.md](mcp.md) covers errors, progress and long results.
`

func TestReferenceMatchesTheTools(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceIntro)
	shared := outputSchema[envelope]()
	for _, tool := range All() {
		input, output := tool.schemas()
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", tool.Name, tool.Description)
		if len(input.Properties) > 0 {
			page.WriteString(reference.FieldTable("Argument", reference.Fields(input)))
		}
		output.PropertyOrder = slices.DeleteFunc(output.PropertyOrder, func(name string) bool {
			return shared.Properties[name] != nil && shared.Properties[name].Description == output.Properties[name].Description
		})
		page.WriteString(reference.FieldTable("Result field", reference.Fields(output)))
	}
	page.WriteString("\n## In every result\n")
	page.WriteString(reference.FieldTable("Result field", reference.Fields(shared)))
	reference.WantFile(t, "../../docs/tools.md", page.String())
}
