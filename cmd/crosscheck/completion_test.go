package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// completed is the words and the directive that a shell gets for the end of the line.
func completed(t *testing.T, line string) string {
	var out strings.Builder
	root := (&app{}).rootCommand()
	root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...))
	root.SetOut(&out)
	root.SetErr(&strings.Builder{})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestShellsAreOfferedWhatACommandOrFlagTakes(t *testing.T) {
	files, folders, nothing := fmt.Sprint(":", cobra.ShellCompDirectiveDefault), fmt.Sprint(":", cobra.ShellCompDirectiveFilterDirs), fmt.Sprint(":", cobra.ShellCompDirectiveNoFileComp)
	want := map[string]string{
		"call list_p": "list_providers " + nothing, "verify --image ": nothing,
		"verify --patch ": files, "verify --hidden-tests ": files, "solve --files ": files, "agent --config ": files,
		"verify --dir ": folders, "gc --root ": folders, "receipt check --tree ": folders,
	}
	for line, words := range choices() {
		want[line+" "] = strings.Join(words, " ") + " " + nothing
	}
	for line, want := range want {
		if got := completed(t, line); got != want {
			t.Errorf("%q gave %q, want %q", line, got, want)
		}
	}
}
