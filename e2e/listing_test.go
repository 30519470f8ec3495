package e2e

import (
	"slices"
	"strings"
	"testing"
)

func (h *host) toolNames() string {
	var names []string
	for _, tool := range h.tools {
		names = append(names, tool.text("name"))
	}
	return strings.Join(names, " ")
}

func (h *host) instructions() string {
	return h.await(h.request("initialize", obj{"protocolVersion": "2025-11-25", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "0"}})).text("result.instructions")
}

func TestWholeToolListFitsIn24KBWithEveryArgument(t *testing.T) {
	u := withoutEngine(t, nil)
	h, full := u.serve(), u.serve("--full-schemas")
	size, instructions := len(encode(h.await(h.request("tools/list", obj{})).value)), len(h.instructions())
	if t.Logf("%d tools in %d bytes, and %d of instructions", len(h.tools), size, instructions); size+instructions > 24_000 || instructions > 600 || h.toolNames() != full.toolNames() {
		t.Fatalf("the list is too long, or lacks a tool: %s", h.toolNames())
	}
	for i, tool := range h.tools {
		for name, argument := range full.tools[i].at("inputSchema.properties").value.(obj) {
			tool.want(obj{"inputSchema.properties." + name + ".type": argument.(obj)["type"]})
		}
		tool.want(obj{"inputSchema.required": full.tools[i].at("inputSchema.required").value})
		full.tools[i].want(obj{"outputSchema.properties.budget.type": "object"})
	}
}

func TestHintsSayWhichToolsWriteAndOverwrite(t *testing.T) {
	readOnly := []string{"verify", "validate_project", "inspect_dataset", "claims", "list_providers", "scoreboard"}
	destructive := []string{"agent", "verify_analysis", "update_crosscheck"}
	for _, tool := range withoutEngine(t, nil).serve().tools {
		name := tool.text("name")
		tool.want(obj{"annotations.readOnlyHint": slices.Contains(readOnly, name), "annotations.destructiveHint": slices.Contains(destructive, name)})
	}
}

func TestToolsetsOfferOnlyTheirTools(t *testing.T) {
	u := withoutEngine(t, nil)
	h := u.serve("--toolsets", "verify")
	if h.toolNames() != "job verify" {
		t.Fatalf("got %s", h.toolNames())
	}
	wantIn(t, h.tools[1].text("inputSchema.properties.memory_mb.description"), "2048") // there is room for it
	wantNotIn(t, h.instructions(), "solve", "confer")
	wantIn(t, h.await(h.begin("confer", obj{"question": "q"})).text("error.message"), "confer", "not found")
	wantNotIn(t, encode(h.await(h.request("resources/templates/list", obj{})).value), "transcripts", "snapshots")
	wantIn(t, h.unreadable("crosscheck://tools/confer"), "no tool")

	if got := u.serve("--toolsets", "Verify, solve").toolNames(); got != "job list_providers solve verify" {
		t.Errorf("got %s", got)
	}
	for _, mistake := range []string{"verfy", "", "verify,"} {
		if got := u.run("serve", "--toolsets", mistake); got.code != 2 || !strings.Contains(got.stderr, "review, solve") {
			t.Errorf("--toolsets %q: %+v", mistake, got)
		}
	}
}
