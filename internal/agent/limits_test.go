package agent

import (
	"fmt"
	"strings"
	"testing"

	"crosscheck/internal/agentspec"
	"crosscheck/internal/rig"
)

func TestASkillEndsAtItsLimits(t *testing.T) {
	skill := agentspec.Skill{Base: t.TempDir(), Resources: []string{"full", "full", "full"}}
	rig.Write(t, skill.Base, map[string]string{"full": strings.Repeat("x", agentspec.MaxBytes)})
	load := func(size int, want string) int {
		rig.Write(t, skill.Base, map[string]string{"SKILL.md": strings.Repeat("x", size)})
		_, text, err := loadSkill("/big", map[string]agentspec.Skill{"big": skill})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Fatalf("%d bytes: error = %v, want %q", size, err, want)
		}
		return len(text)
	}
	// The words around the files count too.
	room := maxSkillBytes - load(1, "<nil>") + 1
	load(room, "<nil>")
	load(room+1, "over 4 MiB in all")
	load(agentspec.MaxBytes+1, "over the limit of 1 MiB")
}
