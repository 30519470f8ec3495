package runner

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"crosscheck/internal/patch/patchtest"
)

// wantSound holds a report to what [Test] promises.
func wantSound(t *testing.T, report Report) {
	t.Helper()
	names := map[string]bool{}
	for _, test := range report.Tests {
		if names[test.Name] || severity[test.Status] == 0 {
			t.Fatalf("%+v is repeated, or has no status", test)
		}
		names[test.Name] = true
	}
	for _, test := range slices.Concat(report.Tests, report.Errors) {
		if !utf8.ValidString(test.Message) || utf8.RuneCountInString(test.Message) > maxMessageChars {
			t.Fatalf("the message of %s is too long, or not UTF-8: %q", test.Name, test.Message)
		}
	}
}

func looksPassed(report Report) bool {
	return report.Incomplete == "" && len(report.Errors) == 0 && !slices.ContainsFunc(report.Tests, hasFailed)
}

// FuzzEvents covers the reports of Python's and Node's runners.
func FuzzEvents(f *testing.F) {
	const passed, end = `{"kind": "test", "name": "a", "status": "passed", "file": "/sandbox/work/a.py"}` + "\n", `{"kind": "end"}` + "\n"
	for _, text := range []string{
		passed + passed + `{"kind": "test", "name": "a #2", "status": "failed", "message": "no"}` + "\n" + end,
		`{"kind": "loaded", "files": ["/sandbox/work/a.py", "/b"]}` + "\n" + passed + end,
		`{"kind": "error", "name": "a.py"}` + "\n" + `{"kind": "forged"}` + "\n" + `{"kind": "end", "stopped": "-x"}`, passed, "",
	} {
		f.Add([]byte(text), uint(len(passed)))
	}
	f.Fuzz(func(t *testing.T, data []byte, cut uint) {
		for _, text := range [][]byte{data, data[:cut%uint(len(data)+1)]} {
			report := readEvents(map[string][]byte{"1.events": text})
			wantSound(t, report)
			tests, ended, broken, failed := 0, false, false, false
			for line := range bytes.Lines(text) {
				var e event
				broken = json.Unmarshal(line, &e) != nil || broken
				ended, failed = ended || e.Kind == "end", failed || e.Kind == "error" || e.Kind == "test" && e.Status == Failed
				if e.Kind == "test" {
					tests++
				}
			}
			if report.Incomplete == "" && (broken || !ended || len(report.Tests) != tests) || failed && looksPassed(report) {
				t.Fatalf("%q reads as %+v", text, report)
			}
		}
	})
}

// A plainSuite is JUnit as encoding/xml reads it unaided.
type plainSuite struct {
	Suites []plainSuite `xml:"testsuite"`
	Cases  []struct {
		Failures []struct{} `xml:"failure"`
		Errors   []struct{} `xml:"error"`
	} `xml:"testcase"`
}

func (s plainSuite) hasFailure() bool {
	for _, c := range s.Cases {
		if len(c.Failures)+len(c.Errors) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(s.Suites, plainSuite.hasFailure)
}

func FuzzJUnit(f *testing.F) {
	for _, text := range []string{
		`<testsuite name="s" tests="2" failures="1"><testcase classname="c" name="a" file="a.py"/><testcase name="a"><failure message="no">&lt;&#27;[31m<![CDATA[]]></failure><skipped/></testcase></testsuite>`,
		`<testsuite tests="1"><!-- note --><testcase name="b" status="notrun"><flakyFailure/><system-out>x</system-out></testcase><error>set-up</error></testsuite>`,
		`<?xml version="1.0" encoding="ISO-8859-1"?><testsuites name="pytest tests"><testcase><error message="collection failure">` + "\xe9</error></testcase></testsuites>",
		"\xff\xfe<\x00t\x00", `<testcase name="a"/><testcase name="b"/>`, `<suite/>`,
	} {
		f.Add(text, uint(len(text)+len("<testsuites>")))
	}
	session := Declared(nil, ".", []string{"r.xml"})
	read := func(t *testing.T, text string) Report {
		report := session.Read(map[string][]byte{workDir + "/r.xml": []byte(text)})
		wantSound(t, report)
		var plain plainSuite
		if xml.Unmarshal([]byte(text), &plain) == nil && plain.hasFailure() && looksPassed(report) {
			t.Fatalf("a failure in %q is lost: %+v", text, report)
		}
		return report
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		read(t, text)
		whole := "<testsuites>" + text + "</testsuites>"
		read(t, whole)
		short := whole[:cut%uint(len(whole))]
		if cleaned, _ := junitText([]byte(short)); !strings.Contains(cleaned, "</testsuites") && read(t, short).Incomplete == "" {
			t.Fatalf("%q reads as whole", short)
		}
	})
}

func FuzzGoStream(f *testing.F) {
	of := func(action, test, output string) goEvent {
		return goEvent{Action: action, Package: "m", Test: test, Output: output}
	}
	for _, text := range []string{
		goEventLines(of("run", "TestA", ""), of("output", "TestA", "--- PASS: TestA (0.00s)\n"), of("pass", "TestA", ""),
			of("output", "", "PASS\n"), of("output", "", "ok  \tm\t1s\n"), of("pass", "", "")),
		goEventLines(of("run", "TestA", ""), of("run", "TestA/b", ""), of("pause", "TestA/b", ""), of("cont", "TestA/b", ""),
			of("output", "TestA/b", "    a_test.go:1: no\n"), of("fail", "TestA/b", ""), of("output", "TestA", "panic: x\n"), of("fail", "TestA", ""), of("fail", "", "")),
		goEventLines(goEvent{Action: "build-output", ImportPath: "m", Output: "./a.go:1:1: bad\n"}, goEvent{Action: "fail", Package: "m", FailedBuild: "m"}),
		"FAIL\tm [build failed]\nFAIL\n",
	} {
		f.Add(text, uint(len(text)-9), false)
		f.Add(text, uint(strings.Index(text, "\n")+1), true)
	}
	f.Fuzz(func(t *testing.T, text string, cut uint, verbose bool) {
		read := func(pieces ...string) Report {
			stream := listedGoStream(goTestArgs{flags: map[string]string{"v": fmt.Sprint(verbose)}}, "m\t/sandbox/work\ttrue\ta.go\nm.test\t/sandbox/work\ttrue\n")
			for _, piece := range pieces {
				fmt.Fprint(stream, piece)
			}
			return stream.report("")
		}
		short := text[:cut%uint(len(text)+1)]
		if whole, split := read(text), read(short, text[len(short):]); !reflect.DeepEqual(whole, split) {
			t.Fatalf("in one piece it reads as %+v, and in two as %+v", whole, split)
		}
		for _, text := range []string{text, short} {
			report := read(text)
			wantSound(t, report)
			ended, failed, broken, running := false, false, false, map[string]bool{}
			for line := range strings.Lines(text) {
				var e goEvent
				if json.Unmarshal([]byte(line), &e) != nil {
					broken = broken || line[0] == '{'
				} else if e.Package == "m" {
					running[e.Test] = running[e.Test] || e.Action == "run" && strings.HasPrefix(e.Test, "Test")
					ended = ended || e.Test == "" && goStatuses[e.Action] != ""
					failed = failed || e.Action == "fail" && (e.Test == "" || running[e.Test])
					running[e.Test] = running[e.Test] && goStatuses[e.Action] == ""
				}
			}
			if looksPassed(report) && (!ended || failed || broken) {
				t.Fatalf("%q reads as %+v", text, report)
			}
		}
	})
}

func FuzzCargo(f *testing.F) {
	const list, output = "test a\ntest m::b\n", cargoRunMark + "1\n---- m::b stdout ----\nthread 'm::b' (7) panicked at src/lib.rs:1:1:\nno\nfailures:\n"
	for _, log := range []string{"ok a\nok m::b\n", "failed m::b\nok a\n", "ignored: two\nlines a\nfailed: why m::b\n", "ok a\nok m::"} {
		f.Add(log, list, output, uint(5), false)
		f.Add(log, "", `{"message": {"level": "error", "rendered": "bad"}}`+"\nerror: could not compile `c`\n", uint(len(log)-1), true)
	}
	f.Add("0", "test a\n\ntest b\n", "", uint(0), false) // a line with no name must not hide the tests with no result
	f.Fuzz(func(t *testing.T, log, list, output string, cut uint, failed bool) {
		status := map[bool]string{false: "0\n", true: "101\n"}[failed]
		listed := map[string]bool{}
		for line := range strings.Lines(list) {
			_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
			listed[name] = name != ""
		}
		delete(listed, "")
		for _, log := range []string{log, log[:cut%uint(len(log)+1)]} {
			files, stream := map[string][]byte{}, newCargoStream()
			for name, text := range map[string]string{"1.name": "c\nc\n", "1.log": log, "1.list": list, "1.status": status, "cargo.status": status} {
				files[reportsDir+"/"+name] = []byte(text)
			}
			fmt.Fprint(stream, output)
			report := cargoReader{stream, files, patchtest.Tree{}}.report(true)
			wantSound(t, report)
			if len(report.Tests) > strings.Count(log, "\n") || report.Incomplete == "" && len(report.Tests) < len(listed) ||
				looksPassed(report) && (failed || strings.HasPrefix(log, "failed m::b\n")) {
				t.Fatalf("%q reads as %+v", log, report)
			}
		}
	})
}
