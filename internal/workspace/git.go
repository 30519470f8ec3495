package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// gitTimeout ends a git that waits for ever, as on a FIFO named in its config.
const gitTimeout = 5 * time.Minute

// A repo is a folder in a git checkout, whose config may be hostile.
//
// Only commands that never convert or diff content run in it, so filters and
// diff drivers have no occasion to start. That rules out status, diff, archive
// and ls-files --modified.
type repo struct {
	top    string // the root of the checkout
	prefix string // the folder under top: "" or ending in "/"
}

// findRepo looks for .git at and above dir. Git's own search also accepts a
// folder laid out as a bare repository, which a commit can plant to pass off
// its own history as trusted.
func findRepo(dir string) (repo, bool) {
	prefix := ""
	for !IsCheckout(dir) {
		parent := filepath.Dir(dir)
		if parent == dir {
			return repo{}, false
		}
		dir, prefix = parent, filepath.Base(dir)+"/"+prefix
	}
	return repo{dir, spell(dir, prefix)}, true
}

func errNoRepository(dir string) error {
	return badInput("%s is not in a git repository (run this in a checkout)", dir)
}

// IsCheckout reports whether dir is the top of a checkout.
func IsCheckout(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
		return !errors.Is(err, os.ErrNotExist)
	}
	return err == nil && info.Mode().IsRegular()
}

// spell gives prefix the letter case that it has on disk. macOS opens any
// spelling, but git would list nothing under the wrong one.
func spell(top, prefix string) string {
	spelt := ""
	for part := range strings.FieldsFuncSeq(prefix, func(r rune) bool { return r == '/' }) {
		var names []string
		if dir, err := os.Open(filepath.Join(top, spelt)); err == nil {
			names, _ = dir.Readdirnames(-1)
			dir.Close()
		}
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, part) })
		if i >= 0 && !slices.Contains(names, part) {
			part = names[i]
		}
		spelt += part + "/"
	}
	return spelt
}

func (r repo) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager", "--no-optional-locks", "--no-replace-objects",
		"--work-tree=" + r.top, // overrides core.worktree
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=", // before git 2.36, "false" would be a program to run
		"-c", "core.untrackedCache=false",
		"-c", "core.commitGraph=false",
		"-c", "safe.bareRepository=explicit",
		"-c", "advice.graftFileDeprecated=false",
	}, args...)...)
	cmd.Dir = r.top
	cmd.WaitDelay = time.Second
	cmd.Env = []string{
		"LC_ALL=C",
		"GIT_ALLOW_PROTOCOL=", // unlike protocol.allow, the config cannot make exceptions
		"GIT_NO_LAZY_FETCH=1",
		"GIT_TERMINAL_PROMPT=0",
		"GIT_GRAFT_FILE=" + os.DevNull,
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.top),
	}
	// The operator's own config still supplies safe.directory and ignore rules.
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "SUDO_UID", "TMPDIR", "DEVELOPER_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// stream runs git and hands its output to read, which takes all of it or
// returns an error.
func (r repo) stream(ctx context.Context, stdin io.Reader, read func(*bufio.Reader) error, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout,
		badInput("git took over %v in %s (check that `git status` works there)", gitTimeout, r.top))
	defer cancel()
	var stderr lastWords
	cmd := r.command(ctx, args)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("start git in %s: %w (install git and put it on PATH)", r.top, err))
	}
	readErr := read(bufio.NewReaderSize(stdout, 32<<10))
	// Output that ends early is explained by git's status, so let it exit.
	cutShort := errors.Is(readErr, io.EOF) || errors.Is(readErr, io.ErrUnexpectedEOF)
	if readErr != nil && !cutShort {
		cancel()
		_ = cmd.Wait() // it was just killed
		return readErr
	}
	if err := cmd.Wait(); err != nil {
		return cmp.Or(context.Cause(ctx), r.explain(err, strings.TrimSpace(string(stderr))))
	}
	return readErr
}

func (r repo) explain(err error, stderr string) error {
	if strings.Contains(stderr, "dubious ownership") || strings.Contains(stderr, "unsafe repository") {
		return badInput("git refuses %s because another user owns it (if you trust it, run: git config --global --add safe.directory %q)", r.top, r.top)
	}
	if exitCode(err) < 0 {
		return fmt.Errorf("git in %s: %w (try again)", r.top, err)
	}
	return badInput("git in %s: %w: %q (check that `git status` works there, and fetch what a partial clone lacks)", r.top, err, stderr)
}

// exitCode returns the status of the git behind err, or -1 if it has none.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// ask returns the short answer of a command that says no with status 1.
func (r repo) ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	err = r.stream(ctx, nil, func(out *bufio.Reader) error {
		data, err := io.ReadAll(out)
		answer = strings.TrimSpace(string(data))
		return err
	}, args...)
	if exitCode(err) == 1 {
		return "", false, nil
	}
	return answer, err == nil, err
}

// records calls each for every NUL-terminated record that a command prints.
func (r repo) records(ctx context.Context, stdin io.Reader, each func(string) error, args ...string) error {
	return r.stream(ctx, stdin, func(out *bufio.Reader) error {
		for {
			record, err := out.ReadSlice(0)
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case errors.Is(err, bufio.ErrBufferFull):
				return badInput("%s holds a path of over %d bytes (remove it)", r.top, len(record))
			case err != nil:
				return err
			}
			if err := each(string(record[:len(record)-1])); err != nil {
				return err
			}
		}
	}, args...)
}

// pathspec limits a listing to the folder, whatever characters its name holds.
func (r repo) pathspec() []string {
	if r.prefix == "" {
		return nil
	}
	return []string{"--", ":(literal)" + r.prefix}
}

// ignored reports whether an ignore rule covers the folder.
func (r repo) ignored(ctx context.Context) (bool, error) {
	if r.prefix == "" {
		return false, nil
	}
	_, ignored, err := r.ask(ctx, "check-ignore", "--quiet", "--no-index", "--", "./"+r.prefix)
	return ignored, err
}

// lastWords keeps the end of git's stderr, where the fatal line is.
type lastWords []byte

func (w *lastWords) Write(p []byte) (int, error) {
	*w = append(*w, p...)
	*w = (*w)[max(0, len(*w)-4096):]
	return len(p), nil
}
