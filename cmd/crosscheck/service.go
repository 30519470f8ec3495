package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

// located adds the project root and the environment.
func (a *app) located(opts tools.Options) (tools.Options, error) {
	root, err := filepath.Abs(cmp.Or(a.root, os.Getenv("CLAUDE_PROJECT_DIR"), "."))
	if err != nil {
		return opts, badInput("find the working folder: %w (pass --root)", err)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return opts, badInput("the project root %s is not a folder: check --root and CLAUDE_PROJECT_DIR", root)
	}
	opts.Root, opts.Getenv, opts.Warn = root, os.Getenv, warn
	return opts, nil
}

// withService runs use on a service that has no container left afterwards.
func (a *app) withService(opts tools.Options, use func(*tools.Service) error) error {
	opts, err := a.located(opts)
	if err != nil {
		return err
	}
	service := tools.New(opts)
	defer func() {
		if err := service.Close(); err != nil {
			warn("could not shut down cleanly: " + err.Error())
		}
	}()
	return use(service)
}

// operate runs a command that is the operator's alone.
func (a *app) operate(opts tools.Options, use func(v *verify.Verifier, progress func(string)) error) error {
	return a.withService(opts, func(service *tools.Service) error { return service.Operate(a.progress, use) })
}

// typedDir resolves a --dir as the shell would, unless --root was typed too.
func (a *app) typedDir(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(a.root, dir)
	}
	return filepath.Abs(dir)
}

// typedPaths resolves a --dir, and more paths likewise, in place.
func (a *app) typedPaths(dir *string, more []string) (err error) {
	*dir, err = a.typedDir(*dir)
	for i := 0; i < len(more) && err == nil; i++ {
		more[i], err = a.typedDir(more[i])
	}
	return err
}

// readInput reads a file, or stdin for "-". It gives way to an interrupt, since
// a terminal or a pipe may never end.
func readInput(ctx context.Context, what, name string, maxBytes int) ([]byte, error) {
	data, err := unlessInterrupted(ctx, func() ([]byte, error) { return readAtMost(name, int64(maxBytes)+1) })
	if errors.Is(err, errInterrupted) {
		return nil, fmt.Errorf("%w while reading %s", err, what)
	}
	if err != nil {
		return nil, badInput("%s: %w (give a file's path, or - for stdin)", what, err)
	}
	if len(data) > maxBytes {
		return nil, badInput("%s is over the limit of %d MB: send less", what, maxBytes>>20)
	}
	return data, nil
}

func readAtMost(name string, maxBytes int64) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(io.LimitReader(os.Stdin, maxBytes))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes))
}
