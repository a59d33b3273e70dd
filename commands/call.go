package commands

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// A Call is one run of a command: its arguments, and its way to the server and the user.
type Call struct {
	*Session
	Args    []string
	Program []string // the words after --
	JSON    bool

	command *Command
	typed   []string // Args before paths were resolved
	writes  bool
	started time.Time
	request *request // what Send left to do
	alone   bool     // that request may not share a pipeline
}

// A request is a command's one exchange with the server, and what to do with the answer.
type request struct {
	wire.Request
	then    func(wire.Response, error) error
	parents []wire.Request // what a txn has to make first, for create -p
}

// Arg returns the argument at index, or fallback if it was left out.
func (c *Call) Arg(index int, fallback string) string {
	if index < len(c.Args) {
		return c.Args[index]
	}
	return fallback
}

// Writes declares that this run changes the server. It fails if writes are off, and holds
// the paths to the stricter rule for writes.
func (c *Call) Writes() error {
	if c.Target().Options.NoWrite {
		return fmt.Errorf("%s is refused: writes are off (--no-write)", c.command.Name)
	}
	if c.txn != nil && !c.command.InTxn {
		return c.notInTxn()
	}
	c.writes = true
	return c.resolvePaths()
}

// Do sends one request and waits for its answer.
func (c *Call) Do(ctx context.Context, r wire.Request) (wire.Response, error) {
	zk, err := c.Client(ctx)
	if err != nil {
		return wire.Response{}, err
	}
	return zk.Do(ctx, r)
}

// Send is how an action ends that has just one request to make. The session sends it after
// the action returns, perhaps in a pipeline, and gives the outcome to then.
func (c *Call) Send(r wire.Request, then func(wire.Response, error) error) error {
	c.request = &request{Request: r, then: then}
	return nil
}

// onSuccess makes a continuation for Send that passes any error on.
func onSuccess(then func(wire.Response) error) func(wire.Response, error) error {
	return func(response wire.Response, err error) error {
		if err != nil {
			return err
		}
		return then(response)
	}
}

// Emit prints a result on standard output.
func (c *Call) Emit(value output.Value) error { return c.Printer.Emit(value, c.JSON) }

// EmitJSON is Emit for a result that has no text, as zkCli's writes are silent.
func (c *Call) EmitJSON(value output.Value) error {
	if !c.JSON {
		return nil
	}
	return c.Emit(value)
}

// Notef prints a message on standard error.
func (c *Call) Notef(format string, args ...any) {
	c.Printer.Note(output.Plain, fmt.Sprintf(format, args...))
}

// Progressf shows a status line on a terminal, once the command has run for a second.
func (c *Call) Progressf(format string, args ...any) {
	if time.Since(c.started) > time.Second {
		c.Printer.Progress(fmt.Sprintf(format, args...))
	}
}

var errDeclined = errors.New("Cancelled; nothing was changed")

// Confirm asks a question at the prompt and fails unless the answer is yes. Scripts are not asked.
func (c *Call) Confirm(ctx context.Context, question string) error {
	if !c.AtPrompt() {
		return nil
	}
	_ = c.Printer.Flush() // a terminal that is gone fails the question too
	yes, err := c.terminal.Confirm(ctx, output.Escape(question))
	if err == nil && !yes {
		return errDeclined
	}
	return err
}

// Lend gives the terminal to a child process for the length of run.
func (c *Call) Lend(run func() error) error {
	if err := c.Printer.Flush(); err != nil {
		return err
	}
	if !c.AtPrompt() {
		return run()
	}
	return c.terminal.Lend(run)
}

// userWatcher returns the watcher whose events the user sees.
func (c *Call) userWatcher() *client.Watcher {
	c.watching = true
	c.eventsAsJSON.Store(c.JSON)
	return c.watcher
}
