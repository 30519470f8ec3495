package rig

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"os/exec"
	"testing"
)

//go:embed testdata/released
var released embed.FS

// releases pins each fixture, oldest first. One that a release wrote is never written again.
var releases = []struct{ name, sha256 string }{
	{"91ee45d", "61d8a6689b414d7aea1875bf316632f96c84d80bb2c274bab395808271d61850"},
	{"8b64656", "0d9fdaa19a142a541ceb6049dbf9a5ddea80319be1e2508cc554d1fa01bce057"},
}

// EachRelease runs test on a fresh copy of what each release stored: a home, its
// projects, and in out/ what its commands printed and wrote.
func EachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	for _, release := range releases {
		t.Run(release.name, func(t *testing.T) {
			archive, err := released.ReadFile("testdata/released/" + release.name + ".tar.gz")
			if err != nil || fmt.Sprintf("%x", sha256.Sum256(archive)) != release.sha256 {
				t.Fatalf("the fixture is not what the release wrote (%v): restore it, and add another for a new format", err)
			}
			dir := t.TempDir()
			tar := exec.Command("tar", "-xzf", "-", "--no-same-owner", "-C", dir)
			tar.Stdin = bytes.NewReader(archive)
			output(t, tar)
			test(t, dir)
		})
	}
}
