package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/crash"
)

// maxInput bounds a file that is read whole. It is far above any server's jute.maxbuffer.
const maxInput = 256 << 20

// localName returns the file that a user means. Lines pass through no OS shell, which would
// have put the home directory in the place of ~.
func localName(name string) (string, error) {
	switch {
	case name == "":
		return "", errors.New("The file name is empty")
	case name == "~" || strings.HasPrefix(name, "~/"):
		home, err := os.UserHomeDir()
		return home + name[1:], err
	default:
		return name, nil
	}
}

// Open opens a file that the user named, where - is standard input.
func (c *Call) Open(name string) (io.ReadCloser, error) {
	switch name, err := localName(name); {
	case err != nil:
		return nil, err
	case name != "-":
		return os.Open(name)
	case c.stdin == nil:
		return nil, errors.New("Standard input is bringing the commands, so - cannot be read; name a file")
	default:
		return io.NopCloser(c.stdin), nil
	}
}

// ReadFile returns the exact bytes of what Open opens. It gives way to an interrupt, as a
// pipe can block for ever.
func (c *Call) ReadFile(ctx context.Context, name string) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		defer crash.Guard()
		file, err := c.Open(name)
		if err == nil {
			defer file.Close()
			data, err = io.ReadAll(io.LimitReader(file, maxInput+1))
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err == nil && len(data) > maxInput {
			return nil, fmt.Errorf("%s is larger than %d MiB, which no node can hold", name, maxInput>>20)
		}
		return data, err
	}
}

// A dataSource is where a write takes its value from: an argument, or --file.
type dataSource struct {
	flags *pflag.FlagSet
	file  *string
}

func dataFlag(flags *pflag.FlagSet) dataSource {
	return dataSource{flags, flags.String("file", "", "take the data from `FILE`, byte for byte; - is standard input")}
}

func (s dataSource) fromFile() bool { return s.flags.Changed("file") }

// take returns the value, which is nil if none is given, and the arguments after it.
func (s dataSource) take(ctx context.Context, c *Call, args []string) (data []byte, rest []string, err error) {
	switch {
	case s.fromFile():
		data, err = c.ReadFile(ctx, *s.file)
		return data, args, err
	case len(args) == 0:
		return nil, nil, nil
	default:
		return []byte(args[0]), args[1:], nil
	}
}
