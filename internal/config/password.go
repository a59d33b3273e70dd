package config

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"
)

var errNoTerminal = errors.New("there is no terminal to ask at")

// password asks for what the setting given lacks. remedy says how to do without asking.
func (r *resolver) password(given value, owner, remedy string) (string, error) {
	password, err := "", errNoTerminal
	if r.Ask != nil {
		password, err = r.Ask("Password for " + owner + ": ")
	}
	switch {
	case errors.Is(err, errNoTerminal):
		return "", given.errorf("a password is needed, and %w: %s", err, remedy)
	case err != nil:
		return "", given.errorf("no password was given")
	}
	return password, nil
}

// AskAtTerminal reads a password without echo, if stdin and stderr are a terminal. The
// terminal is raw meanwhile, so Ctrl-C is an answer, and cannot leave the echo off.
func AskAtTerminal(prompt string) (string, error) {
	stdin := int(os.Stdin.Fd())
	if !term.IsTerminal(stdin) || !term.IsTerminal(int(os.Stderr.Fd())) {
		return "", errNoTerminal
	}
	before, err := term.MakeRaw(stdin)
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(console{os.Stderr}, "").ReadPassword(prompt)
	if err != nil {
		_, _ = os.Stderr.WriteString("\r\n")
	}
	return password, errors.Join(err, term.Restore(stdin, before))
}

type console struct{ io.Writer }

// Read takes a byte at a time, to leave what was typed after the password.
func (console) Read(p []byte) (int, error) { return os.Stdin.Read(p[:min(len(p), 1)]) }
