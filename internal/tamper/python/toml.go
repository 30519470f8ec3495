package python

import (
	"reflect"

	"github.com/pelletier/go-toml/v2"

	"crosscheck/internal/loose"
)

type table = map[string]any

// runnerTables are the parts of pyproject.toml that configure a run, or load a plugin into it.
var runnerTables = [][]string{
	{"tool", "pytest"}, {"tool", "pytest_env"}, {"tool", "coverage"},
	{"project", "entry-points", pluginGroup}, {"tool", "poetry", "plugins", pluginGroup}, {"tool", "flit", "entrypoints", pluginGroup},
}

func put(doc table, keys []string, value any) {
	if len(keys) > 1 {
		inner, isTable := doc[keys[0]].(table)
		if !isTable {
			inner = table{}
		}
		doc[keys[0]] = inner
		put(inner, keys[1:], value)
	} else if doc[keys[0]] = value; value == nil {
		delete(doc, keys[0])
	}
}

// restoreTOML returns now itself if its runner's tables mean what old's do.
func restoreTOML(old, now string) string {
	trusted, changed := table{}, table{}
	if toml.Unmarshal([]byte(old), &trusted) != nil {
		trusted = table{} // it configured nothing
	}
	if toml.Unmarshal([]byte(now), &changed) != nil {
		return old // Python may yet read what cannot be read here
	}
	differs := false
	for _, keys := range runnerTables {
		if value := loose.At(trusted, keys...); !reflect.DeepEqual(value, loose.At(changed, keys...)) {
			put(changed, keys, value)
			differs = true
		}
	}
	if !differs {
		return now
	}
	text, err := toml.Marshal(changed)
	if err != nil {
		return old
	}
	return string(text)
}
