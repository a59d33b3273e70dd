//go:build unix

package cmd

import (
	"os/signal"
	"syscall"
)

// allowBackgroundReads makes a background job's read from the terminal fail, where it would
// otherwise suspend the process.
func allowBackgroundReads() { signal.Ignore(syscall.SIGTTIN) }
