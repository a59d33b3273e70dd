package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/feed"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// A backgroundWatch is a `watch` that goes on while the prompt takes other commands.
type backgroundWatch struct {
	path      string
	recursive bool
	cancel    context.CancelFunc
	done      chan struct{}
}

func (c *Call) watchInBackground(ctx context.Context, connection client.Options, options feed.Options, decoded bool) error {
	options.Notice = func(message string) { c.notify(output.Warning, message) }
	options.Change = func(change feed.Change) error {
		if change.Type == wire.EventNone {
			return c.Emit(changeValueOf(change, decoded))
		}
		if !c.eventsMuted.Load() {
			c.Announce(changeValueOf(change, decoded), c.JSON)
		}
		return nil
	}
	changes, err := c.startFeed(ctx, connection, options, true)
	if err != nil {
		return err
	}
	c.stopWatches(options.Path) // the new flags replace the old
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	watch := backgroundWatch{options.Path, options.Recursive, cancel, make(chan struct{})}
	c.background = append(c.background, watch)
	go func() {
		defer crash.Guard()
		defer close(watch.done)
		defer changes.Close()
		if err := changes.Run(life); life.Err() == nil {
			c.notify(output.Bad, fmt.Sprintf("The watch on %s has ended: %v", watch.path, err))
		}
	}()
	return nil
}

func (w backgroundWatch) ended() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// stopWatches ends the background watch on path, or all of them if path is "".
func (s *Session) stopWatches(path string) {
	for _, watch := range s.background {
		if path == "" || path == watch.path {
			watch.cancel()
			defer func() { <-watch.done }() // so that they end side by side
		}
	}
}

type watchRow struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
}

func (r watchRow) Text(w *output.Writer) { watchTable{r}.Text(w) }

type watchTable []watchRow

func (t watchTable) Text(w *output.Writer) {
	var rows [][]output.Cell
	for _, row := range t {
		rows = append(rows, []output.Cell{{Text: row.Kind, Style: output.Faint}, {Text: row.Path}})
	}
	w.Table(rows)
}

// watches lists the background watches, and those that other commands left.
func (c *Call) watches() (rows watchTable) {
	c.background = slices.DeleteFunc(c.background, backgroundWatch.ended)
	for _, watch := range c.background {
		rows = append(rows, watchRow{watch.path, map[bool]string{false: "watch", true: "watch -R"}[watch.recursive]})
	}
	for _, watch := range c.plainWatches() {
		rows = append(rows, watchRow{watch.Path, map[wire.WatchKind]string{
			wire.WatchData: "data", wire.WatchChildren: "children", wire.WatchPersistent: "persistent", wire.WatchRecursive: "recursive",
		}[watch.Kind]})
	}
	return rows
}

func (c *Call) plainWatches() []client.Watch {
	if zk := c.Current(); zk != nil {
		return zk.Watches(c.watcher)
	}
	return nil
}

func watchesCommand() *Command {
	return &Command{
		Name:    "watches",
		Summary: "List the watches that watch, -w and addWatch have left",
		Examples: []Example{
			{Line: "watch -R /app", About: "start one"},
			{Line: "watches", About: "and see it"},
		},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			rows := c.watches()
			return emitRows(c, rows, rows)
		}),
	}
}

func unwatchCommand() *Command {
	return &Command{
		Name:    "unwatch",
		Summary: "End the watches on a node, or all watches",
		Args:    []Arg{optionalPathArg},
		Examples: []Example{
			{Line: "watch /app/config", About: "start one"},
			{Line: "unwatch /app/config", About: "and end it"},
			{Line: "unwatch", About: "end all that are left"},
		},
		Bind: noFlags(unwatch),
	}
}

func unwatch(ctx context.Context, c *Call) error {
	path := ""
	if len(c.typed) > 0 {
		path = c.Args[0]
		if !slices.ContainsFunc(c.watches(), func(row watchRow) bool { return row.Path == path }) {
			return errors.New("No watch on " + path + "\n`watches` lists them.")
		}
	}
	c.stopWatches(path)
	for _, watch := range c.plainWatches() {
		if path != "" && path != watch.Path {
			continue
		}
		err := c.Current().RemoveWatches(ctx, watch.Path, watch.Kind, c.watcher, true)
		if err != nil && !errors.Is(err, wire.ErrNoWatcher) { // it may have fired just now
			return err
		}
	}
	return nil
}
