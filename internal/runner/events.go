package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// eventFiles matches what our own reporters write: a file for each run of a
// runner, made as that run starts, with one event on each line.
const eventFiles = reportsDir + "/*.events"

const (
	noReport = "the runner wrote no report"
	cutOff   = "the report is cut off"
)

type event struct {
	// Kind is test, error, loaded, end, or forged or unplanted with a Message.
	Kind    string
	Name    string
	Status  Status
	Message string
	// File is the absolute path of what defines a test, or failed to load.
	File        string
	FailedParts int
	// Files are absolute paths, for loaded.
	Files []string
	// Stopped, for end, says why tests were left out, as after a first failure.
	Stopped string
}

func readEvents(files map[string][]byte) Report {
	var report Report
	if len(files) == 0 {
		report.Incomplete = noReport
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		ended := false
		for line := range bytes.Lines(files[name]) {
			var e event
			if json.Unmarshal(line, &e) != nil || !report.take(e) {
				report.Incomplete = cutOff
			}
			ended = ended || e.Kind == "end"
		}
		if !ended {
			report.Incomplete = cutOff
		}
	}
	report.numberRepeats()
	return report
}

func (r *Report) take(e event) (understood bool) {
	switch e.Kind {
	case "test":
		if !slices.Contains([]Status{Passed, Failed, Skipped}, e.Status) {
			return false
		}
		r.Tests = append(r.Tests, Test{Name: e.Name, Status: e.Status, Message: trimMessage(e.Message), File: inTree(e.File), FailedParts: e.FailedParts})
	case "error":
		r.Errors = append(r.Errors, Test{Name: e.Name, Status: Failed, Message: trimMessage(e.Message), File: inTree(e.File)})
	case "forged":
		r.Forged = cmp.Or(r.Forged, trimMessage(e.Message), "the reporter was tampered with")
	case "unplanted":
		r.Unplanted = cmp.Or(r.Unplanted, trimMessage(e.Message), "the runner takes none")
	case "loaded":
		if r.Loaded == nil {
			r.Loaded = []string{}
		}
		for _, file := range e.Files {
			if name := inTree(file); name != "" {
				r.Loaded = append(r.Loaded, name)
			}
		}
	case "end":
		r.Incomplete = cmp.Or(r.Incomplete, e.Stopped)
	default:
		return false
	}
	return true
}

// inTree returns a job's file by its path in the tree, or "" for one outside it.
func inTree(file string) string {
	if name, inside := strings.CutPrefix(file, workDir+"/"); inside {
		return name
	}
	return ""
}
