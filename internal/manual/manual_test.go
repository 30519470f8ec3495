package manual

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

func TestEveryLinkResolves(t *testing.T) {
	pages, anchors, linked := Pages(t, root), map[string][]string{}, map[string]bool{}
	for _, page := range pages {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages {
		for _, link := range page.Links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			target, anchor, _ := strings.Cut(link, "#")
			if target == "" {
				target = filepath.Base(page.Path)
			}
			target = filepath.Join(filepath.Dir(page.Path), target)
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %s leads nowhere", page.Path, link)
			} else if anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: %s names no heading", page.Path, link)
			}
			linked[target] = linked[target] || filepath.Base(page.Path) == "README.md"
		}
	}
	for _, page := range pages {
		if !linked[page.Path] && filepath.Base(page.Path) != "README.md" {
			t.Errorf("%s is missing from the README's index", page.Path)
		}
	}
}

func TestEveryMakeTargetAndScriptExists(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	ours := regexp.MustCompile(`^(scripts|\.ci|deploy|examples|e2e|internal|cmd)/[\w./-]+`)
	for _, page := range Pages(t, root) {
		for _, target := range slices.Concat(page.Calls("make")...) {
			if !strings.Contains(target, "=") && !strings.Contains(string(makefile), "\n"+target+":") {
				t.Errorf("%s: the Makefile has no target %s", page.Path, target)
			}
		}
		for _, span := range page.Spans {
			if name := ours.FindString(span); name != "" {
				if found, _ := filepath.Glob(filepath.Join(root, name) + "*"); len(found) == 0 {
					t.Errorf("%s: there is no %s", page.Path, name)
				}
			}
		}
	}
}

func TestEveryJSONBlockIsJSON(t *testing.T) {
	for _, page := range Pages(t, root) {
		for _, block := range page.Blocks {
			if block.Language == "json" && !json.Valid([]byte(block.Text)) {
				t.Errorf("%s: this is no JSON:\n%s", page.Path, block.Text)
			}
		}
	}
}

func TestCallsAreFoundWhereverTheyStand(t *testing.T) {
	page := Page{Spans: []string{"tool a", "the tool b"}, Blocks: []Block{
		{"sh", "X=1 tool c '{\"k\": 1}' \\\n  d > file # tool e\ncat | bin/tool f\n"},
		{"yaml", "- run: >-\n    tool g\n    --h\n"},
		{"console", "$ tool i\ntool j\n"},
	}}
	want := [][]string{{"a"}, {"c", `{"k": 1}`, "d"}, {"f"}, {"g", "--h"}, {"i"}}
	if got := page.Calls("tool"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAnEllipsisStandsForOtherOutput(t *testing.T) {
	step := Step{Shown: []string{"PASS (…)", "…", "end"}}
	for stdout, want := range map[string]bool{
		"PASS (2)\nend\n": true, "PASS ()\na\n\nend\n": true,
		"FAIL (2)\nend\n": false, "PASS (\n)\nend\n": false, "a\nPASS (2)\nend\n": false, "PASS (2)\nend\nmore\n": false,
	} {
		if step.Shows(stdout) != want {
			t.Errorf("Shows(%q) = %v", stdout, !want)
		}
	}
}
