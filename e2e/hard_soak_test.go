package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var (
	liveHeapPattern  = regexp.MustCompile(`\d+->\d+->(\d+) MB`)
	goroutinePattern = regexp.MustCompile(`(?m)^created by (\S+)`)
)

// A soaked server has its runtime's trace of collections, and its last dump, in a file.
type soaked struct {
	*host
	load  mixedLoad
	trace string
	next  int
}

// A footprint is what a server holds between calls.
type footprint struct{ heapMB, residentMB, descriptors, containers, tempFiles int }

func startSoak(t *testing.T) *soaked {
	s := &soaked{load: newMixedLoad(t), trace: filepath.Join(t.TempDir(), "stderr")}
	s.load.env = append(s.load.env, "GODEBUG=gctrace=1", "TMPDIR="+s.load.home+"/tmp")
	stderr, err := os.Create(s.trace)
	if err == nil {
		defer stderr.Close()
		err = os.Mkdir(s.load.home+"/tmp", 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.host = s.load.serveTo(stderr)
	return s
}

func (s *soaked) work(errands int) {
	var taken atomic.Int64
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for n := int(taken.Add(1)); n <= errands && !s.t.Failed(); n = int(taken.Add(1)) {
				s.complete(s.load.errand(s.next + n))
			}
		})
	}
	callers.Wait()
	s.next += errands
}

// measure waits until the pool has shrunk to two containers for each of the load's two kinds of job.
func (s *soaked) measure() (f footprint) {
	const pooled = 4
	var before []string
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(500 * time.Millisecond) {
		all, running := s.containers(), len(s.containers("status=running"))
		steady := slices.Equal(all, before) // in a rush the count is sometimes low by chance
		if before, f.containers = all, len(all); steady && running > 0 && running <= pooled && running == len(all) {
			break
		} else if time.Now().After(deadline) {
			s.t.Errorf("%d containers are left, of which %d run, and the pool is of %d", f.containers, running, pooled)
			break
		}
	}
	// The least of the last collections leaves out what running calls held.
	var live []int
	for _, match := range liveHeapPattern.FindAllStringSubmatch(contentOf(s.t, s.trace), -1) {
		megabytes, _ := strconv.Atoi(match[1])
		live = append(live, megabytes)
	}
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.process.Process.Pid))
	if err != nil || len(live) == 0 {
		s.t.Fatalf("%d collections were traced: %v", len(live), err)
	}
	temporary, _ := os.ReadDir(s.home + "/tmp")
	f.heapMB, f.residentMB = slices.Min(live[max(0, len(live)-5):]), int(memoryMB(s.process, "RssAnon"))
	f.descriptors, f.tempFiles = len(descriptors), len(temporary)
	return f
}

// goroutines ends the server, and counts those of its dump by what started them.
func (s *soaked) goroutines() (total int, byStarter map[string]int) {
	_ = s.process.Process.Signal(syscall.SIGQUIT)
	<-s.ended
	byStarter = map[string]int{}
	for _, match := range goroutinePattern.FindAllStringSubmatch(contentOf(s.t, s.trace), -1) {
		if !strings.HasPrefix(match[1], "runtime.") {
			total++
			byStarter[match[1]]++
		}
	}
	if total == 0 {
		s.t.Fatal("the server left no dump")
	}
	return total, byStarter
}

// Each bound is below what the load would add if one of its kinds leaked one thing a call.
func TestHardSoakStaysFlat(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("it reads /proc")
	}
	warmUp, errands := atSize(100, 200), atSize(200, 5000)
	// A dump ends its server, so a twin gives the count after the warm-up.
	twin := startSoak(t)
	twin.work(warmUp)
	twin.measure()
	fewGoroutines, _ := twin.goroutines()

	s := startSoak(t)
	s.work(warmUp)
	warm, start := s.measure(), time.Now()
	s.work(errands)
	took, end := time.Since(start), s.measure()
	goroutines, starters := s.goroutines()
	t.Logf("%d calls, %d of them in containers, in %v\nwarm: %+v, %d goroutines\n end: %+v, %d goroutines",
		errands, errands/errandKinds*2, took.Round(time.Second), warm, fewGoroutines, end, goroutines)

	for _, grown := range []struct {
		what           string
		from, to, most int
	}{
		{"MB of live heap", warm.heapMB, end.heapMB, 2},
		{"MB of resident memory", warm.residentMB, end.residentMB, 16},
		{"descriptors", warm.descriptors, end.descriptors, 10},
		{"temporary files", warm.tempFiles, end.tempFiles, 2},
		{"goroutines", fewGoroutines, goroutines, 18},
	} {
		if grown.to-grown.from > grown.most {
			t.Errorf("%s grew from %d to %d, which is by more than %d", grown.what, grown.from, grown.to, grown.most)
		}
	}
	if wantNotIn(t, contentOf(t, s.trace), "crosscheck: "); t.Failed() {
		t.Logf("goroutines by starter: %v", starters)
	}
}
