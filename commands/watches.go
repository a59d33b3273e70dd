package commands

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

func addWatchCommand() *Command {
	return &Command{
		Name:    "addWatch",
		Summary: "Print every event at a node or below it, from now on",
		Details: "The node need not exist. PERSISTENT reports one node's data and children; PERSISTENT_RECURSIVE reports " +
			"each creation, change and deletion in the subtree. What happens while the connection is down is missed; `watch` reports that too.",
		Args:   []Arg{pathArg},
		Effect: Read,
		Examples: []Example{
			{Line: "addWatch /app", About: "the whole subtree"},
			{Line: "addWatch -m PERSISTENT /app/workers", About: "one node and its list of children"},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			mode := flags.StringP("mode", "m", "PERSISTENT_RECURSIVE", "`MODE` is PERSISTENT or PERSISTENT_RECURSIVE")
			return func(ctx context.Context, c *Call) error {
				kinds := map[string]wire.WatchKind{"PERSISTENT": wire.WatchPersistent, "PERSISTENT_RECURSIVE": wire.WatchRecursive}
				kind, ok := kinds[strings.ToUpper(*mode)]
				if !ok {
					return c.command.usageError("-m must be PERSISTENT or PERSISTENT_RECURSIVE")
				}
				zk, err := c.Client(ctx)
				if err != nil {
					return err
				}
				return zk.AddWatch(ctx, c.Args[0], kind, c.userWatcher())
			}
		},
	}
}

func removeWatchesCommand() *Command {
	return &Command{
		Name:    "removewatches",
		Summary: "Remove the watches that -w or addWatch left on a node",
		Args:    []Arg{pathArg},
		Effect:  Read,
		Examples: []Example{
			{Line: "get -w /app/config", About: "leave a data watch"},
			{Line: "removewatches /app/config -d", About: "and take it back"},
		},
		Bind: bindRemoveWatches,
	}
}

func bindRemoveWatches(flags *pflag.FlagSet) Action {
	asked := [...]*bool{
		wire.WatchChildren:   flags.BoolP("children", "c", false, "the child watch"),
		wire.WatchData:       flags.BoolP("data", "d", false, "the data watch"),
		wire.WatchPersistent: flags.BoolP("persistent", "p", false, "the persistent watch"),
		wire.WatchRecursive:  flags.BoolP("recursive", "r", false, "the persistent recursive watch"),
		wire.WatchAny:        flags.BoolP("any", "a", false, "all of them, which is the default"),
	}
	local := flags.BoolP("local", "l", false, "remove them here even if no server can be reached")
	return func(ctx context.Context, c *Call) error {
		var kinds []wire.WatchKind
		for kind, flag := range asked {
			if flag != nil && *flag {
				kinds = append(kinds, wire.WatchKind(kind))
			}
		}
		if len(kinds) == 0 || *asked[wire.WatchAny] {
			kinds = []wire.WatchKind{wire.WatchAny}
		}
		zk, err := c.Client(ctx)
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			err = errors.Join(err, zk.RemoveWatches(ctx, c.Args[0], kind, c.userWatcher(), *local))
		}
		return err
	}
}

type printWatchesValue struct {
	On bool `json:"printwatches"`
}

func (v printWatchesValue) Text(w *output.Writer) {
	if v.On {
		w.Println("printwatches is on")
	} else {
		w.Println("printwatches is off")
	}
}

func printWatchesCommand() *Command {
	return &Command{
		Name:     "printwatches",
		Summary:  "Show or hide watch events",
		Args:     []Arg{{Name: "on|off", Optional: true, Choices: []string{"on", "off"}}},
		Examples: []Example{{Line: "printwatches off", About: "keep the watches, but be quiet"}},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			switch setting := strings.ToLower(c.Arg(0, "")); {
			case len(c.Args) == 0:
				return c.Emit(printWatchesValue{!c.eventsMuted.Load()})
			case setting != "on" && setting != "off":
				return c.command.usageError("printwatches takes on or off")
			default:
				c.eventsMuted.Store(setting == "off")
				return c.EmitJSON(printWatchesValue{setting == "on"})
			}
		}),
	}
}
