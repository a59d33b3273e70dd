package commands

import (
	"strings"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// pathValue is a path on a line of its own.
type pathValue struct {
	Path string `json:"path"`
}

func (v pathValue) Text(w *output.Writer) { w.Println(v.Path) }

// statValue is a node's metadata.
type statValue struct {
	Path string      `json:"path"`
	Stat output.Stat `json:"stat"`
}

func (v statValue) Text(w *output.Writer) { v.Stat.Text(w) }

// emitStat prints the stat that a write returns, which as text is only shown if asked for.
func (c *Call) emitStat(path string, stat wire.Stat, asked bool) error {
	if !asked && !c.JSON {
		return nil
	}
	return c.Emit(statValue{path, output.StatOf(stat)})
}

// writeList writes items as Java prints a list.
func writeList(w *output.Writer, items []string) {
	w.Println("[" + strings.Join(items, ", ") + "]")
}

// emitRows prints a table, or with --json each of its rows.
func emitRows[Row output.Value](c *Call, table output.Value, rows []Row) error {
	if !c.JSON {
		return c.Emit(table)
	}
	for _, row := range rows {
		if err := c.Emit(row); err != nil {
			return err
		}
	}
	return nil
}
