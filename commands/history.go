package commands

import (
	"context"
	"errors"
	"strconv"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/syntax"
)

const (
	historyShown = 11 // as in zkCli
	// maxHistoryBytes keeps a long script from holding all of itself in memory.
	maxHistoryBytes = 4 << 20
)

// history is the session's lines, numbered from 0, with the oldest dropped.
type history struct {
	first int
	lines []string
	bytes int
}

func (h *history) add(line string) {
	h.lines = append(h.lines, line)
	for h.bytes += len(line); h.bytes > maxHistoryBytes && len(h.lines) > historyShown; h.first++ {
		h.bytes -= len(h.lines[0])
		h.lines = h.lines[1:]
	}
}

func (h *history) dropLast() {
	last := len(h.lines) - 1
	h.bytes -= len(h.lines[last])
	h.lines = h.lines[:last]
}

type historyEntry struct {
	Number int    `json:"number"`
	Line   string `json:"line"`
}

func (e historyEntry) Text(w *output.Writer) { w.Printf("%d - %s\n", e.Number, e.Line) }

func historyCommand() *Command {
	return &Command{
		Name:     "history",
		Summary:  "List this session's last commands, numbered for redo",
		Examples: []Example{{Line: "history", About: "the last eleven, without passwords"}},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			h := c.history
			for i := max(0, len(h.lines)-historyShown); i < len(h.lines); i++ {
				if err := c.Emit(historyEntry{h.first + i, c.Table.Redact(h.lines[i])}); err != nil {
					return err
				}
			}
			return nil
		}),
	}
}

func redoCommand() *Command {
	return &Command{
		Name:    "redo",
		Summary: "Run a command from history again",
		Args:    []Arg{{Name: "NUMBER"}},
		Live:    true,
		Examples: []Example{
			{Line: "ls /app", About: "the session's first command"},
			{Line: "redo 0", About: "once more"},
		},
		Bind: noFlags(redo),
	}
}

func redo(ctx context.Context, c *Call) error {
	number, err := strconv.Atoi(c.Args[0])
	index := number - c.history.first
	switch {
	case err != nil:
		return c.command.usageError("redo needs a number from `history`")
	case index < 0 || index >= len(c.history.lines):
		return errors.New("Command index out of range")
	}
	line := c.history.lines[index]
	if words, _ := syntax.Split(line); words[0] == c.command.Name {
		return errors.New("No redoing redos")
	}
	c.history.dropLast() // history lists the command that ran, in the place of the redo
	return c.RunLine(ctx, line)
}
