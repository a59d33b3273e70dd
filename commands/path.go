package commands

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// Absolute returns the path that a user means by typing name in dir. A trailing slash stays,
// and an absolute path is left exactly as typed, so that ZooKeeper's rules can judge it.
func Absolute(dir, name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	for step := range strings.SplitSeq(name, "/") {
		switch step {
		case ".", "..":
			dir = path.Join(dir, step)
		default:
			dir = wire.Join(dir, step)
		}
	}
	return dir
}

// Resolve returns the absolute, valid path for name. A trailing slash is dropped, except in a
// script that writes: there it is refused, so that deleteall /app/$UNSET cannot wipe /app.
func (c *Call) Resolve(name string) (string, error) {
	if !strings.HasPrefix(name, "/") && holdsPassword(name) { // every later error would repeat it
		return "", c.command.usageError("An ACL or a login stands where a path belongs")
	}
	resolved := Absolute(c.Dir(), name)
	if len(resolved) > 1 && !strings.HasSuffix(resolved, "//") && (c.AtPrompt() || !c.writes) {
		resolved = strings.TrimSuffix(resolved, "/")
	}
	return resolved, wire.ValidatePath(resolved)
}

// resolvePaths replaces each PathArg by its node, and adds those that were left out.
func (c *Call) resolvePaths() error {
	c.Args = append(c.Args[:0], c.typed...)
	if next, ok := c.command.ArgAt(len(c.Args)); ok && next.Kind == PathArg && len(c.Args) < len(c.command.Args) {
		c.Args = append(c.Args, c.Dir())
	}
	for i, name := range c.Args {
		if arg, _ := c.command.ArgAt(i); arg.Kind != PathArg {
			continue
		}
		var err error
		if c.Args[i], err = c.Resolve(name); err != nil {
			return err
		}
	}
	return nil
}

func cdCommand() *Command {
	return &Command{
		Name:    "cd",
		Summary: "Change the directory that relative paths start from",
		Details: "Without a path it goes to the root; `cd -` goes back.",
		Args:    []Arg{{Name: "PATH", Kind: RawPathArg, Optional: true}},
		Effect:  Read,
		Examples: []Example{
			{Line: "cd /app/workers", About: "go to a node"},
			{Line: "cd ..", About: "go up"},
		},
		Bind: noFlags(changeDirectory),
	}
}

func changeDirectory(ctx context.Context, c *Call) error {
	name := c.Arg(0, "/")
	if name == "-" {
		name = c.previousDir
	}
	dir, err := c.Resolve(name)
	if err == nil {
		_, err = c.Do(ctx, wire.Request{Op: wire.OpExists, Path: dir})
	}
	if err != nil && !c.AtPrompt() {
		// The lines that follow would otherwise work on the wrong nodes.
		return &StopError{fmt.Errorf("%w\nThe script stops here, since its relative paths would name other nodes.", err)}
	} else if err != nil {
		return err
	}
	c.previousDir = c.Dir()
	c.setDir(dir)
	return c.EmitJSON(pathValue{dir})
}

func pwdCommand() *Command {
	return &Command{
		Name:     "pwd",
		Summary:  "Print the current directory",
		Examples: []Example{{Line: "pwd", About: "where am I?"}},
		Bind:     noFlags(func(_ context.Context, c *Call) error { return c.Emit(pathValue{c.Dir()}) }),
	}
}
