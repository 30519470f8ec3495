package update

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

const mainPackage = "./cmd/crosscheck"

// An Install is the running program, on disk.
type Install struct {
	Binary string
	// Checkout is the top of the git checkout that it was built in, or empty.
	Checkout string
	getenv   func(string) string
}

// Find looks only where a build leaves the binary, in bin/ or at the top, and
// only for the given Go module. So a copy in another project's repository never
// makes that repository an install.
func Find(binary, module string, getenv func(string) string) Install {
	if target, err := filepath.EvalSymlinks(binary); err == nil {
		binary = target
	}
	install, top := Install{Binary: binary, getenv: getenv}, filepath.Dir(binary)
	if filepath.Base(top) == "bin" && !exists(top, ".git") {
		top = filepath.Dir(top)
	}
	if filepath.IsAbs(top) && exists(top, ".git") && exists(top, mainPackage) {
		if manifest, err := os.ReadFile(filepath.Join(top, "go.mod")); err == nil && modfile.ModulePath(manifest) == module {
			install.Checkout = top
		}
	}
	return install
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// stamp changes whenever the binary is built again.
func (i Install) stamp() string {
	info, err := os.Stat(i.Binary)
	if err != nil {
		return i.Binary
	}
	return fmt.Sprintf("%s %d %d", i.Binary, info.Size(), info.ModTime().UnixNano())
}

func (i Install) updateByHand() Result {
	steps := "Update it the way that it was installed. For a copy: run `git pull && make build` in crosscheck's source, then " +
		"`install bin/crosscheck " + shellWord(i.Binary) + "`, and restart the MCP host. A link to bin/crosscheck, in place of a copy, can update itself."
	switch prefix := filepath.Dir(filepath.Dir(i.Binary)); {
	case prefix == "/usr" && exists("/var/lib/dpkg/info", "crosscheck.list"):
		steps = "Install a newer .deb with `sudo apt install ./FILE.deb`, and restart the MCP host."
	case exists(prefix, "share/doc/crosscheck"):
		steps = "Run `git pull && make install PREFIX=" + shellWord(prefix) + "` in crosscheck's source, or unpack a newer archive in its place, and restart the MCP host."
	}
	return Result{Status: Failed}.Refused(i.Binary+" is not in a git checkout of crosscheck, so it has no remote to compare with", steps)
}

func shellWord(word string) string {
	if strings.ContainsAny(word, " \t\n\"'`$\\&|;<>()*?[]{}#~!") {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return word
}
