package analysis

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestStatisticsEndAtTheirLimits(t *testing.T) {
	for _, tt := range []struct {
		count, nameBytes int
		fits             bool
	}{{maxStatistics, 5, true}, {maxStatistics + 1, 5, false}, {1, maxNameBytes, true}, {1, maxNameBytes + 1, false}} {
		emitted := map[string]int{}
		for i := range tt.count {
			emitted[fmt.Sprintf("%0*d", tt.nameBytes, i)] = i
		}
		text, _ := json.Marshal(emitted)
		if got, err := parseValues(text); tt.fits && len(got) != tt.count || !tt.fits && !strings.Contains(fmt.Sprint(err), "emit fewer") {
			t.Errorf("%+v: got %d statistics and %v", tt, len(got), err)
		}
	}
}

func TestAliasesCannotExpandPastTheLimit(t *testing.T) {
	const keys = 1000
	for groups, fits := range map[int]bool{maxEntries/keys - 1: true, maxEntries / keys: false} {
		text := head + "group: &g {kind: sum_to_one, keys: [" + strings.Repeat("k, ", keys-1) + "k]}\ngroup_checks: [" + strings.Repeat("*g, ", groups) + "]\n"
		p, err := parsePlan([]byte(text), "stem")
		if err != nil || strings.Contains(strings.Join(p.problems, "\n"), "over 200000 entries") == fits {
			t.Errorf("%d groups: %v, %.300q", groups, err, fmt.Sprint(p))
		}
	}
}
