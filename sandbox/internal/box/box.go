// Package box is the contract between the sandbox manager and its back ends.
//
// A back end only starts and removes boxes. Process 1 of each is the same
// supervisor script, so staging, limits and outcomes are decided in one place.
package box

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"
)

// The writable places in a box. The scripts in images/ name them too.
const (
	Scratch = "/sandbox"
	Tmp     = "/tmp"
	Shm     = "/dev/shm"
)

// SupervisorVariable carries the supervisor script, which keeps it out of the
// process list, where a job's "pkill -f" could match it.
const SupervisorVariable = "CROSSCHECK_SUPERVISOR"

// Command is process 1 of a box.
func Command() []string {
	return []string{"/bin/sh", "-c", `eval "$` + SupervisorVariable + `"`}
}

var (
	// ErrAbsent means that the back end is neither configured nor installed,
	// as opposed to there and failing.
	ErrAbsent = errors.New("not found")
	// ErrRefused marks a job that the back end will never take as it stands.
	ErrRefused = errors.New("job refused")
	// ErrUnguarded means that a box cannot keep files from its job. One that is
	// not Guarded may still run it.
	ErrUnguarded = errors.New("files cannot be made read-only")
)

// A Spec is all that is fixed when a box starts. Equal specs share a pool.
type Spec struct {
	Image        string // its id
	MemoryBytes  int64
	ScratchBytes int64
	TmpBytes     int64
	ShmBytes     int64
	CPUs         float64
	Processes    int
	// Hosts are more names for localhost, with spaces between.
	Hosts string
	// NoHostsFile allows a box in which no name resolves.
	NoHostsFile bool

	// Guarded makes a box whose job waits for [Box.Keep].
	Guarded bool
	// Kept is what Keep will be given, for a back end that has KeepsAtStart.
	Kept *Kept

	// SetUp makes a box whose user is root and whose root is writable. It is on
	// Network, or on none if that is empty.
	SetUp   bool
	Network string

	// Beside makes a service, which shares that box's localhost. It can write to
	// its image's volumes and to Writable, a list with colons between.
	Beside   Box
	Writable string
}

// Kept is the files that a job must not change.
type Kept struct {
	// Files are the tree's regular ones, from Scratch, the most important first.
	Files    []string
	HasLinks bool
	// Send writes what the keeper script reads.
	Send func(io.Writer) error
	// IsStock says that more will follow, so that the keeper stays.
	IsStock bool
}

// Info describes a back end and the machine that runs its boxes.
type Info struct {
	Name        string
	Runtime     string
	CPUs        int
	MemoryBytes int64
	Unenforced  []string
	// KeepsAtStart says that a guarded box is made for one job, and so is never pooled.
	// No box of such a back end is given files while it waits.
	KeepsAtStart bool
	// Jobs, if set, is how many may run at once, whatever their size.
	Jobs int
	// StartTimeout, if set, replaces the manager's own bound on a start.
	StartTimeout time.Duration
	// NoServices says why a box cannot be started beside another, if it cannot.
	NoServices string
}

// A Backend starts boxes.
type Backend interface {
	Info() Info
	// Resolve describes the image's present content, fetching it if need be.
	Resolve(ctx context.Context, image string, progress func(string)) (Image, error)
	// Start copies the box's output to the two writers until it is Done.
	Start(ctx context.Context, spec Spec, stdout, stderr io.Writer) (Box, error)
	// Sweep removes the boxes of owners that have died.
	Sweep(ctx context.Context) error
	Close() error
}

// A Box is one started sandbox. Writes go to the supervisor's stdin.
type Box interface {
	io.Writer
	// Done is closed once all output has been copied.
	Done() <-chan struct{}
	// Keep puts files in a guarded box, and reports whether all of them are safe
	// from the job. Unless they are a stock, nothing that could change them outlives it.
	Keep(ctx context.Context, kept *Kept) (all bool, err error)
	// Exec runs a command beside the supervisor and returns the status that
	// the back end itself saw. It serves boxes whose supervisor is not shielded.
	Exec(ctx context.Context, argv []string, stdout, stderr io.Writer) (int, error)
	// OutOfMemory is the back end's own word on a kill at the memory limit.
	OutOfMemory(ctx context.Context) bool
	// PeakBytes is the most memory seen in use, or 0 if it was not watched.
	PeakBytes() int64
	// Remove ends the box, and any Write that is blocked on it.
	Remove()
}

// A Tenant is a box that others can take away, in such a way that its job seems to end by itself.
type Tenant interface {
	// Confirm fails unless the box was left alone until now. It names the
	// ceilings that this box lacked, beyond the back end's.
	Confirm(ctx context.Context) (unenforced []string, err error)
}

const (
	// Nobody is a job's user and group.
	Nobody = 65534
	// KeeperUID owns what a job must not change. It is as powerless as the job's.
	KeeperUID = 65533
)

// NamesGVisor reports whether a runtime's names say that it is gVisor.
func NamesGVisor(names string) bool {
	names = strings.ToLower(names)
	return strings.Contains(names, "runsc") || strings.Contains(names, "gvisor")
}
