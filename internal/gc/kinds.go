package gc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"crosscheck/internal/statedir"
)

// rotateBytes is the size past which the event log is set aside, so that its old lines can go.
const rotateBytes = 8 << 20

const snapshotsName = "snapshots"

// abandonedAfter is when bench no longer resumes from a journal.
const abandonedAfter = 24 * time.Hour

// kinds lists all but the receipts and their inputs. No call that is running, or
// yet to start, began before busySince.
func (s State) kinds(ctx context.Context, policy Policy) (kinds []*kind, busySince time.Time, err error) {
	calls, busySince, err := s.callKind()
	if err != nil {
		return nil, busySince, err
	}
	counted := map[string]bool{s.Database: true, s.Database + "-wal": true, s.Database + "-shm": true}
	snapshots, err := s.snapshotKind(ctx, policy, busySince, counted)
	if err != nil {
		return nil, busySince, err
	}
	kinds = []*kind{calls, snapshots}
	for _, files := range s.fileKinds() {
		k, err := files.list(counted)
		if err != nil {
			return nil, busySince, err
		}
		kinds = append(kinds, k)
	}

	for _, name := range []string{"runs", "sessions"} {
		if s.AgentDir == "" {
			break
		}
		k, err := folderKind("agent_"+name, filepath.Join(s.AgentDir, name), busySince, counted)
		if err != nil {
			return nil, busySince, err
		}
		kinds = append(kinds, k)
	}

	other := &kind{name: "other"}
	other.Kept, err = statedir.Files(s.Dir, s.Receipts.Folders()...)
	other.Kept = slices.DeleteFunc(other.Kept, func(f statedir.File) bool { return counted[f.Path] || f.Bytes == 0 })
	return append(kinds, other), busySince, err
}

func (s State) callKind() (calls *kind, busySince time.Time, err error) {
	calls, busySince = &kind{name: "calls", remove: s.Calls.DeleteCalls}, time.Now()
	sizes, err := s.Calls.CallSizes()
	if err != nil {
		return nil, busySince, fmt.Errorf("list the calls: %w", err)
	}
	for _, call := range sizes {
		calls.add(statedir.File{Path: call.ID, Used: call.Ended, Bytes: call.Bytes}, call.Running)
		if call.Running && call.Ended.Before(busySince) { // it has no end yet, and this is its start
			busySince = call.Ended
		}
	}
	return calls, busySince, nil
}

// A fileKind is known by its names, since the operator can put it in a folder that holds other files too.
type fileKind struct {
	name, dir, pattern string
	// inUseFor is how long after its last write a file may still be needed.
	inUseFor time.Duration
	remove   func(paths []string) error
}

func (s State) fileKinds() []fileKind {
	return []fileKind{
		{"baselines", s.BaselineDir, `[0-9a-f]{64}\.v\d+\.json`, 0, removeFiles},
		{"cache", s.CacheDir, `v\d+-[0-9a-f]{64}\.answer`, 0, removeFiles},
		{"transcripts", s.TranscriptDir, `\d{13}-[a-z_]+\.json`, 0, removeFiles},
		{"bench_runs", s.BenchDir, `.+\.run\.v\d+\.ndjson`, 0, removeFiles},
		{"bench_journals", s.BenchDir, `.+\.journal\.v\d+\.ndjson|\.tmp-.*`, abandonedAfter, unlocked(os.Remove)},
		{"events", filepath.Dir(s.EventsLog), regexp.QuoteMeta(filepath.Base(s.EventsLog)) + `(\.until-\d+)?`, 0, removeFiles},
	}
}

func (f fileKind) list(counted map[string]bool) (*kind, error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	k, owned := &kind{name: f.name, remove: f.remove}, regexp.MustCompile("^(?:"+f.pattern+")$")
	for _, entry := range entries {
		path := filepath.Join(f.dir, entry.Name())
		if counted[path] || !owned.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			counted[path] = true
			k.add(statedir.File{Path: path, Used: info.ModTime(), Bytes: statedir.OnDisk(info)}, f.inUseFor > 0 && time.Since(info.ModTime()) < f.inUseFor)
		}
	}
	return k, nil
}

// unlocked spares a file or folder that a live process has locked.
func unlocked(remove func(path string) error) func(paths []string) error {
	return func(paths []string) error {
		for _, path := range paths {
			lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
			free, err := lock.TryLock()
			if free {
				err = errors.Join(remove(path), lock.Close())
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	}
}

func removeFiles(names []string) error {
	for _, name := range names {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// rotateEvents loses no line, since writers open the log for each one.
func (s State) rotateEvents() error {
	if info, err := os.Lstat(s.EventsLog); err == nil && info.Mode().IsRegular() && info.Size() > rotateBytes {
		return os.Rename(s.EventsLog, fmt.Sprintf("%s.until-%d", s.EventsLog, time.Now().UnixMilli()))
	}
	return nil
}
