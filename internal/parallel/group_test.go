package parallel

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPanicReachesTheCallerOnceTheOtherJobsHaveEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ended atomic.Bool
		defer func() {
			fault := fmt.Sprint(recover())
			if !strings.Contains(fault, "the bug") || !strings.Contains(fault, "group_test.go") || !ended.Load() {
				t.Errorf("the other job ended: %v; the panic: %s", ended.Load(), fault)
			}
		}()
		Run(2, []func(){func() { panic("the bug") }, func() { time.Sleep(time.Minute); ended.Store(true) }})
	})
}

func TestJobsRunAsManyAtOnceAsTheLimitAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		Run(3, slices.Repeat([]func(){func() { time.Sleep(time.Minute) }}, 7))
		if took := time.Since(start); took != 3*time.Minute {
			t.Errorf("7 jobs of a minute, 3 at a time, took %s", took)
		}
	})
}
