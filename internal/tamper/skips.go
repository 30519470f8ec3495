package tamper

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

var (
	mutes = lazy.Regexp(`(?i)\b(skip(f|now|if|unless|test)?|xfail|runIf|expectedFailure)\b|\.todo\b|\btodo:`)
	// prose is a comment or a quoted text, and body a test's own code on the line that mutes it.
	prose = lazy.Regexp(`(?m)"[^"\n]*"|'[^'\n]*'|(?:^|\s)(?:#|//).*`)
	body  = lazy.Regexp(`(=>|\bfunction *\().*`)

	// declares finds what a block defines. A method stands for its type.
	declares = lazy.Regexp(`^(?:export |default |async )*(?:(?:def|class|function|func|type) (\w+)|func \(\w* ?\*?(\w+)|` +
		`(?:(?:var|let|const) +)?(?:\w+\.)*(\w+)(?::[^=\n]+| [\w.*\[\]]+)? *=[^=]|var (\w+))`)
	// A group is a block whose indented lines set a module's variables.
	group, member = lazy.Regexp(`^(var \(|const \(|try:|except\b|if |else:)`), lazy.Regexp(`(?m)^\s+(\w+) *=[^=]`)
	setsEnv       = lazy.Regexp(`(?:Setenv\(|environ\.setdefault\()["'](\w+)|environ\[["'](\w+)["']\] *=[^=]|process\.env\.(\w+) *=[^=]`)
	looksUp       = lazy.Regexp(`(?i)(?:(?:has|get)attr\([\w.]+, *|(?:getenv|lookupenv|environ\.get)\(|environ\[)["'](\w+)`)
	imports       = lazy.Regexp(`^const \w+ = require\(`)
)

// Steered returns those of the skipped tests whose condition, as the trusted
// commit wrote it, names something that the change's source defines anew. It
// goes by names, and serves where no run shows what the commit itself skips.
func (r *Review) Steered(skipped []runner.Test) (steered []runner.Test) {
	if len(skipped) == 0 {
		return nil
	}
	inSource, byFile := r.redefined(), map[string]map[string]bool{}
	for _, test := range skipped {
		test.File = r.FileOf(test, r.scene.Trusted)
		text, _ := r.scene.Trusted.Read(test.File) // no test is found in a new file
		span, found := r.locate(text, test)
		if !found {
			continue
		}
		if byFile[test.File] == nil {
			byFile[test.File] = maps.Clone(inSource)
			spread(byFile[test.File], blocksOf(text))
		}
		own := string(text[span.Start:span.End])
		words := conditionsIn(own)
		if !mutes.MatchString(own) { // its class, its module or a helper decides
			words = conditionsIn(string(text))
		}
		if slices.ContainsFunc(words, func(word string) bool { return byFile[test.File][word] }) {
			steered = append(steered, test)
		}
	}
	return steered
}

// redefined returns the names that changed source adds, alters or removes, and those in it that depend on them.
func (r *Review) redefined() map[string]bool {
	names := map[string]bool{}
	var all []string
	for _, name := range r.scene.Paths {
		if role := r.Role(name); project.SourceLanguage(name) == "" || role != Source && role != Shared {
			continue
		}
		old, _ := r.scene.Trusted.Read(name) // an absent file defines nothing
		now, _ := r.scene.Changed.Read(name)
		sides := map[string]int{}
		for side, text := range [][]byte{old, now} {
			for _, block := range blocksOf(text) {
				sides[block] |= 1 << side
			}
		}
		for block, in := range sides {
			if all = append(all, block); in != 0b11 {
				addNames(names, block)
			}
		}
	}
	spread(names, all)
	return names
}

// spread adds the names of each block that uses one of names, up to a few steps away.
func spread(names map[string]bool, blocks []string) {
	const steps = 3
	for range steps {
		known := maps.Clone(names)
		for _, block := range blocks {
			if slices.ContainsFunc(namesIn(block), func(word string) bool { return known[word] }) {
				addNames(names, block)
			}
		}
	}
}

func addNames(names map[string]bool, block string) {
	found := setsEnv.FindAllStringSubmatch(block, -1)
	if group.MatchString(block) {
		found = append(found, member.FindAllStringSubmatch(block, -1)...)
	} else if !imports.MatchString(block) {
		found = append(found, declares.FindAllStringSubmatch(block, 1)...)
	}
	for _, match := range found {
		names[strings.Join(match[1:], "")] = true
	}
}

// blocksOf cuts code at each line that starts a statement in the first column.
func blocksOf(text []byte) (blocks []string) {
	var block strings.Builder
	for line := range strings.Lines(string(text)) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !strings.ContainsRune(" \t)]}", rune(line[0])) {
			blocks = append(blocks, block.String())
			block.Reset()
		}
		block.WriteString(strings.TrimRight(line, "\r\n") + "\n")
	}
	return append(blocks, block.String())
}

// conditionsIn returns the names in each statement that mutes a test, and in the "if" just above it.
func conditionsIn(code string) (words []string) {
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		if !mutes.MatchString(line) {
			continue
		}
		from, to := i, i+1
		if i > 0 && slices.Contains(namesIn(lines[i-1]), "if") {
			from--
		}
		// An open bracket or a comma continues it.
		for open := strings.TrimSpace(line); to < len(lines) && (strings.HasSuffix(open, "(") || strings.HasSuffix(open, ",")); to++ {
			open = strings.TrimSpace(lines[to])
		}
		words = append(words, namesIn(body.ReplaceAllString(strings.Join(lines[from:to], "\n"), ""))...)
	}
	return words
}

// namesIn leaves out prose, but for the quoted name that hasattr or getenv takes.
func namesIn(code string) []string {
	names := strings.FieldsFunc(prose.ReplaceAllString(code, " "), func(c rune) bool { return !isWordPart(c) })
	for _, match := range looksUp.FindAllStringSubmatch(code, -1) {
		names = append(names, match[1])
	}
	return names
}
