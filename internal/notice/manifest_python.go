package notice

import (
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/pyini"
)

var (
	requirement    = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*([^\s;]+)|[(<>=!~;,]|--|$)`)
	nameSeparators = lazy.Regexp(`[-_.]+`)
	eggName        = lazy.Regexp(`[#&]egg=([\w.-]+)`)
	lineComment    = lazy.Regexp(`(?m)(^|[ \t])#.*`)
	indexOption    = lazy.Regexp(`^(?:-[if]|--index-url|--extra-index-url|--find-links)[\s=]*(\S+)`)
	editable       = lazy.Regexp(`^(?:-e|--editable)[\s=]*`)
	// toxFactors is the condition in a line such as "py312,!lint: mypy".
	toxFactors = lazy.Regexp(`^[\w{}!,.-]+:\s+`)
	// requiresList starts a list in setup.py, or the variable that holds one.
	requiresList = lazy.Regexp(`(?i)\w*(require|depend|deps)\w*["']?\s*\+?[=:]\s*[\[{(]`)
)

func pythonName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}

func pythonSource(place, dir string) string {
	if strings.Contains(place, "://") && !strings.HasPrefix(place, "file:") {
		return remoteSource(place)
	}
	place, _, _ = strings.Cut(strings.TrimPrefix(place, "file:"), "[")
	return localSource(dir, place)
}

// appendRequirement reads one line as pip would. Anything else adds nothing.
func appendRequirement(declared []declaration, line, dir string) []declaration {
	line = editable.ReplaceAllString(strings.TrimSpace(line), "")
	if index := indexOption.FindStringSubmatch(line); index != nil {
		return append(declared, declare("", pythonSource(index[1], dir)))
	}
	if named := requirement.FindStringSubmatch(line); named != nil {
		d := declare(pythonName(named[1]), "")
		if named[2] != "" {
			d.source = pythonSource(named[2], dir)
		}
		return append(declared, d)
	}
	if url, _, _ := strings.Cut(line, " "); strings.Contains(url, "://") && url[0] != '-' {
		d := declare("", pythonSource(url, dir))
		if egg := eggName.FindStringSubmatch(url); egg != nil {
			d.name = pythonName(egg[1])
		}
		return append(declared, d)
	}
	return declared
}

func parseRequirementsFile(text, dir string) (declared []declaration, _ error) {
	text = strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(lineComment.ReplaceAllString(text, ""))
	for line := range strings.Lines(text) {
		declared = appendRequirement(declared, line, dir)
	}
	return declared, nil
}

// parsePythonINI reads setup.cfg and tox.ini.
func parsePythonINI(text, dir string) (declared []declaration, _ error) {
	for _, section := range pyini.Parse(lineComment.ReplaceAllString(text, "")) {
		for _, entry := range section.Entries {
			if section.Title != "options.extras_require" && !slices.Contains([]string{"install_requires", "setup_requires", "tests_require", "deps", "requires"}, entry.Key) {
				continue
			}
			for line := range strings.SplitSeq(entry.Value, "\n") {
				declared = appendRequirement(declared, toxFactors.ReplaceAllString(line, ""), dir)
			}
		}
	}
	return declared, nil
}

// parseSetupPy sees only lists that are written out.
func parseSetupPy(text, dir string) (declared []declaration, _ error) {
	for {
		start := requiresList.FindStringIndex(text)
		if start == nil {
			return declared, nil
		}
		lex := lexer{text: text, at: start[1], syntax: syntaxOf("setup.py")}
		for depth := 1; depth > 0 && lex.at < len(text); {
			switch t := lex.next(); {
			case t.kind == stringToken && !strings.HasPrefix(text[lex.at:], ":"): // which would be an extra's name
				declared = appendRequirement(declared, t.value, dir)
			case t.kind == otherToken && strings.ContainsAny(t.value, "[{("):
				depth++
			case t.kind == otherToken && strings.ContainsAny(t.value, "]})"):
				depth--
			}
		}
		text = text[lex.at:]
	}
}

func parsePyproject(text, dir string) (declared []declaration, err error) {
	file, err := parseTOML(text)
	poetry, uv := file.at("tool", "poetry"), file.at("tool", "uv")
	lists := []any{file.at("project")["dependencies"], file.at("build-system")["requires"], uv["dev-dependencies"], uv["override-dependencies"]}
	for _, groups := range []table{file.at("project", "optional-dependencies"), file.at("dependency-groups"), file.at("tool", "pdm", "dev-dependencies")} {
		for _, list := range groups {
			lists = append(lists, list)
		}
	}
	for _, env := range file.at("tool", "hatch", "envs") {
		lists = append(lists, asTable(env)["dependencies"], asTable(env)["extra-dependencies"])
	}
	for _, list := range lists {
		for _, item := range loose.Items(list) {
			line, _ := item.(string)
			declared = appendRequirement(declared, line, dir)
		}
	}

	tables := []table{poetry.at("dependencies"), poetry.at("dev-dependencies")}
	for _, group := range poetry.at("group") {
		tables = append(tables, asTable(group).at("dependencies"))
	}
	declared = appendPythonTables(declared, dir, append(tables, uv.at("sources"))...)
	declared = appendIndexes(declared, poetry["source"], uv["index"], uv["index-url"], uv["extra-index-url"], file.at("tool", "pdm")["source"])

	// A project's extras may ask for each other.
	self := pythonName(file.at("project").text("name"))
	return slices.DeleteFunc(declared, func(d declaration) bool { return d.source == "" && (d.name == self || d.name == "python") }), err
}

func parsePipfile(text, dir string) ([]declaration, error) {
	file, err := parseTOML(text)
	return appendIndexes(appendPythonTables(nil, dir, file.at("packages"), file.at("dev-packages")), file["source"]), err
}

func appendPythonTables(declared []declaration, dir string, tables ...table) []declaration {
	for _, packages := range tables {
		for name, value := range packages {
			for _, choice := range loose.Items(value) {
				declared = append(declared, declare(pythonName(name), asTable(choice).source(dir)))
			}
		}
	}
	return declared
}

func appendIndexes(declared []declaration, lists ...any) []declaration {
	for _, list := range lists {
		for _, index := range loose.Items(list) {
			url, _ := index.(string)
			if url += asTable(index).text("url"); url != "" {
				declared = append(declared, declare("", remoteSource(url)))
			}
		}
	}
	return declared
}
