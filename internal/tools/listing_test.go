package tools

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/reference"
)

// abridge gives a schema only the hints for descriptions, and crosses off those that it used.
func abridge(schema *jsonschema.Schema, prefix string, hints map[string]string) {
	for name, argument := range schema.Properties {
		argument.Description = hints[prefix+name]
		delete(hints, prefix+name)
		abridge(argument, prefix+name+".", hints)
	}
	for _, inner := range append(slices.Clone(schema.AnyOf), schema.Items) {
		if inner != nil {
			abridge(inner, prefix, hints)
		}
	}
}

func TestBriefSchemasMatchTheirSnapshots(t *testing.T) {
	for _, tool := range All() {
		input, _ := tool.schemas()
		hints := maps.Clone(briefs[tool.Name].hints)
		if abridge(input, "", hints); len(hints) > 0 || briefs[tool.Name].when == "" {
			t.Errorf("%s has no brief, or has hints for no argument: %v", tool.Name, hints)
		}
		snapshot, err := json.MarshalIndent(input, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		reference.WantFile(t, "schemas/"+tool.Name+".brief.json", string(snapshot)+"\n")
	}
}

func TestToolsetsHoldEveryToolAndNoOtherName(t *testing.T) {
	grouped := []string{"job"}
	for _, names := range toolsets {
		grouped = append(grouped, names...)
	}
	var all []string
	for _, tool := range All() {
		all = append(all, tool.Name)
	}
	if slices.Sort(grouped); !slices.Equal(slices.Compact(grouped), all) {
		t.Errorf("the toolsets hold %v, and the tools are %v", slices.Compact(grouped), all)
	}
}

func TestEveryChoiceOfToolsetsFitsTheBudget(t *testing.T) {
	names := slices.Sorted(maps.Keys(toolsets))
	for choice := 1; choice < 1<<len(names); choice++ {
		var chosen []string
		for i, name := range names {
			if choice>>i&1 == 1 {
				chosen = append(chosen, name)
			}
		}
		listing, err := Choose(chosen)
		if size := len(jsondoc.Encode(listing.Tools())); err != nil || size > MaxListBytes-listWrapperBytes {
			t.Fatalf("%v: %d bytes (%v): shorten the briefs", chosen, size, err)
		}
	}
}
