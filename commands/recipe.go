package commands

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/recipe"
)

// participant returns the session as recipes use it. The prompt says when it has to wait.
func (c *Call) participant(ctx context.Context) (recipe.Participant, error) {
	zk, err := c.Client(ctx)
	p := recipe.Participant{Client: zk}
	if c.AtPrompt() && c.command.Effect >= Write {
		p.Trace.Waits = func(string) { c.Printer.Progress("Waiting; Ctrl-C gives up") }
	}
	return p, err
}

// defaultOwner names this process to whoever looks at its locks.
func defaultOwner() string {
	host, _ := os.Hostname() // the process id alone still helps
	return fmt.Sprintf("%s:%d", host, os.Getpid())
}

// A waitFlag is a recipe's --wait.
type waitFlag struct{ duration }

func bindWait(flags *pflag.FlagSet, usage string) *waitFlag {
	flag := &waitFlag{}
	flags.Var(flag, "wait", usage)
	return flag
}

// answerAllowance is how long past --wait a server may take to answer, so that --wait 0 can succeed.
const answerAllowance = 3 * time.Second

// bound gives wait the time that the flag allows. A nil flag allows any.
func (f *waitFlag) bound(ctx context.Context, p recipe.Participant, what string, wait func(context.Context, recipe.Participant) error) error {
	if f == nil || !f.given {
		return wait(ctx, p)
	}
	p.Deadline = time.Now().Add(f.value)
	ctx, cancel := context.WithDeadline(ctx, p.Deadline.Add(answerAllowance))
	defer cancel()
	switch err := wait(ctx, p); {
	case errors.Is(err, recipe.ErrTimeout):
		return fmt.Errorf("Timed out after %v waiting for %s", f.value, what)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("Timed out after %v waiting for %s: no answer from the ensemble", f.value, what)
	default:
		return err
	}
}
