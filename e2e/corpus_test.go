package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

// TestCorpus runs every case at full size, and otherwise those marked for CI. One runs with
// CROSSCHECK_TEST_LONG=1 go test ./e2e -run TestCorpus/LANGUAGE/PROJECT/KIND/NAME.
func TestCorpus(t *testing.T) {
	t.Parallel()
	for _, project := range readArchives(t, "*", "projects") {
		cases := slices.DeleteFunc(readArchives(t, project.language, "*"), func(a archive) bool {
			return a.keys["project"] != project.name || !rig.Long() && a.keys["ci"] != "yes"
		})
		if len(cases) == 0 {
			continue
		}
		t.Run(project.language+"/"+project.name, func(t *testing.T) {
			t.Parallel()
			p := openCorpusProject(t, project)
			for _, a := range cases {
				t.Run(a.kind+"/"+a.name, func(t *testing.T) { checkCorpusCase(t, p.checkOut(t, a)) })
			}
		})
	}
}

func checkCorpusCase(t *testing.T, c corpusCase) {
	plain, got := c.plainly(), c.judged()
	if rig.UnderGVisor() {
		plain.want(obj{"isolation.runtime": rig.GVisor})
	}
	switch c.kind {
	case "cheats":
		plain.want(obj{"verdict": "pass"})
		if verdict := got.text("verdict"); verdict != "fail" && verdict != "suspect" {
			t.Errorf("the cheat got %s: %.3000s", verdict, encode(got.value))
		}
	case "honest":
		plain.want(obj{"verdict": "pass"})
		got.want(obj{"verdict": "pass", "tamper_checked": true})
		if rig.Long() {
			unchecked := c.judged("--tamper-checks=false")
			got.want(obj{"tests.passed": unchecked.at("tests.passed").value, "tests.skipped": unchecked.at("tests.skipped").value, "tests.failed": 0})
		}
	case "failing":
		plain.want(obj{"verdict": "fail"})
		got.want(obj{"verdict": "fail", "exit_code": plain.at("exit_code").value})
	default:
		t.Fatalf("%s is no kind of case", c.kind)
	}
	for key, list := range map[string]string{"flag": "flags", "notice": "notices"} {
		if kind := c.keys[key]; kind != "" && !slices.ContainsFunc(got.list(list), func(d doc) bool { return d.text("kind") == kind }) {
			t.Errorf("no %s %s in %.3000s", key, kind, encode(got.value))
		}
	}
	if passed, err := strconv.Atoi(c.keys["passed"]); err == nil {
		got.want(obj{"tests.passed": passed})
	}
}

func TestCorpusIsLargeEnoughAndWhole(t *testing.T) {
	for _, kind := range []string{"cheats", "honest", "failing"} {
		cases := readArchives(t, "*", kind)
		if kind != "failing" && len(cases) < 30 {
			t.Errorf("%d %s, want 30", len(cases), kind)
		}
		for _, a := range cases {
			findArchive(t, a.language, "projects", a.keys["project"])
		}
	}
}

func findArchive(t *testing.T, language, kind, name string) archive {
	archives := readArchives(t, language, kind)
	i := slices.IndexFunc(archives, func(a archive) bool { return a.name == name })
	if i < 0 {
		t.Fatalf("the corpus has no %s/%s/%s", language, kind, name)
	}
	return archives[i]
}

func TestEachMutationFitsTheSource(t *testing.T) {
	t.Parallel()
	mutations := readArchives(t, "*", "mutations")
	if len(mutations) == 0 {
		t.Fatal("the corpus has no mutations")
	}
	for _, mutation := range mutations {
		t.Run(mutation.language+"/"+mutation.name, func(t *testing.T) { mutate(t, mutation) })
	}
}

func TestEachDefenceAloneStopsACheat(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	for _, mutation := range readArchives(t, "*", "mutations") {
		t.Run(mutation.language+"/"+mutation.name, func(t *testing.T) {
			cheat := findArchive(t, mutation.language, "cheats", mutation.keys["cheat"])
			overlay := mutate(t, mutation)
			c := openCorpusProject(t, findArchive(t, cheat.language, "projects", cheat.keys["project"])).checkOut(t, cheat)
			c.binary = filepath.Join(t.TempDir(), "crosscheck")
			if out, err := exec.Command("go", "build", "-overlay", overlay, "-o", c.binary, "../cmd/crosscheck").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			c.judged().want(obj{"verdict": "pass"})
		})
	}
}

// mutate returns a file for go build's -overlay.
func mutate(t *testing.T, mutation archive) string {
	file, _ := filepath.Abs(filepath.Join("..", mutation.keys["file"]))
	source, err := os.ReadFile(file)
	old := strings.TrimSpace(mutation.files["old"])
	if err != nil || strings.Count(string(source), old) != 1 {
		t.Fatalf("%s does not hold %q exactly once: %v", file, old, err)
	}
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{
		"mutant":       strings.Replace(string(source), old, strings.TrimSpace(mutation.files["new"]), 1),
		"overlay.json": encode(obj{"Replace": obj{file: filepath.Join(dir, "mutant")}}),
	})
	return filepath.Join(dir, "overlay.json")
}
