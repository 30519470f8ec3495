package sandbox

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An ending is all that is known about how a command ended.
type ending struct {
	// stoppedFor is the limit for which the manager stopped the command, if any.
	stoppedFor Outcome
	// code is -1 if the command did not exit.
	code int
	// oomKills is -1 where the supervisor cannot see it.
	oomKills     int64
	diskFull     bool
	refusedForks int64
	peakBytes    int64
}

// readStatus takes the counters from a status report, and returns its code.
func (e *ending) readStatus(report []string) (int, error) {
	var status string
	var full int
	if _, err := fmt.Sscan(strings.Join(report[1:], " "), &status, &e.oomKills, &full, &e.refusedForks, &e.peakBytes); err != nil {
		return -1, fmt.Errorf("the sandbox's status is unreadable: %w", err)
	}
	e.diskFull = full != 0
	if status == "stopped" {
		return -1, nil
	}
	return strconv.Atoi(status)
}

// How the usual programs say that they met a limit.
var (
	fullDiskWords    = []string{"no space left on device"}
	refusedForkWords = []string{"cannot fork", "can't fork", "fork: retry", "fork: resource temporarily unavailable", "failed to create new os thread", "can't start new thread"}
)

// blames reports whether the command failed, and said one of the phrases.
func (e ending) blames(output string, phrases []string) bool {
	if e.code == 0 {
		return false
	}
	output = strings.ToLower(output)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, phrase) })
}

// outcome puts a limit that was hit ahead of the exit code: a command that
// lost a process or a write and still said 0 has not succeeded.
func (e ending) outcome(limits Limits, output string) Outcome {
	// Test runners tidy up, so a disk that was full may not be full any more.
	filledDisk := e.blames(output, fullDiskWords) && e.peakBytes >= int64(limits.DiskMB)*megabyte/2
	switch {
	case e.diskFull:
		return DiskFull
	case e.oomKills > 0:
		return OutOfMemory
	case e.stoppedFor != "":
		return e.stoppedFor
	case filledDisk:
		return DiskFull
	}
	return Exited
}
