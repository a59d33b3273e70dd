package commands

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// oldVersionArg is ZooKeeper 3.4's way to give a version.
var oldVersionArg = Arg{Name: "VERSION", Optional: true, Hidden: true}

// takeOldVersion reads a last argument as the version, which zkCli would ignore.
func (c *Call) takeOldVersion(rest []string, version *decimal[int32]) error {
	if len(rest) > 1 || len(rest) == 1 && (version.given || version.Set(rest[0]) != nil) {
		return c.command.tooManyWords(c.Args)
	}
	return nil
}

func setCommand() *Command {
	return &Command{
		Name:    "set",
		Summary: "Replace a node's data",
		Details: "Quote a value that has spaces. ZooKeeper 3.4's `set PATH DATA VERSION` checks the version too.",
		Args:    []Arg{pathArg, {Name: "DATA", Kind: DataArg, Optional: true}, oldVersionArg},
		Effect:  Write,
		Queued:  true,
		InTxn:   true,
		Examples: []Example{
			{Line: `set -v 0 /app/config '{"port": 8081}'`, About: "only if nobody has changed it yet"},
			{Line: `set /app/config $'line one\nline two'`, About: "with escapes"},
			{Line: "set -w /app/config mine", About: "and tell me when somebody changes it"},
		},
		Bind: bindSet,
	}
}

func bindSet(flags *pflag.FlagSet) Action {
	withStat := statFlag(flags)
	version := versionFlag(flags, "write only if the data's version is `N`")
	inBase64 := flags.BoolP("base64", "b", false, "the data is in base64")
	watch := flags.BoolP("watch", "w", false, "after writing, print the next change to the data")
	source := dataFlag(flags)
	return func(ctx context.Context, c *Call) error {
		path := c.Args[0]
		switch {
		case len(c.Args) == 1 && !source.fromFile():
			return c.command.usageError("set needs DATA or --file")
		case len(c.Args) > 1 && source.fromFile():
			return c.command.usageError("Give either DATA or --file, not both")
		}
		data, rest, err := source.take(ctx, c, c.Args[1:])
		if err != nil {
			return err
		}
		if err := c.takeOldVersion(rest, version); err != nil {
			return err
		}
		if *inBase64 {
			if data, err = base64.StdEncoding.DecodeString(string(data)); err != nil {
				return fmt.Errorf("-b needs data in base64: %w", err)
			}
		}
		c.alone = *watch
		write := wire.Request{Op: wire.OpSetData, Path: path, Data: data, Version: version.value}
		return c.Send(write, func(r wire.Response, err error) error {
			if errors.Is(err, wire.ErrBadVersion) && len(rest) > 0 {
				return fmt.Errorf("%w\nThe last word was taken as a version. %s", err, c.command.quotingHint(c.Args))
			}
			if err == nil {
				err = c.emitStat(path, r.Stat, *withStat)
			}
			if err == nil && *watch {
				err = c.watchAfter(ctx, path, r.Stat)
			}
			return err
		})
	}
}

// watchAfter leaves a data watch, and reports a change that came between the write and the watch.
func (c *Call) watchAfter(ctx context.Context, path string, written wire.Stat) error {
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	switch stat, err := zk.Stat(ctx, path, c.userWatcher()); {
	case errors.Is(err, wire.ErrNoNode):
		c.Announce(output.EventOf(wire.Event{Type: wire.EventNodeDeleted, Path: path}), c.JSON)
	case err != nil:
		return fmt.Errorf("%w\nThe data was written, but no watch was left.", err)
	case stat.Mzxid != written.Mzxid:
		c.Announce(output.EventOf(wire.Event{Type: wire.EventNodeDataChanged, Path: path}), c.JSON)
	}
	return nil
}
