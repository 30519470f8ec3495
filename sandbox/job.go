// Package sandbox runs untrusted commands in throwaway containers.
//
// Start with [New] and [Manager.Run]. A job gets a container of its own, with
// no network, no host file and no inherited variable, and cannot forge its
// status. A [Result] says how the command ended; an error means that there is
// no result. Unless the engine's runtime says otherwise, the kernel is shared.
package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"crosscheck/internal/shell"
	"crosscheck/sandbox/internal/box"
)

// ErrRefused is wrapped by errors that blame the job and not the sandbox, such
// as an empty command. Nothing ran.
var ErrRefused = box.ErrRefused

// ErrNoProgram is wrapped by the error for a command that its image lacks.
var ErrNoProgram = errors.New("no program")

const (
	// WorkDir is the folder that holds a job's files, and where its command starts.
	WorkDir = box.Scratch + "/work"
	// ToolsDir holds Job.Tools.
	ToolsDir = box.Scratch + "/tools"
	// ReportsDir starts empty, and is for files that are not the tree's.
	ReportsDir = box.Scratch + "/reports"
)

// A Job is one command to run on one set of files.
type Job struct {
	// Image is the environment. The local back end takes none.
	Image string
	// Base and Overlay are the files. The overlay wins where both name a path.
	Base    Tree
	Overlay []File
	// ReadOnly names files of Base and Overlay, from WorkDir, that the job can
	// neither change nor replace. If it names any, the same goes for Tools. Where
	// that cannot be had for all, the first come first, the job still runs, and
	// Isolation.Unenforced holds [UnenforcedReadOnly].
	ReadOnly []string
	// Tools are the caller's own files, with paths from ToolsDir.
	Tools []File
	Cmd   []string
	// Dir is where the command starts, from WorkDir.
	Dir string
	// Before is shell that runs first, with the command in "$@". It can set
	// variables, and its time and output count as the command's.
	Before string
	// Installs says that Before may supply the command's program, so that its
	// absence from the image is no error.
	Installs bool
	// Path lists folders to put in front of PATH.
	Path []string
	// Env adds to the image's own variables.
	Env   map[string]string
	Stdin []byte
	// CombineOutput sends stderr to Result.Stdout, in the order written.
	CombineOutput bool
	Limits        Limits
	// Collect names files and folders to bring back once the command has exited.
	Collect []string
	// Reports are patterns with *, from WorkDir or under ReportsDir, of files to
	// bring back however the command ends.
	Reports []string
	// Watch, if set, gets all of stdout as it arrives. It must not block.
	Watch io.Writer
	// Services are started and ready before the command. They need an engine.
	Services []Service
	// NoHostsFile lets a container start sooner, and then "localhost" may not
	// resolve in it. It is ignored if there are Services.
	NoHostsFile bool
	// Progress, if set, hears about pulls and waits.
	Progress func(message string)
}

// A Tree is a set of files, named by a hash of its content.
type Tree struct {
	Hash  string
	Files []File
	// Source, if set, names where such trees come from, so that waiting containers
	// can be given the files beforehand. It promises that the bytes behind a Content
	// never change. They may be read after the job, and a failure then is harmless.
	Source string
	// Unsteady names the files that are not worth giving beforehand.
	Unsteady map[string]bool
}

// A File is a regular file or a symlink, whose content is its target.
type File struct {
	// Path is slash-separated and relative to WorkDir.
	Path string
	Mode fs.FileMode
	// Content is nil for a file that an overlay deletes.
	Content *io.SectionReader
	// ModTime orders a tree's files: the job sees which is newer, but not when.
	ModTime time.Time
}

// TextFile returns a regular file that anyone may run.
func TextFile(path, text string) File {
	return File{Path: path, Mode: 0o755, Content: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))}
}

// Limits are a job's ceilings. A zero field takes the default in brackets.
type Limits struct {
	Timeout  time.Duration // from the start of the command [10 minutes]
	MemoryMB int           // beyond the staged files [2048]
	// DiskMB bounds each scratch folder. Scratch files count as memory, so it is
	// lowered to half of MemoryMB, which tells a full disk from full memory. [1024]
	DiskMB    int
	OutputMB  int     // stdout and stderr together [16]
	CPUs      float64 // [4, or all that there are]
	Processes int     // threads included [512]
}

// An Outcome is how a command ended.
type Outcome string

// The outcomes. The zero value is none of them.
const (
	Exited      Outcome = "exited"
	Timeout     Outcome = "timeout"
	OutOfMemory Outcome = "oom"
	OutputLimit Outcome = "output_limit"
	DiskFull    Outcome = "disk_full"
)

// A Result is what became of a job that ran.
type Result struct {
	Outcome Outcome
	// ExitCode is -1 for a command that was stopped before it exited.
	ExitCode int
	// Stdout and Stderr keep the head and the tail of long output, and say so.
	Stdout, Stderr string
	// HitProcessLimit reports that a fork was refused, where that can be seen.
	HitProcessLimit bool
	// ReplacedReadOnly reports that the command put another file in the place of
	// one of Job.ReadOnly, as gVisor allows. ExitCode is then never 0.
	ReplacedReadOnly bool
	// Collected holds the regular files that Job.Collect found, by path.
	Collected map[string][]byte
	// Reports holds those that Job.Reports found, by absolute path.
	Reports map[string][]byte
	Elapsed time.Duration
	// Limits are those that applied, defaults filled in.
	Limits    Limits
	Isolation Isolation
}

// Isolation says what a job ran in.
type Isolation struct {
	Backend string `json:"backend"`
	Runtime string `json:"runtime"`
	Image   string `json:"image"`
	ImageID string `json:"image_id,omitempty"`
	// Unenforced names the ceilings that this back end could not apply.
	Unenforced []string `json:"unenforced,omitempty"`
}

// UnenforcedReadOnly says that the job may have been able to change some of
// Job.ReadOnly.
const UnenforcedReadOnly = "read_only"

// maxArgumentBytes is the most that Linux passes as one argument.
const maxArgumentBytes = 128<<10 - 1

func (j Job) check() error {
	if len(j.Cmd) == 0 || j.Cmd[0] == "" || j.Cmd[0][0] == '-' {
		return refusal("the command must start with a program's name")
	}
	for i, arg := range j.Cmd {
		if len(arg) > maxArgumentBytes || strings.ContainsRune(arg, 0) {
			return refusal("argument %d holds a NUL or is over 128 KB: put it in a file", i)
		}
	}
	for name, value := range j.Env {
		if !shell.IsVariable(name) || strings.ContainsRune(value, 0) {
			return refusal("%q cannot be set as a variable", name)
		}
	}
	for _, name := range j.Collect {
		if !isLocalPath(name) {
			return refusal("cannot collect %q: give a path inside the job's folder", name)
		}
	}
	for _, pattern := range j.Reports {
		if !isLocalPath(strings.TrimPrefix(pattern, ReportsDir+"/")) {
			return refusal("cannot collect %q: give a path inside the job's folder", pattern)
		}
	}
	if j.Dir != "" && j.Dir != "." && !isLocalPath(j.Dir) {
		return refusal("the folder %q is outside the job's", j.Dir)
	}
	l := j.Limits
	if l.Timeout < 0 || l.MemoryMB < 0 || l.DiskMB < 0 || l.OutputMB < 0 || l.CPUs < 0 || l.Processes < 0 {
		return refusal("a limit is negative")
	}
	return nil
}

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}
