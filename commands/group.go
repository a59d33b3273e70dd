package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/syntax"
	"github.com/gozk/gozk/internal/wire"
)

var memberArg = Arg{Name: "NAME"}

func joinCommand() *Command {
	return &Command{
		Name:    "join",
		Summary: "Be a member of a group for as long as this session lives",
		Details: "The member is the ephemeral node PATH/NAME, as with Curator's GroupMember; DATA is typically its address.\n\n" +
			"`gozk exec join` stays until it gets a signal, and the prompt until `leave`. Both join again after an expired session, " +
			"but not after someone deletes the node. A script goes on, and stops if the membership is lost.",
		Args:     []Arg{pathArg, memberArg, {Name: "DATA", Kind: DataArg, Optional: true}},
		Effect:   Write,
		Live:     true,
		Examples: []Example{{Line: "join /app/workers w3 w3:8099", About: "register a service"}},
		Bind: func(flags *pflag.FlagSet) Action {
			wait := bindWait(flags, "if the name is taken, wait up to `DURATION` for it")
			return func(ctx context.Context, c *Call) error { return join(ctx, c, wait) }
		},
	}
}

func join(ctx context.Context, c *Call, wait *waitFlag) error {
	dir, name := c.Args[0], c.Args[1]
	path, err := memberPath(dir, name)
	if err != nil {
		return err
	}
	var data []byte
	if len(c.Args) > 2 {
		data = []byte(c.Args[2])
	}
	mayWait := wait.given
	return c.assume(ctx, &role{
		path: path, what: "the membership " + path, giveUp: syntax.Join([]string{"leave", dir, name}), wait: wait,
		event: "joined", gained: "Joined " + dir + " as " + name,
		regain: func(cause error) bool { return errors.Is(cause, wire.ErrSessionExpired) },
		take: func(ctx context.Context, p recipe.Participant) (*recipe.Hold, error) {
			if !mayWait {
				p.Deadline = time.Now()
			}
			mayWait = true // on coming back, its own old node may still be there
			hold, err := p.Join(ctx, dir, name, data)
			if errors.Is(err, recipe.ErrTimeout) && !wait.given {
				return nil, fmt.Errorf("%s already has a member %s\nA crashed member keeps its name until its session expires; --wait waits for that.", dir, name)
			}
			return hold, err
		},
	})
}

func memberPath(dir, name string) (string, error) {
	if name == "" || strings.Contains(name, "/") {
		return "", errors.New("A member's name cannot be empty or have a slash")
	}
	path := wire.Join(dir, name)
	return path, wire.ValidatePath(path)
}

func leaveCommand() *Command {
	return &Command{
		Name:    "leave",
		Summary: "Leave a group that this session joined",
		Args:    []Arg{pathArg, memberArg},
		Effect:  Write,
		Examples: []Example{
			{Line: "join /app/workers w3", About: "join"},
			{Line: "leave /app/workers w3", About: "and go"},
		},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			path, err := memberPath(c.Args[0], c.Args[1])
			if err != nil {
				return err
			}
			return c.giveUp(path, "This session has not joined "+c.Args[0]+" as "+c.Args[1])
		}),
	}
}

func membersCommand() *Command {
	return &Command{
		Name:    "members",
		Summary: "List a group's members, each with its data",
		Details: "With -w it prints `joined` for each, and then `joined`, `changed` or `left` as things happen, until interrupted.",
		Args:    []Arg{pathArg},
		Effect:  Read,
		Live:    true,
		Examples: []Example{
			{Line: "members /app/workers", About: "who is there?"},
			{Line: "members -w /app/workers", About: "and who comes and goes?", Blocks: true},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			follow := flags.BoolP("watch", "w", false, "go on, and print each change")
			return func(ctx context.Context, c *Call) error { return showMembers(ctx, c, *follow) }
		},
	}
}

func showMembers(ctx context.Context, c *Call, follow bool) error {
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	emit := func(change recipe.Change, member recipe.Node) error {
		return c.Emit(memberValue{change, member.Name, output.DataOf(member.Data), output.Hex(member.Stat.EphemeralOwner)})
	}
	if follow {
		return p.FollowMembers(ctx, c.Args[0], emit)
	}
	members, err := p.Members(ctx, c.Args[0])
	for i := 0; i < len(members) && err == nil; i++ {
		err = emit("", members[i])
	}
	return err
}

type memberValue struct {
	Change recipe.Change `json:"event,omitempty"`
	Name   string        `json:"name"`
	output.Data
	Session output.Hex `json:"session"`
}

func (v memberValue) Text(w *output.Writer) {
	if v.Change != "" {
		if w.Terminal() {
			w.Timestamp(time.Now())
		}
		styles := map[recipe.Change]output.Style{recipe.Joined: output.Good, recipe.Changed: output.Warning, recipe.Left: output.Bad}
		w.Paint(styles[v.Change], string(v.Change))
		w.Print("\t")
	}
	w.Paint(output.Name, v.Name)
	if data := v.Bytes(); len(data) > 0 {
		w.Print("\t" + output.OneLine(string(data)))
	}
	w.Print("\n")
}
