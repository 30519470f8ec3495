package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"

	"crosscheck/internal/manual"
)

func wholeTree() *cobra.Command {
	root := (&app{}).rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

func TestEveryCommandLineOfTheManualExists(t *testing.T) {
	root := wholeTree()
	for _, page := range manual.Pages(t, "../..") {
		lines := page.Calls("crosscheck")
		// A sentence may leave the program's name out, as in `receipt check --require`.
		for _, command := range root.Commands() {
			for _, rest := range page.Calls(command.Name()) {
				if slices.ContainsFunc(rest, func(word string) bool { return longFlag.MatchString(word) }) {
					lines = append(lines, append([]string{command.Name()}, rest...))
				}
			}
		}
		for _, words := range lines {
			if err := checkLine(root, words); err != nil {
				t.Errorf("%s: crosscheck %s: %v", page.Path, strings.Join(words, " "), err)
			}
		}
	}
}

func TestAWrongCommandLineWouldBeFound(t *testing.T) {
	root := wholeTree()
	for _, words := range [][]string{
		{"verfy"}, {"receipt", "chek"}, {"receipt", "check|reran"}, {"verify", "--pach", "x"}, {"verify", "-z"},
		{"call", "nobody", "{}"}, {"call", "verify", "{"}, {"call", "verify", `{"pach": "x"}`}, {"solve", "--verifier", `{"kind": "sh"}`},
	} {
		if checkLine(root, words) == nil {
			t.Errorf("%q was accepted", words)
		}
	}
}

var (
	commandNames = regexp.MustCompile(`^[a-z_|]+$`)
	longFlag     = regexp.MustCompile(`^\[?--([a-z][\w-]*)`)
	shortFlag    = regexp.MustCompile(`^-([a-z])$`)
)

// checkLine does not parse values, which may be placeholders. A word such as list|show stands for each.
func checkLine(command *cobra.Command, words []string) error {
	if len(words) > 0 && command.HasSubCommands() && commandNames.MatchString(words[0]) {
		for name := range strings.SplitSeq(words[0], "|") {
			found, _, _ := command.Find([]string{name})
			if found == command {
				return fmt.Errorf("%s has no command %s", command.CommandPath(), name)
			}
			if err := checkLine(found, words[1:]); err != nil {
				return err
			}
		}
		return nil
	}
	command.InitDefaultHelpFlag()
	for i, word := range words {
		long, short := longFlag.FindStringSubmatch(word), shortFlag.FindStringSubmatch(word)
		switch {
		case word == "--" || word == "[--":
			return nil
		case long != nil && command.Flag(long[1]) == nil, short != nil && command.Flags().ShorthandLookup(short[1]) == nil:
			return fmt.Errorf("%s has no flag %s", command.CommandPath(), word)
		case i == 0 || !strings.HasPrefix(word, "{"):
		case command.Name() == "call":
			return checkArguments(words[i-1], word)
		case words[i-1] == "--verifier":
			if err := checkArguments("solve", `{"problem": "", "verifier": `+word+`}`); err != nil {
				return err
			}
		case !json.Valid([]byte(word)):
			return fmt.Errorf("%s is no JSON", word)
		}
	}
	return nil
}

func checkArguments(tool, text string) error {
	stored, err := os.ReadFile("../../internal/tools/schemas/" + tool + ".input.json")
	if err != nil {
		return fmt.Errorf("there is no tool %s: %w", tool, err)
	}
	var schema jsonschema.Schema
	var arguments any
	if err := errors.Join(json.Unmarshal(stored, &schema), json.Unmarshal([]byte(text), &arguments)); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(arguments)
}
