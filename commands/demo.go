package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/demo"
	"github.com/gozk/gozk/internal/output"
)

func demoCommand() *Command {
	var names []string
	for _, d := range demo.All() {
		names = append(names, d.Name)
	}
	return &Command{
		Name:    "demo",
		Summary: "Watch a recipe played by several real sessions",
		Details: "It draws who holds, waits and is woken, with the commands that do it, and checks the recipe's promise. " +
			"It works below a new node in the current directory, which it removes. Without NAME it lists the demos.",
		Args:   []Arg{{Name: "NAME", Optional: true, Choices: names}},
		Effect: Read,
		Live:   true,
		Examples: []Example{
			{Line: "demo", About: "list them"},
			{Line: "demo barrier", About: "play one"},
		},
		Bind: noFlags(func(ctx context.Context, c *Call) error {
			if len(c.Args) == 0 {
				return listDemos(c)
			}
			chosen := slices.Index(names, strings.ToLower(c.Args[0]))
			if chosen < 0 {
				return c.command.usageError("No demo is called " + c.Args[0] + "; there are " + strings.Join(names, ", "))
			}
			return playDemo(ctx, c, demo.All()[chosen])
		}),
	}
}

func playDemo(ctx context.Context, c *Call, d demo.Demo) error {
	if err := c.Writes(); err != nil {
		return err
	}
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	options := c.Target().Options
	options.Auth = zk.Credentials()
	return d.Run(ctx, demo.Venue{Options: options, Dir: c.Dir(), Show: c.Emit})
}

func listDemos(c *Call) error {
	for _, d := range demo.All() {
		if err := c.Emit(demoValue{d}); err != nil {
			return err
		}
	}
	return nil
}

type demoValue struct{ demo.Demo }

func (v demoValue) Text(w *output.Writer) {
	const nameWidth = 10
	w.Paint(output.Name, v.Name)
	w.Println(strings.Repeat(" ", nameWidth-len(v.Name)) + v.Summary)
}
