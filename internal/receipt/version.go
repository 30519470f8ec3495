package receipt

import (
	"runtime/debug"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// release is the one that this source is or follows. Raise it in the commit that is tagged.
const release = "v1.0.0"

// Version is this program's.
var Version = sync.OnceValue(func() string {
	var stamped string
	if build, ok := debug.ReadBuildInfo(); ok {
		stamped = build.Main.Version
	}
	return versionOf(stamped)
})

// versionOf reads what Go stamped from git: a tag, a pseudo-version, or neither.
// Only a tag gives a bare number.
func versionOf(stamped string) string {
	if !semver.IsValid(stamped) {
		return release + "+source"
	}
	committed, err := module.PseudoVersionTime(stamped)
	if err != nil {
		return stamped
	}
	commit, _ := module.PseudoVersionRev(stamped)
	return release + "+" + committed.Format(module.PseudoVersionTimestampFormat) + "." + commit + strings.Replace(semver.Build(stamped), "+", ".", 1)
}
