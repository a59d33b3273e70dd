package commands

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/syntax"
	"github.com/gozk/gozk/internal/wire"
)

func electCommand() *Command {
	return &Command{
		Name:    "elect",
		Summary: "Stand for leader, and lead or run a program while leading",
		Details: "The candidate that has stood longest leads. It is the election of Curator's LeaderLatch.\n\n" +
			"COMMAND starts once gozk leads and is guarded as `lock` guards it; gozk exits when it ends or the lead is lost.\n\n" +
			"Without COMMAND, gozk stands again after any loss: `gozk exec elect PATH` until it gets a signal, and the prompt, " +
			"in the background, until `resign`. A script waits until it leads, goes on, and stops if the lead is lost.",
		Args:   []Arg{pathArg, programArg},
		Effect: Write,
		Live:   true,
		Examples: []Example{
			{Line: "elect /app/scheduler -- sleep 0.1", About: "run a program on the leader alone"},
			{Line: "elect /app/master --id m1:8080", About: "stand until `resign`"},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			given := flags.String("id", "", "stand as `ID`, not as HOST:PID")
			return func(ctx context.Context, c *Call) error {
				path, id := c.Args[0], cmp.Or(*given, defaultOwner())
				return c.assume(ctx, &role{
					path: path, what: "the lead of " + path, giveUp: "resign " + syntax.Quote(path),
					event: "leading", gained: "Leading " + path + " as " + id, patient: true,
					regain: func(cause error) bool {
						return errors.Is(cause, wire.ErrSessionExpired) || errors.Is(cause, recipe.ErrCutOff) || errors.Is(cause, recipe.ErrDeleted)
					},
					take: func(ctx context.Context, p recipe.Participant) (*recipe.Hold, error) {
						return p.Acquire(ctx, path, recipe.Candidate, id)
					},
				})
			}
		},
	}
}

func resignCommand() *Command {
	return &Command{
		Name:    "resign",
		Summary: "Give up the lead, or stop waiting for it",
		Args:    []Arg{pathArg},
		Effect:  Write,
		Examples: []Example{
			{Line: "elect /app/master", About: "stand"},
			{Line: "resign /app/master", About: "and let the next candidate lead"},
		},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			return c.giveUp(c.Args[0], "This session is not a candidate at "+c.Args[0])
		}),
	}
}

func leaderCommand() *Command {
	return &Command{
		Name:    "leader",
		Summary: "Print the id of an election's leader",
		Details: "It fails if there is none. With -w it prints each new leader until interrupted, and an empty line when there is none. " +
			"`locks` shows all the candidates.",
		Args:   []Arg{pathArg},
		Effect: Read,
		Live:   true,
		Examples: []Example{
			{Line: "elect /app/master --id m1:8080", About: "stand"},
			{Line: "leader /app/master", About: "who leads?"},
			{Line: "leader -w /app/master", About: "and who next?", Blocks: true},
		},
		Bind: func(flags *pflag.FlagSet) Action {
			follow := flags.BoolP("watch", "w", false, "go on, and print each change")
			return func(ctx context.Context, c *Call) error { return showLeader(ctx, c, *follow) }
		},
	}
}

func showLeader(ctx context.Context, c *Call, follow bool) error {
	p, err := c.participant(ctx)
	if err != nil {
		return err
	}
	path := c.Args[0]
	emit := func(leader *recipe.Node) error {
		value := leaderValue{Path: path, timed: follow}
		if leader != nil {
			value.ID, value.Session, value.Token = new(string(leader.Data)), output.Hex(leader.Stat.EphemeralOwner), leader.Stat.Czxid
		}
		return c.Emit(value)
	}
	if follow {
		return p.FollowLeader(ctx, path, emit)
	}
	leader, err := p.Leader(ctx, path)
	if err != nil {
		return err
	} else if leader == nil {
		return errors.New("No leader at " + path)
	}
	return emit(leader)
}

type leaderValue struct {
	Path    string     `json:"path"`
	ID      *string    `json:"leader"`
	Session output.Hex `json:"session,omitempty"`
	Token   int64      `json:"token,omitempty,string"`

	timed bool
}

func (v leaderValue) Text(w *output.Writer) {
	id := ""
	if v.ID != nil {
		id = output.OneLine(*v.ID)
	}
	switch {
	case !v.timed || !w.Terminal():
		w.Println(id)
	case v.ID == nil:
		output.NoticeOf(output.Bad, "no leader").Text(w)
	default:
		output.NoticeOf(output.Good, id).Text(w)
	}
}
