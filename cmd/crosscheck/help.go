package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// helpGroups order the commands in `crosscheck --help`. Cobra lists any other one last.
var helpGroups = []struct{ title, commands string }{
	{"Judge code:", "verify init approve hook receipt analysis"},
	{"Ask models:", "solve review agent bench report claims fetch"},
	{"Serve and call tools:", "serve call job"},
	{"Look after the installation:", "setup doctor config providers list_providers images gc replay update"},
}

// arrangeHelp is called once root has all its commands.
func arrangeHelp(root *cobra.Command) {
	for _, group := range helpGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range root.Commands() {
			if slices.Contains(strings.Fields(group.commands), command.Name()) {
				command.GroupID = group.title
			}
		}
	}
	// Cobra's own help command succeeds for a name that does not exist.
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, names []string) error {
		_, _, err := root.Find(names)
		return err
	}
}
