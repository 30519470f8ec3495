package verify

import (
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/environment"
	"crosscheck/internal/workspace"
	"crosscheck/sandbox"
)

func renamed(err error, from, to string) error {
	if from == "" || !strings.Contains(err.Error(), from) {
		return err
	}
	return reworded{err, strings.ReplaceAll(err.Error(), from, to)}
}

// A reworded error is still of its cause's kind.
type reworded struct {
	cause error
	text  string
}

func (e reworded) Error() string { return e.text }

func (e reworded) Unwrap() error { return e.cause }

// VerdictOf tells the caller's mistakes from failures of the machinery.
func VerdictOf(err error) Verdict {
	if _, bad := errors.AsType[inputError](err); bad || errors.Is(err, workspace.ErrInput) || errors.Is(err, sandbox.ErrRefused) || errors.Is(err, environment.ErrRefused) {
		return Invalid
	}
	return Error
}

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// BadInput marks err as the caller's mistake.
func BadInput(err error) error { return inputError{err} }

func invalid(format string, args ...any) error { return BadInput(fmt.Errorf(format, args...)) }

// WithOutput adds the end of what a failed build printed to its error.
func WithOutput(err error) error {
	const lines = 20
	if failure, ok := errors.AsType[*environment.Failure](err); ok {
		output := strings.Split(strings.TrimSpace(failure.Output), "\n")
		return fmt.Errorf("%w. Its output ends:\n%s", err, strings.Join(output[max(0, len(output)-lines):], "\n"))
	}
	return err
}
