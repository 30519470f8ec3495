// Package environment turns a project's recipe into an image, once.
//
// Start with [Builder.Ensure]. An environment's name is the hash of all that its
// set-up could read, tokens aside, so a commit that leaves the manifests alone
// rebuilds nothing. What set-up installs is trusted as much as its recipe is.
package environment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"crosscheck/images"
	"crosscheck/internal/config"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
	"crosscheck/sandbox"
)

const (
	// repository is the name of every environment, before its hash.
	repository = "crosscheck-env"
	// Profile is a script to which set-up can add variables for jobs.
	Profile = project.InstallDir + "/profile"

	labelKind    = "crosscheck.image"
	labelProject = "crosscheck.project"
	// labelParents names the images that a machine must have to work out this one's name.
	labelParents = "crosscheck.parents"
	lockPoll     = 100 * time.Millisecond
)

// A Builder holds what the operator has decided.
type Builder struct {
	Sandbox  *sandbox.Manager
	Settings config.SetUp
	Limits   config.Sandbox
	// Getenv finds the tokens.
	Getenv func(name string) string
	// Dir holds a lock for each environment, whose time is its last use.
	Dir string
	// InBackground leaves build caches to be built between calls.
	InBackground bool
}

// A Request asks for the environment of one recipe.
type Request struct {
	Recipe project.Recipe
	// Project is a label, for people.
	Project string
	// Trusted is asked before a set-up gets tokens.
	Trusted  func() (bool, error)
	Progress func(string)
}

// An Environment is an image that jobs can run on.
type Environment struct {
	// Name is empty if there was nothing to set up. ID is then Base's.
	Name, ID string
	Base     string
}

// A Failure is a set-up that ran and did not succeed.
type Failure struct {
	Ending, Output string
	// WithoutTokens says that the operator has tokens which it did not get.
	WithoutTokens bool
	// Files is all that it could read.
	Files []string
}

func (f *Failure) Error() string { return "set-up " + f.Ending }

// Ensure builds the environment unless the engine has it. Of the processes that
// share Dir, one builds and the others wait. With an error, it returns the base
// image if that could be had.
func (b *Builder) Ensure(ctx context.Context, req Request) (Environment, error) {
	baseName, base, err := b.baseImage(ctx, req)
	if err != nil {
		return Environment{Base: baseName}, err
	}
	env := Environment{ID: base.ID, Base: baseName}
	r := req.Recipe
	if len(r.Before)+len(r.Install)+len(r.After) == 0 {
		return env, nil
	}
	// The image is named by its content, and not by how it was chosen.
	r.Image, r.Version, r.Dockerfile = "", "", ""
	name := nameOf(r.Hash(), base.ID, base.Platform, b.publicVariables(r), images.File("pack.sh"))
	id, err := b.once(ctx, name, req.Progress, func() error { return b.setUp(ctx, name, baseName, base.ID, req) })
	if err == nil {
		env.Name, env.ID = name, id
	}
	return env, err
}

func nameOf(inputs ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(inputs) // strings always encode
	return fmt.Sprintf("%s:%x", repository, sum.Sum(nil)[:16])
}

func (b *Builder) lockPath(name string) string {
	return filepath.Join(b.Dir, strings.NewReplacer("/", "-", ":", "-").Replace(name)+".lock")
}

// once returns the id of the image called name, which build makes if need be.
func (b *Builder) once(ctx context.Context, name string, progress func(string), build func() error) (string, error) {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return "", err
	}
	_ = os.WriteFile(b.lockPath(name), nil, 0o600) // marks the use; at worst it is pruned early
	image, err := b.Sandbox.Find(ctx, name)
	if err != nil || image.ID != "" {
		return image.ID, err
	}

	lock := flock.New(b.lockPath(name))
	defer lock.Close()
	waiting := time.AfterFunc(time.Second, func() { progress("waiting for another call to build " + name) })
	_, err = lock.TryLockContext(ctx, lockPoll)
	if waiting.Stop(); err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("lock %s: %w", lock.Path(), err))
	}
	if image, err = b.Sandbox.Find(ctx, name); err != nil || image.ID != "" {
		return image.ID, err
	}
	start := time.Now()
	progress("building " + name + ", which later calls reuse")
	if err := build(); err != nil {
		return "", err
	}
	if image, err = b.Sandbox.Find(ctx, name); err == nil && image.ID == "" {
		err = fmt.Errorf("%s was removed as soon as it was built: try again", name)
	}
	if err == nil {
		progress(fmt.Sprintf("built %s (%d MB) in %.0f s", name, image.Bytes/1e6, time.Since(start).Seconds()))
	}
	return image.ID, err
}

func (b *Builder) setUp(ctx context.Context, name, baseName, baseID string, req Request) error {
	r := req.Recipe
	online := len(r.Install) > 0
	hasTokens, trusted := online && len(b.Settings.TokenVariables()) > 0, false
	var err error
	if hasTokens {
		if trusted, err = req.Trusted(); err != nil {
			return err
		}
	}
	access := access{env: map[string]string{}}
	if online {
		if access, err = b.access(trusted); err != nil {
			return err
		}
	}
	script := slices.Concat([]string{"mkdir -p " + shell.Quote("./"+r.Dir), "cd " + shell.Quote("./"+r.Dir)}, r.Before, r.Install, r.After)
	job := sandbox.Job{
		Image: baseID, Base: sandbox.Tree{Files: filesOf(r)}, Cmd: []string{"/bin/sh", "-e", sandbox.ToolsDir + "/setup.sh"},
		Tools: append(ToolFiles(r.Tools), append(ToolFiles(access.files), sandbox.TextFile("setup.sh", strings.Join(script, "\n")+"\n"))...),
		Env:   access.env, Before: access.before, Path: r.Path,
		CombineOutput: true, Watch: &progressLog{say: req.Progress}, Progress: req.Progress,
		Limits: b.setUpLimits(),
	}
	maps.Copy(job.Env, r.Env)
	result, err := b.Sandbox.SetUp(ctx, sandbox.SetUp{
		Job: job, Name: name, Labels: labels("environment", req.Project, baseName), Network: access.network, Secrets: access.secrets,
	})
	if err != nil {
		return fmt.Errorf("set-up: %w", err)
	}
	ending := map[sandbox.Outcome]string{
		sandbox.Exited:      fmt.Sprintf("exited with status %d", result.ExitCode),
		sandbox.Timeout:     fmt.Sprintf("was stopped after %v s (setup.timeout_s)", b.Settings.TimeoutS),
		sandbox.OutOfMemory: fmt.Sprintf("ran out of its %d MB of memory (setup.memory_mb)", b.Settings.MemoryMB),
		sandbox.DiskFull:    fmt.Sprintf("left over %d MB for jobs to copy (half of setup.memory_mb)", result.Limits.DiskMB),
		sandbox.OutputLimit: fmt.Sprintf("printed more than %d MB (sandbox.output_mb)", result.Limits.OutputMB),
	}[result.Outcome]
	if result.Outcome == sandbox.Exited && result.ExitCode == 0 {
		return nil
	}
	return &Failure{Ending: ending, Output: result.Stdout + result.Stderr, WithoutTokens: hasTokens && !trusted, Files: slices.Sorted(maps.Keys(r.Files))}
}

func (b *Builder) setUpLimits() sandbox.Limits {
	return sandbox.Limits{
		Timeout: b.timeout(), MemoryMB: b.Settings.MemoryMB, DiskMB: b.Settings.MemoryMB,
		OutputMB: max(b.Limits.OutputMB, 64), CPUs: b.Limits.CPUs, Processes: max(b.Limits.MaxProcesses, 2048),
	}
}

func (b *Builder) timeout() time.Duration {
	return time.Duration(b.Settings.TimeoutS * float64(time.Second))
}

func labels(kind, project string, parents ...string) map[string]string {
	return map[string]string{labelKind: kind, labelProject: project, labelParents: strings.Join(parents, " ")}
}

func filesOf(r project.Recipe) []sandbox.File {
	var files []sandbox.File
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		file := sandbox.TextFile(name, string(r.Files[name].Data))
		file.Mode = cmp.Or(r.Files[name].Mode, 0o644)
		files = append(files, file)
	}
	return files
}

// ToolFiles turns scripts, by name, into a job's tools.
func ToolFiles(scripts map[string]string) []sandbox.File {
	var files []sandbox.File
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		files = append(files, sandbox.TextFile(name, scripts[name]))
	}
	return files
}
