package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"crosscheck/internal/phrase"
)

// A prompter holds the terminal in raw mode until it is closed, so that not even
// a key pasted ahead of its question is echoed.
type prompter struct {
	ctx      context.Context
	terminal *term.Terminal
	before   *term.State
}

func openPrompter(ctx context.Context) (*prompter, error) {
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, fmt.Errorf("hide what is typed: %w (pipe the key to --key-stdin)", err)
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "")
	if width, height, err := term.GetSize(int(os.Stdin.Fd())); err == nil && width > 0 {
		_ = terminal.SetSize(width, height)
	}
	return &prompter{ctx, terminal, before}, nil
}

func (p *prompter) close() {
	_ = term.Restore(int(os.Stdin.Fd()), p.before) // it fails only if the terminal has gone
	fmt.Fprintln(os.Stderr)
}

func (p *prompter) say(text string) { fmt.Fprintln(p.terminal, phrase.Inert(text)) }

func (p *prompter) ask(question, suggested string) (string, error) {
	if suggested != "" {
		question += " [" + suggested + "]"
	}
	p.terminal.SetPrompt(phrase.Inert(question) + ": ")
	answer, err := p.read(p.terminal.ReadLine)
	return cmp.Or(answer, suggested), err
}

func (p *prompter) askHidden(question string) (string, error) {
	return p.read(func() (string, error) { return p.terminal.ReadPassword(question + ": ") })
}

func (p *prompter) read(line func() (string, error)) (string, error) {
	answer, err := unlessInterrupted(p.ctx, line)
	if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
		return "", errors.New("setup was stopped, and nothing was saved")
	}
	return strings.TrimSpace(answer), nil
}
