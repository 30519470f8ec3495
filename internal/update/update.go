// Package update compares an install with the remote of its own git checkout,
// and brings it up to date.
//
// Start with [Find], then [Install.Check] or [Install.Apply]. A [Watcher] checks
// in the background. Whoever can push to the remote decides what is built:
// nothing here checks a signature.
package update

import (
	"errors"
	"fmt"
	"os/exec"
)

// The values of [Result.Status].
const (
	UpToDate   = "up_to_date"
	Available  = "update_available"
	LocalAhead = "local_ahead"
	Diverged   = "diverged"
	Updated    = "updated"
	PullFailed = "pull_failed"
	Failed     = "error"
)

// A Result is the outcome of a check or an update.
type Result struct {
	Status              string `json:"status" jsonschema:"up_to_date, update_available, local_ahead, diverged, updated, pull_failed or error."`
	Reason              string `json:"reason,omitempty"`
	Error               string `json:"error,omitempty" jsonschema:"Present if the check, or the update that was asked for, did not happen."`
	NextStep            string `json:"next_step,omitempty"`
	UpdateAvailable     bool   `json:"update_available"`
	Relationship        string `json:"relationship,omitempty" jsonschema:"To the remote, before any update: equal, behind, ahead or diverged."`
	Ahead               *int   `json:"ahead,omitempty"`
	Behind              *int   `json:"behind,omitempty"`
	CurrentSHA          string `json:"current_sha,omitempty"`
	LatestSHA           string `json:"latest_sha,omitempty"`
	NewSHA              string `json:"new_sha,omitempty"`
	RemoteURL           string `json:"remote_url,omitempty"`
	ExitCode            *int   `json:"exit_code,omitempty" jsonschema:"With stdout and stderr: of the git or go command that failed."`
	Stdout              string `json:"stdout,omitempty"`
	Stderr              string `json:"stderr,omitempty"`
	RestartRequired     bool   `json:"restart_required,omitempty"`
	RestartInstructions string `json:"restart_instructions,omitempty"`
}

// Refused returns r with the reason why nothing more was done.
func (r Result) Refused(reason, nextStep string) Result {
	r.Reason, r.Error, r.NextStep = reason, reason, nextStep
	return r
}

func (r Result) failed(status, doing string, cause error, nextStep string) Result {
	r = r.Refused(fmt.Sprintf("could not %s: %v", doing, cause), nextStep)
	r.Status = status
	if errors.Is(cause, exec.ErrNotFound) {
		r.NextStep = "Install that program, and put it on the PATH that crosscheck is started with."
	}
	if exit, ok := errors.AsType[*exitError](cause); ok {
		r.ExitCode, r.Stdout, r.Stderr = &exit.code, exit.stdout, exit.stderr
	}
	return r
}
