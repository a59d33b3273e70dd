package commands

import (
	"context"
	"slices"

	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/version"
)

type sessionValue struct {
	Server  string     `json:"server"`
	Session output.Hex `json:"session"`
}

func (v sessionValue) Text(w *output.Writer) {
	if w.Terminal() {
		w.Printf("Connected to %s with session %s\n", v.Server, v.Session)
	}
}

func connectCommand() *Command {
	return &Command{
		Name:    "connect",
		Summary: "End this session and start another",
		Details: "SERVERS is HOST:PORT[,HOST:PORT...][/CHROOT] or a profile's name; the default is the same servers again. " +
			"A password that was given for these servers is not sent to others. Once writes are off, they stay off.",
		Args:     []Arg{{Name: "SERVERS", Kind: ServerArg, Optional: true}},
		Effect:   Read,
		Examples: []Example{{Line: "connect", About: "start afresh, without ephemeral nodes, watches or addauth"}},
		Bind:     noFlags(connect),
	}
}

func connect(ctx context.Context, c *Call) error {
	if c.txn != nil {
		return &StopError{c.notInTxn()}
	}
	// The old session ends first, so that what follows a failure cannot reach the old servers.
	c.disconnect()
	old := c.Target()
	var target config.Target
	err := c.Lend(func() (err error) { // a profile may ask for its password
		target, err = retarget(old, c.Arg(0, old.Options.Servers))
		return err
	})
	if err != nil {
		return &StopError{err}
	}
	c.reopen(target)
	if target.Options.Servers != old.Options.Servers {
		c.setDir("/")
		c.previousDir = "/"
	}
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	return c.Emit(sessionValue{zk.Server(), output.Hex(zk.SessionID())})
}

// retarget returns the settings for reaching servers, or a profile, from a session with current.
func retarget(current config.Target, servers string) (config.Target, error) {
	if !slices.Contains(config.ProfileNames(), servers) {
		return current.At(servers), nil
	}
	target, err := config.LoadProfile(servers)
	target.Options.NoWrite = target.Options.NoWrite || current.Options.NoWrite
	return target, err
}

func closeCommand() *Command {
	return &Command{
		Name:     "close",
		Summary:  "End this session, and with it its ephemeral nodes and watches",
		Examples: []Example{{Line: "close", About: "stay at the prompt, but disconnected"}},
		Bind: noFlags(func(_ context.Context, c *Call) error {
			c.disconnect()
			return nil
		}),
	}
}

func quitCommand() *Command {
	return &Command{
		Name:     "quit",
		Aliases:  []string{"exit"},
		Summary:  "End this session and leave",
		Examples: []Example{{Line: "quit", About: "Ctrl-D does the same"}},
		Bind:     noFlags(func(context.Context, *Call) error { return ErrQuit }),
	}
}

type versionValue struct {
	Version string `json:"version"`
}

func (v versionValue) Text(w *output.Writer) { w.Println("gozk " + v.Version) }

func versionCommand() *Command {
	return &Command{
		Name:     "version",
		Summary:  "Print gozk's version",
		Examples: []Example{{Line: "version", About: "the client's; `status` shows the servers'"}},
		Bind:     noFlags(func(_ context.Context, c *Call) error { return c.Emit(versionValue{version.String()}) }),
	}
}
