package commands

import (
	"cmp"
	"context"

	"github.com/gozk/gozk/internal/diagnose"
	"github.com/gozk/gozk/internal/output"
)

func doctorCommand() *Command {
	return &Command{
		Name:    "doctor",
		Summary: "Look for trouble in the ensemble and its data, and fail if there is any",
		Details: "It reports a missing quorum, members that are down, lagging or swamped, values and lists of children " +
			"near the size limit, and exceeded quotas. It reads the whole tree, or the part under PATH.",
		Args:   []Arg{optionalPathArg},
		Effect: Read,
		Examples: []Example{
			{Line: "doctor", About: "the servers and all data"},
			{Line: "doctor /app", About: "the servers and one subtree"},
		},
		Bind: noFlags(doctor),
	}
}

type findingValue struct {
	diagnose.Finding
}

func (v findingValue) Text(w *output.Writer) {
	w.Paint(output.Bad, v.Check+":")
	w.Println(" " + v.Message)
}

type allClear struct{}

func (allClear) Text(w *output.Writer) {
	w.Paint(output.Good, "No problems found")
	w.Print("\n")
}

func doctor(ctx context.Context, c *Call) error {
	ensemble := c.ensemble()
	survey, err := ensemble.Reach(ctx)
	if err != nil {
		return err
	}
	members := ensemble.CheckMembers(ctx, survey)
	if err := c.emitReport(members); err != nil {
		return err
	}
	if survey.NoQuorum() {
		c.noteGaps([]string{"The data is not checked, as there is no quorum"})
		return ErrFailed
	}
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	root := "/"
	if len(c.typed) > 0 {
		root = c.Args[0]
	}
	data, err := diagnose.CheckTree(ctx, zk, root, func(nodes int) { c.Progressf("Checked %d nodes", nodes) })
	switch err = cmp.Or(c.emitReport(data), err); {
	case err != nil:
		return err
	case len(members.Findings)+len(data.Findings) > 0:
		return ErrFailed
	case c.JSON:
		return nil
	default:
		return c.Emit(allClear{})
	}
}

func (c *Call) emitReport(report diagnose.Report) error {
	for _, finding := range report.Findings {
		if err := c.Emit(findingValue{finding}); err != nil {
			return err
		}
	}
	c.noteGaps(report.Gaps)
	return nil
}
