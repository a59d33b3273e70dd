package commands

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/syntax"
)

func lockCommand() *Command {
	return &Command{
		Name:    "lock",
		Summary: "Take a lock, and hold it or run a program under it",
		Details: "Waiters get the lock in the order that they asked. It is the lock of Curator's InterProcessMutex, " +
			"or with --read or --write of its InterProcessReadWriteLock.\n\n" +
			"COMMAND runs without a shell, gets gozk's signals and a fencing token in GOZK_LOCK_TOKEN, and its exit status is gozk's. " +
			"If the lock is lost or the ensemble stops answering, it and its children are stopped before the session can expire.\n\n" +
			"Without COMMAND, `gozk exec lock PATH` holds until it gets a signal. The prompt and scripts go on, and hold until `unlock`; " +
			"a script stops if the lock is lost.",
		Args:   []Arg{pathArg, programArg},
		Effect: Write,
		Live:   true,
		Examples: []Example{
			{Line: "lock /app/backup --wait 30s -- sleep 0.1", About: "run a program, on one machine at a time"},
			{Line: "lock /app/deploy", About: "hold until `unlock`"},
			{Line: "lock --read /app/schema", About: "share with other readers"},
		},
		Bind: bindLock,
	}
}

func bindLock(flags *pflag.FlagSet) Action {
	read := flags.Bool("read", false, "take the shared side of a read-write lock")
	write := flags.Bool("write", false, "take its exclusive side")
	wait := bindWait(flags, "give up after `DURATION`; 0 tries once")
	id := flags.String("id", "", "the owner that locks shows is `ID`, not HOST:PID")
	return func(ctx context.Context, c *Call) error {
		path, kind, manner := c.Args[0], recipe.Mutex, ""
		switch {
		case *read && *write:
			return c.command.usageError("Give either --read or --write, not both")
		case *read:
			kind, manner = recipe.Read, " for reading"
		case *write:
			kind, manner = recipe.Write, " for writing"
		}
		return c.assume(ctx, &role{
			path: path, what: "the lock " + path, giveUp: "unlock " + syntax.Quote(path), wait: wait,
			event: "locked", gained: "Locked " + path + manner,
			take: func(ctx context.Context, p recipe.Participant) (*recipe.Hold, error) {
				return p.Acquire(ctx, path, kind, cmp.Or(*id, defaultOwner()))
			},
		})
	}
}

func unlockCommand() *Command {
	return &Command{
		Name:    "unlock",
		Summary: "Release a lock that this session holds",
		Args:    []Arg{pathArg},
		Effect:  Write,
		Examples: []Example{
			{Line: "lock /app/deploy", About: "take a lock"},
			{Line: "unlock /app/deploy", About: "and let the next in line have it"},
		},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			return c.giveUp(c.Args[0], "This session does not hold the lock "+c.Args[0])
		}),
	}
}

func locksCommand() *Command {
	return &Command{
		Name:    "locks",
		Summary: "Show who holds a lock or the lead, and who waits",
		Details: "It knows the nodes of gozk, Curator, kazoo and go-zookeeper. The age counts from when the contender joined the line.",
		Args:    []Arg{pathArg},
		Effect:  Read,
		Examples: []Example{
			{Line: "lock /app/deploy --id release-42", About: "take a lock"},
			{Line: "locks /app/deploy", About: "and see it held"},
		},
		Bind: noFlags(showLocks),
	}
}

func showLocks(ctx context.Context, c *Call) error {
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	line, err := p.Contenders(ctx, c.Args[0])
	if err != nil {
		return err
	}
	if len(line) == 0 && c.Printer.Err.Terminal {
		c.Notef("Nobody holds or waits for %s", c.Args[0])
	}
	rows := make(contenderTable, len(line))
	for i, contender := range line {
		rows[i] = contenderValue{
			State: "waits", Kind: contender.Kind, Owner: string(contender.Data), Session: output.Hex(contender.Stat.EphemeralOwner),
			Ctime: contender.Stat.Ctime, Token: contender.Stat.Czxid, Name: contender.Name,
		}
		if contender.Holds {
			rows[i].State = "holds"
		}
	}
	return emitRows(c, rows, rows)
}

type contenderValue struct {
	State   string      `json:"state"`
	Kind    recipe.Kind `json:"kind"`
	Owner   string      `json:"owner"`
	Session output.Hex  `json:"session"`
	Ctime   int64       `json:"ctime"`
	Token   int64       `json:"token,string"`
	Name    string      `json:"name"`
}

func (v contenderValue) Text(w *output.Writer) { contenderTable{v}.Text(w) }

type contenderTable []contenderValue

func (t contenderTable) Text(w *output.Writer) {
	if len(t) == 0 {
		return
	}
	rows := [][]output.Cell{output.Header("STATE", "KIND", "OWNER", "SESSION", "AGE", "TOKEN")}
	for _, v := range t {
		style := output.Warning
		if v.State == "holds" {
			style = output.Good
		}
		age := max(0, time.Since(time.UnixMilli(v.Ctime))).Round(time.Second)
		rows = append(rows, []output.Cell{
			{Text: v.State, Style: style}, {Text: string(v.Kind)}, {Text: cmp.Or(v.Owner, "-"), Style: output.Name},
			{Text: v.Session.String()}, {Text: age.String()}, {Text: strconv.FormatInt(v.Token, 10)},
		})
	}
	w.Table(rows)
}
