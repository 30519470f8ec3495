package statedir

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// SQLite reports its own codes, and not the system's.
const sqliteFull, sqliteCannotGrowIndex = 13, 4874

var errFull = errors.New("the disk is full: free some space there, and try again")

// IsFull reports whether a write to a file or the database failed for want of room.
func IsFull(err error) bool {
	var coded interface{ Code() int }
	if errors.As(err, &coded) && (coded.Code() == sqliteFull || coded.Code() == sqliteCannotGrowIndex) {
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// ExplainFull adds the next step to such an error, and returns any other as it is.
func ExplainFull(err error) error {
	if !IsFull(err) || errors.Is(err, errFull) {
		return err
	}
	return fmt.Errorf("%w; %w", err, errFull)
}

var probe [64 << 10]byte

// CheckRoom fails only if dir's disk is full. It writes, since a count of free
// blocks knows nothing of quotas, nor of what is kept for root.
func CheckRoom(dir string) error {
	file, err := os.CreateTemp(dir, ".probe-")
	if err == nil {
		_ = os.Remove(file.Name()) // first, so that a kill leaves nothing
		_, err = file.Write(probe[:])
		err = errors.Join(err, file.Close())
	}
	if !IsFull(err) {
		return nil
	}
	return fmt.Errorf("nothing can be stored in %s: %w", dir, errFull)
}
