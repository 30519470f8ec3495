package store

import (
	"fmt"
	"maps"
	"sync"
	"time"
)

const lateEndRetry = time.Second

// lateEnds holds the ends of calls that could not be written, as on a full disk.
// Without them a call would be running for as long as its process lives.
type lateEnds struct {
	mu     sync.Mutex
	writes map[string]func() error
}

// write tries at once, and after a failure goes on trying until close.
func (l *lateEnds) write(id string, write func() error) error {
	l.mu.Lock()
	_, retrying := l.writes[id]
	l.writes[id] = write
	l.mu.Unlock()
	err := l.retry(id)
	if err != nil && !retrying {
		go func() {
			for failed := true; failed; failed = l.retry(id) != nil {
				time.Sleep(lateEndRetry)
			}
		}()
	}
	return err
}

// retry returns nil unless the call's end is still unwritten.
func (l *lateEnds) retry(id string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if write := l.writes[id]; write != nil {
		if err := write(); err != nil {
			return fmt.Errorf("the call has ended, but that could not be stored: %w", err)
		}
		delete(l.writes, id)
	}
	return nil
}

func (l *lateEnds) retryAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.writes, func(_ string, write func() error) bool { return write() == nil })
}

// close gives each a last try. The next process finds the rest interrupted.
func (l *lateEnds) close() {
	l.retryAll()
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.writes)
}
