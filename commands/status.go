package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/diagnose"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/timing"
)

func (c *Call) ensemble() *diagnose.Ensemble {
	return &diagnose.Ensemble{Options: c.Target().Options, Session: c.Client}
}

// noteGaps says what a diagnosis could not learn.
func (c *Call) noteGaps(gaps []string) {
	for _, gap := range gaps {
		c.Printer.Note(output.Warning, gap)
	}
}

func statusCommand() *Command {
	return &Command{
		Name:    "status",
		Summary: "Print each server's role, lag, latency and load",
		Details: "Members are found from the ensemble's configuration and asked with srvr and mntr, so it works " +
			"without a quorum too. It fails only if no server is reached; `doctor` judges.",
		Effect: Read,
		Live:   true,
		Examples: []Example{
			{Line: "status", About: "one row a server"},
			{Line: "status -w", About: "again and again, to follow a restart", Blocks: true},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			repeat := flags.BoolP("watch", "w", false, "repeat until interrupted")
			interval := durationFlag(flags, "interval", 2*time.Second, "with -w, pause for `DURATION`")
			return func(ctx context.Context, c *Call) error {
				if interval.value < 100*time.Millisecond {
					return c.command.usageError("--interval must be at least 100ms")
				}
				if *repeat || flags.Changed("interval") {
					return followStatus(ctx, c, interval.value)
				}
				return showStatus(ctx, c)
			}
		},
	}
}

func showStatus(ctx context.Context, c *Call) error {
	survey, err := c.ensemble().Reach(ctx)
	if err != nil {
		return err
	}
	defer c.noteGaps(statusNotes(survey))
	return c.emitStatus(survey, time.Time{})
}

func followStatus(ctx context.Context, c *Call, interval time.Duration) error {
	ensemble := c.ensemble()
	var said []string
	for {
		survey, err := ensemble.Survey(ctx)
		if err == nil {
			err = c.emitStatus(survey, time.Now())
		}
		if err != nil {
			return err
		}
		notes := statusNotes(survey)
		c.noteGaps(slices.DeleteFunc(slices.Clone(notes), func(note string) bool { return slices.Contains(said, note) }))
		said = notes
		if err := timing.Sleep(ctx, interval); err != nil {
			return err
		}
	}
}

func statusNotes(survey diagnose.Survey) []string {
	if survey.NoQuorum() {
		return append(survey.MissingFigures(), "No server that answered has a quorum")
	}
	return survey.MissingFigures()
}

func (c *Call) emitStatus(survey diagnose.Survey, at time.Time) error {
	var table statusTable
	for _, member := range survey.Members {
		table = append(table, statusRow{at, member})
	}
	return emitRows(c, table, table)
}

type statusRow struct {
	Time time.Time `json:"time,omitzero"`
	diagnose.Member
}

func (r statusRow) Text(w *output.Writer) { statusTable{r}.Text(w) }

type statusTable []statusRow

func (t statusTable) Text(w *output.Writer) {
	if at := t[0].Time; !at.IsZero() {
		w.Paint(output.Strong, "\n"+at.Format(time.TimeOnly))
		w.Print("\n")
	}
	rows := [][]output.Cell{output.Header("ID", "SERVER", "ROLE", "ZXID", "LAG", "AVG_MS", "MAX_MS", "QUEUED", "CONNS", "NODES", "WATCHES", "VERSION")}
	for _, row := range t {
		rows = append(rows, row.cells())
	}
	for i := range rows[0] {
		rows[0][i].Right = rows[1][i].Right
	}
	w.Table(rows)
}

func (r statusRow) cells() []output.Cell {
	text := func(s string) output.Cell { return output.Cell{Text: cmp.Or(s, "-")} }
	count := func(n *int64) output.Cell {
		if n == nil {
			return output.Cell{Text: "-", Right: true}
		}
		return output.Cell{Text: strconv.FormatInt(*n, 10), Right: true}
	}
	role, zxid, lag, average, slowest := text(string(r.Role)), text(""), count(r.Lag), count(nil), count(nil)
	switch {
	case r.Role == diagnose.Leader:
		role.Style = output.Good
	case !r.Role.Healthy():
		role.Style = output.Bad
	}
	if r.Zxid != nil {
		zxid.Text = r.Zxid.String()
	}
	if r.Lag != nil && *r.Lag > 0 {
		lag.Style = output.Warning
	}
	if r.Latency != nil {
		average.Text, slowest.Text = fmt.Sprintf("%.1f", r.Latency.Average), fmt.Sprintf("%.0f", r.Latency.Max)
	}
	return []output.Cell{
		text(r.ID), text(r.Address), role, zxid, lag, average, slowest,
		count(r.Outstanding), count(r.Connections), count(r.Nodes), count(r.Watches), text(r.Version),
	}
}
