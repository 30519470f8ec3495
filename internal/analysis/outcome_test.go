package analysis

import (
	"strings"
	"testing"
)

func TestTheEndOfAnOutputHoldsNoPartOfAWord(t *testing.T) {
	rest := strings.Repeat(" é", tailChars/2-3)
	if got := tail("https://user:fake-token@host" + rest); got != rest {
		t.Errorf("it starts with %.20q", got)
	}
	if got := tail("whole" + rest); got != "whole"+rest {
		t.Errorf("an output that fits starts with %.20q", got)
	}
}
