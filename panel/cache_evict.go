package panel

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"crosscheck/internal/lazy"
)

const (
	// The tally file gains a byte with each write, so its size bounds the number
	// of entries without a scan, even for a process that writes only once.
	tallyFile = "answers.tally"
	// A cache that never fills is still swept this often, for expired entries.
	sweepEvery = 1024
	// A temporary file of this age was left by a process that died.
	abandonedAfter = time.Hour
)

// ownFile matches the entries of any version, and their temporary files.
var ownFile = lazy.Regexp(`^v\d+-[0-9a-f]{64}\.answer(\.\d+\.tmp)?$`)

// countWrite sweeps when the tally is new or says the cache may be full. The
// tally is emptied before the scan and only appended to after it, so a race
// can count an entry twice, which brings a sweep forward, but cannot lose one.
func (c *cache) countWrite() {
	path := filepath.Join(c.dir, tallyFile)
	tally, err := addToTally(path, 1)
	if err == nil && tally > 1 && tally%sweepEvery != 0 && (c.maxEntries <= 0 || tally <= int64(c.maxEntries)) {
		return
	}
	// One sweeps at a time. Otherwise each write meanwhile would find the tally new, and sweep too.
	if lock, err := os.Open(path); err == nil {
		defer func() { _ = lock.Close() }()
		if errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			return
		}
	}
	_ = os.Truncate(path, 0) // without a tally, every write sweeps: slow, but correct
	_, _ = addToTally(path, c.sweep())
}

func addToTally(path string, n int) (int64, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Write(make([]byte, n)); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// sweep removes expired entries, then the least recently used, and returns how
// many remain. It frees a tenth of the cache, so the next writes need no sweep.
func (c *cache) sweep() int {
	live := c.removeExpired()
	keep := c.maxEntries - c.maxEntries/10
	if c.maxEntries <= 0 || len(live) <= keep {
		return len(live)
	}
	slices.SortFunc(live, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range live[keep:] {
		c.remove(info)
	}
	return keep
}

func (c *cache) removeExpired() (live []fs.FileInfo) {
	files, _ := os.ReadDir(c.dir) // on an error, sweep what was listed
	for _, file := range files {
		if !file.Type().IsRegular() || !ownFile.MatchString(file.Name()) {
			continue
		}
		info, err := file.Info()
		switch {
		case err != nil:
		case filepath.Ext(file.Name()) == ".tmp":
			if c.now().Sub(info.ModTime()) > abandonedAfter {
				c.remove(info)
			}
		case c.expired(info.ModTime()): // it was stored no later than it was last used
			c.remove(info)
		default:
			live = append(live, info)
		}
	}
	return live
}

func (c *cache) remove(info fs.FileInfo) {
	_ = os.Remove(filepath.Join(c.dir, info.Name())) // another sweep may have got there first
}
