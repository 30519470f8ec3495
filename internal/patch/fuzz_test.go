package patch_test

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch"
)

// FuzzApply holds whatever applies to safe paths and to a clean diff that gives the same tree.
func FuzzApply(f *testing.F) {
	for _, text := range []string{
		plain,
		crlf(indexed(abc, aBc) + hunk),
		bom + head + "@@ -3 +3 @@\n-c\n" + noNewline + "+C\n" + noNewline,
		"1. Edit `f.txt`:\n   ```diff\n   @@ ... @@\n   -b\n   +B\n   ```\n- done\n",
		"From: a\nSubject: b\n\n---\n f.txt | 2 +-\n 1 file changed\n\n" + gitHead + plain + "-- \n2.39.5\n",
		"diff --git a/f.txt \"b/\\303\\251\"\nold mode 100644\nnew mode 100755\nrename from f.txt\nrename to \"\\303\\251\"\n",
		envelope("*** Add File: n\n+x\n*** Delete File: link\n*** Update File: f.txt\n*** Move to: d/g\n@@ a\n-b\n+B\n c\n*** End of File\n"),
		"f.txt\n" + fenced("go", block("b\n", "B\n")),
		creation("d/../link/n"),
		head + "@@ -1,9 +1,9 @@\n a\n-b\n+B\n",
		head + "@@ -1,3 +1,3 @@\n a\n-x\n+B\n c\n",
		head + "@@ -0,0 +1,2 @@\n+x\n+y\n",
		head + "@@ a\n+x\n@@\n a\nb\n ...\n-c\n+C\n",
		plain + head + "@@ -2,2 +2,2 @@\n b\n-c\n+C\n",
		header("absent/f.txt") + hunk,
		patch.Diff("", changesBetween(abc, tree{"f.txt": "\x00", "l": symlink + "x"})),
	} {
		f.Add(text, abc["f.txt"], false)
		f.Add(text, bom+"a\r\n\tb\nc", true)
	}
	f.Fuzz(func(t *testing.T, text, content string, withOptions bool) {
		before := tree{"f.txt": executable + content, "d/f.txt": "", "link": symlink + "d"}
		var opt patch.Options
		if withOptions {
			opt = patch.Options{Prefix: "d", DefaultPath: "f.txt", Mask: strings.ToUpper}
		}
		patch.Blocks(text)
		applied, err := patch.Apply(text, before, opt)
		if err != nil {
			if applied.Changes != nil || len(err.Error()) > 10_000 {
				t.Fatalf("refusal %q came with %v", err, applied.Changes)
			}
			return
		}
		for _, c := range applied.Changes {
			if !fs.ValidPath(strings.ToValidUTF8(c.Path, "?")) || slices.Contains(strings.Split(c.Path, "/"), ".git") {
				t.Fatalf("unsafe path %q", c.Path)
			}
		}
		appliesCleanly(t, patch.Diff("", applied.Changes), before, before.with(applied.Changes))
		opt.Strict = true
		if _, err := patch.Apply(text, before, opt); (err == nil) != (len(applied.Repairs) == 0) {
			t.Fatalf("the repairs are %q, and strict gives %v", applied.Repairs, err)
		}
	})
}

// FuzzRepair damages a clean diff as models do. It may then be refused, but may not give another file.
func FuzzRepair(f *testing.F) {
	ranges := regexp.MustCompile(`(?m)^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`)
	damages := []func(string) string{
		func(diff string) string { return ranges.ReplaceAllString(diff, "@@") },
		func(diff string) string { return ranges.ReplaceAllString(diff, "@@ -900${1} +900${2} @@") },
		func(diff string) string { return strings.ReplaceAll(diff, "\n \n", "\n\n") },
		func(diff string) string { return "Try this:\n\n````````diff\n" + diff + "````````\nDone.\n" },
		func(diff string) string { return strings.TrimSuffix(diff, "\n") },
		crlf,
	}
	for chosen := range len(damages) + 1 {
		f.Add(lines("a b c d e f g h i j k")+"\nl\n", lines("a B c d e f g h i j k")+"\nL", uint8(1<<chosen-1))
		f.Add(lines("x x x y x x x"), lines("x x y x x x x"), uint8(1<<chosen))
	}
	f.Fuzz(func(t *testing.T, old, updated string, chosen uint8) {
		if strings.ContainsAny(old+updated, "\x00\r") || strings.Contains(old+updated, "````") {
			return // binary, or the damage could not be told from the text
		}
		before, after := tree{"f.txt": "first\n" + old}, tree{"f.txt": "first\n" + updated}
		diff := patch.Diff("", changesBetween(before, after))
		diff = diff[max(0, strings.Index(diff, "--- a/")):] // with no hashes to go by
		for i, damage := range damages {
			if chosen&(1<<i) != 0 {
				diff = damage(diff)
			}
		}
		if applied, err := patch.Apply(diff, before, patch.Options{}); err == nil && before.with(applied.Changes)["f.txt"] != after["f.txt"] {
			t.Fatalf("%q gave %q, with the repairs %q", diff, before.with(applied.Changes), applied.Repairs)
		}
	})
}
