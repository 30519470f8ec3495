package config

import (
	"fmt"
	"strings"
)

// forbiddable are the arguments with which a caller changes how a project is judged.
var forbiddable = strings.Fields("accept_test_changes base cmd hidden_tests ignore_existing_failures image tamper_checks")

// Callers holds what the operator imposes on tool calls.
type Callers struct {
	Forbid []string `json:"forbid" jsonschema:"Arguments that only the command line may give: any of accept_test_changes, base, cmd, hidden_tests, ignore_existing_failures, image and tamper_checks."`
}

// HiddenTests are files and folders that every change to a project has to pass.
type HiddenTests struct {
	Project string   `json:"project" jsonschema:"The project's folder."`
	Paths   []string `json:"paths" jsonschema:"The files and folders of its hidden tests."`
}

func (c *Config) checkCallers() error {
	for i := range c.Callers.Forbid {
		if err := choose(item("callers.forbid", i), &c.Callers.Forbid[i], forbiddable...); err != nil {
			return err
		}
	}
	for i, hidden := range c.HiddenTests {
		if len(hidden.Paths) == 0 {
			return fmt.Errorf("%s.paths: it is empty; name a file or folder of tests, or remove the entry", item("hidden_tests", i))
		}
	}
	return nil
}

func (c *Config) hiddenTestPaths() (settings []pathSetting) {
	for i := range c.HiddenTests {
		hidden, key := &c.HiddenTests[i], item("hidden_tests", i)
		settings = append(settings, pathSetting{key + ".project", &hidden.Project})
		for k := range hidden.Paths {
			settings = append(settings, pathSetting{item(key+".paths", k), &hidden.Paths[k]})
		}
	}
	return settings
}
