package notice

import (
	"cmp"
	"strings"
)

func parseCargoTOML(text, dir string) (declared []declaration, err error) {
	file, err := parseTOML(text)
	add := func(section table, override bool) {
		for key, value := range section {
			if entry := asTable(value); entry["workspace"] != true {
				key, _, _ = strings.Cut(key, ":") // [replace] adds a version
				crate := cmp.Or(entry.text("package"), key)
				declared = append(declared, declaration{dependency: dependency{crate, entry.source(dir)}, override: override})
			}
		}
	}
	holders := []table{file, file.at("workspace")}
	for _, target := range file.at("target") {
		holders = append(holders, asTable(target))
	}
	for _, holder := range holders {
		for _, section := range []string{"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies"} {
			add(holder.at(section), false)
		}
	}
	add(file.at("replace"), true)
	for _, patches := range file.at("patch") {
		add(asTable(patches), true)
	}
	return declared, err
}
