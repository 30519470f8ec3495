package runner

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func goEventLines(events ...goEvent) (lines string) {
	for _, e := range events {
		data, _ := json.Marshal(e)
		lines += string(data) + "\n"
	}
	return lines
}

func listedGoStream(args goTestArgs, listing string) *goStream {
	stream := newGoStream(args, ".", patchtest.Tree{})
	fmt.Fprintln(stream, listing+goListEnd)
	return stream
}

func TestGoStreamCutAnywhereIsIncomplete(t *testing.T) {
	noise := rapid.SampledFrom([]string{"PASS\n", "FAIL\n", "--- PASS: Test0 (0.00s)\n", "ok  \tm\t1s\n", "=== RUN   X\n", "no newline", "    a.go:1: x\n"})
	rapid.Check(t, func(t *rapid.T) {
		var events []goEvent
		var want []Status
		for i, action := range rapid.SliceOfN(rapid.SampledFrom([]string{"pass", "fail", "skip"}), 1, 5).Draw(t, "actions") {
			name := fmt.Sprint("Test", i)
			events = append(events, goEvent{Action: "run", Package: "m", Test: name},
				goEvent{Action: "output", Package: "m", Test: name, Output: noise.Draw(t, "noise")}, goEvent{Action: action, Package: "m", Test: name})
			want = append(want, goStatuses[action])
		}
		text := goEventLines(append(events, goEvent{Action: "output", Package: "m", Output: "PASS\n"}, goEvent{Action: "pass", Package: "m"})...)
		cut := rapid.IntRange(0, len(text)-2).Draw(t, "cut")

		whole, part := listedGoStream(goTestArgs{}, ""), listedGoStream(goTestArgs{}, "")
		fmt.Fprint(whole, text[:cut])
		fmt.Fprint(whole, text[cut:])
		fmt.Fprint(part, text[:cut])
		report := whole.report("")
		var got []Status
		for _, test := range report.Tests {
			got = append(got, test.Status)
		}
		if !reflect.DeepEqual(got, want) || report.Incomplete != "" {
			t.Fatalf("got %+v, want %v", report, want)
		}
		if part.report("").Incomplete == "" {
			t.Fatalf("looks whole: %s", text[:cut])
		}
	})
}

func TestGoStreamKeepsBothEndsOfLongOutput(t *testing.T) {
	stream := listedGoStream(goTestArgs{flags: map[string]string{"v": "true"}}, "")
	say := func(text string) string {
		return goEventLines(goEvent{Action: "output", Package: "m", Test: "TestA", Output: text})
	}
	fmt.Fprint(stream, goEventLines(goEvent{Action: "run", Package: "m", Test: "TestA"}), say("first\n"))
	for filler, i := say(strings.Repeat("word ", 200)), 0; i < 3000; i++ {
		fmt.Fprint(stream, filler)
	}
	if stream.heldText > 4*keptOutput {
		t.Errorf("%d bytes are held", stream.heldText)
	}
	fmt.Fprint(stream, say("last\n"))
	report := stream.report("")
	if out := report.Output; !strings.HasPrefix(out, "first\n") || !strings.HasSuffix(out, "last\n") || len(out) > 2*keptOutput+100 {
		t.Errorf("the output has %d bytes: %.50q", len(out), out)
	}
}

func TestGoPackageThatNeverStartedIsIncomplete(t *testing.T) {
	stream := listedGoStream(goTestArgs{}, "m/a\t/sandbox/work/a\ttrue\ta.go\nm/a.test\t/sandbox/work/a\ttrue\t/cache/main\n")
	fmt.Fprint(stream, goEventLines(goEvent{Action: "skip", Package: "m"}))
	if got := stream.report("").Incomplete; got != "the tests of m/a never started" {
		t.Errorf("Incomplete = %q", got)
	}
}

func TestClipNeverCutsAWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, all := clip{keep: rapid.IntRange(1, 40).Draw(t, "keep")}, ""
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"<secret> ", "<secret>\n<secret> ", " "})).Draw(t, "pieces") {
			text.add(piece)
			all += piece
		}
		got := text.String()
		if len(all) <= 2*text.keep && got != all || strings.ContainsAny(strings.ReplaceAll(got, "<secret>", ""), "<cr>") {
			t.Fatalf("%q became %q", all, got)
		}
	})
}
