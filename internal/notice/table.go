package notice

import (
	"github.com/pelletier/go-toml/v2"

	"crosscheck/internal/loose"
)

// A table is a JSON object or a TOML table. What has the wrong type reads as empty.
type table map[string]any

func asTable(value any) table { return loose.Table(value) }

func (t table) at(keys ...string) table { return loose.Table(map[string]any(t), keys...) }

func (t table) text(key string) string { return loose.Text(t[key]) }

func parseTOML(text string) (table, error) {
	var file map[string]any
	err := toml.Unmarshal([]byte(text), &file)
	return file, err
}
