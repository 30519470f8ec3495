package runner

import (
	_ "embed" // for the scripts
	"slices"
	"strings"
)

var (
	//go:embed cargo_start.sh
	cargoStartScript string
	//go:embed cargo_run.sh
	cargoRunScript string
)

// cargoValueFlags can come before the subcommand, and take a value.
var cargoValueFlags = []string{"--color", "--config", "-C", "-Z"}

func attachCargo(c command) *Session {
	if c.program() != "cargo" {
		return nil
	}
	own, forTests := c.argv, []string(nil)
	if i := slices.Index(own, "--"); i >= 0 {
		own, forTests = own[:i], own[i+1:]
	}
	sub := 1
	for ; sub < len(own) && strings.IndexAny(own[sub], "+-") == 0; sub++ {
		if slices.Contains(cargoValueFlags, own[sub]) {
			sub++
		}
	}
	if sub >= len(own) || own[sub] != "test" && own[sub] != "t" ||
		holdsAnyWord(own, "--no-run", "--help", "-h") || holdsAnyWord(forTests, "--list", "--help", "-h", "--bench") {
		return nil
	}
	locate := slices.Concat(own[:sub], []string{"locate-project", "--workspace", "--message-format=plain"})
	for i, word := range own {
		if word == "--manifest-path" {
			locate = append(locate, own[i:min(i+2, len(own))]...)
		} else if strings.HasPrefix(word, "--manifest-path=") {
			locate = append(locate, word)
		}
	}
	stream := newCargoStream()
	return &Session{
		Runner:  "cargo test",
		Cmd:     c.with(c.argv...),
		Before:  savingOutput(c.with(locate...), reportsDir+"/workspace") + "\n" + runningThrough("cargo-start.sh"),
		Tools:   map[string]string{"cargo-start.sh": cargoStartScript, "cargo-run.sh": cargoRunScript},
		Reports: []string{reportsDir + "/*"},
		Stdout:  stream,
		Read: func(files map[string][]byte) Report {
			return cargoReader{stream, files, c.jobTree()}.report(slices.Contains(own, "--no-fail-fast"))
		},
	}
}
