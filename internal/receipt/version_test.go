package receipt

import "testing"

func TestOnlyATagGivesABareVersion(t *testing.T) {
	for stamped, want := range map[string]string{
		"v1.2.3":                             "v1.2.3",
		"v1.2.3+dirty":                       "v1.2.3+dirty",
		"v0.0.0-20261231194500-91ee45d01234": release + "+20261231194500.91ee45d01234",
		"v1.0.1-0.20261231194500-91ee45d01234+dirty": release + "+20261231194500.91ee45d01234.dirty",
		"(devel)": release + "+source",
		"":        release + "+source",
	} {
		if got := versionOf(stamped); got != want {
			t.Errorf("%q gave %q, want %q", stamped, got, want)
		}
	}
}
