package commands

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/wire"
)

func queueCommand() *Command {
	return &Command{
		Name:    "queue",
		Summary: "Put an item on a queue, or take the oldest",
		Details: "`queue take` waits for an item, removes it and prints it. No item is taken twice. " +
			"It is the queue of Curator's SimpleDistributedQueue.",
		Args:   []Arg{{Name: "put|take", Choices: []string{"put", "take"}}, pathArg, {Name: "DATA", Kind: DataArg, Optional: true}},
		Effect: Write,
		Live:   true,
		Examples: []Example{
			{Line: `queue put /app/jobs "resize 42"`, About: "add an item"},
			{Line: "queue take /app/jobs --wait 5s", About: "take one, or fail after five seconds"},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			return queueFlags{
				data: dataFlag(flags),
				wait: bindWait(flags, "give up taking after `DURATION`; 0 tries once"),
				raw:  flags.Bool("raw", false, "print the item's exact bytes, without a newline"),
			}.run
		},
	}
}

type queueFlags struct {
	data dataSource
	wait *waitFlag
	raw  *bool
}

func (f queueFlags) run(ctx context.Context, c *Call) error {
	switch verb, hasData := c.Args[0], len(c.Args) > 2; {
	case verb != "put" && verb != "take":
		return c.command.usageError("queue needs put or take first")
	case verb == "take" && (hasData || f.data.fromFile()):
		return c.command.usageError("queue take takes no data")
	case verb == "take":
		return f.take(ctx, c)
	case f.wait.given || *f.raw:
		return c.command.usageError("--wait and --raw are for queue take")
	case hasData == f.data.fromFile():
		return c.command.usageError("queue put needs either DATA or --file")
	default:
		return f.put(ctx, c)
	}
}

func (f queueFlags) put(ctx context.Context, c *Call) error {
	data, _, err := f.data.take(ctx, c, c.Args[2:])
	if err != nil {
		return err
	}
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	path, err := p.Put(ctx, c.Args[1], data)
	if err != nil {
		return err
	}
	return c.EmitJSON(pathValue{path})
}

func (f queueFlags) take(ctx context.Context, c *Call) error {
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	dir := c.Args[1]
	return f.wait.bound(ctx, p, "an item in "+dir, func(ctx context.Context, p recipe.Participant) error {
		item, err := p.Take(ctx, dir)
		if err != nil {
			return err
		}
		value := itemValue{wire.Join(dir, item.Name), output.DataOf(item.Data), *f.raw}
		if err := cmp.Or(c.Emit(value), c.Printer.Flush()); err != nil { // not wrapped: a closed pipe would then hide the message
			return fmt.Errorf("%s has left the queue, but could not be printed: %s", value.Path, err.Error())
		}
		return nil
	})
}

type itemValue struct {
	Path string `json:"path"`
	output.Data
	raw bool
}

func (v itemValue) Text(w *output.Writer) {
	if v.raw && !w.Terminal() {
		w.Print(string(v.Bytes()))
	} else {
		w.Data(v.Bytes())
	}
}

func barrierCommand() *Command {
	return &Command{
		Name:    "barrier",
		Summary: "Wait until N sessions are waiting",
		Details: "Then those N go on together, and the barrier is ready for the next N. One that gives up or whose session ends no longer counts.",
		Args:    []Arg{pathArg, {Name: "N"}},
		Effect:  Write,
		Live:    true,
		Examples: []Example{
			{Line: "barrier /app/start 1 --wait 1m", About: "with 3 for 1, wait up to a minute for two others"},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			wait := bindWait(flags, "give up after `DURATION`")
			return func(ctx context.Context, c *Call) error { return passBarrier(ctx, c, wait) }
		},
	}
}

func passBarrier(ctx context.Context, c *Call, wait *waitFlag) error {
	dir := c.Args[0]
	parties, err := strconv.Atoi(c.Args[1])
	if err != nil || parties < 1 || parties > recipe.MaxParties {
		return c.command.usageError(fmt.Sprintf("N must be a number from 1 to %d", recipe.MaxParties))
	}
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	return wait.bound(ctx, p, "the barrier "+dir, func(ctx context.Context, p recipe.Participant) error {
		if err := p.Barrier(ctx, dir, parties); err != nil {
			return err
		}
		return c.EmitJSON(pathValue{dir})
	})
}

func nextIDCommand() *Command {
	return &Command{
		Name:     "nextid",
		Summary:  "Print a unique id that sorts after all earlier ones",
		Details:  "It is ten digits from the sequence counter of PATH. There may be gaps, and deleting PATH starts it again.",
		Args:     []Arg{pathArg},
		Effect:   Write,
		Examples: []Example{{Line: "nextid /app/orders", About: "number an order"}},
		Bind: noFlags(func(ctx context.Context, c *Call) error {
			p, err := c.participant(ctx)
			if err != nil {
				return err
			}
			id, err := p.NextID(ctx, c.Args[0])
			if err != nil {
				return err
			}
			return c.Emit(idValue{c.Args[0], id})
		}),
	}
}

type idValue struct {
	Path string `json:"path"`
	ID   string `json:"id"`
}

func (v idValue) Text(w *output.Writer) { w.Println(v.ID) }
