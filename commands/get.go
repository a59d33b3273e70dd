package commands

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/decode"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// A dataFormat is how get writes a value as text.
type dataFormat int

const (
	asText dataFormat = iota
	asRaw
	asBase64
	asHex
)

// nodeValue is a node's data and metadata.
type nodeValue struct {
	Path string `json:"path"`
	output.Data
	Stat output.Stat `json:"stat"`

	format   dataFormat
	withStat bool
}

func (v nodeValue) Text(w *output.Writer) {
	switch data := v.Bytes(); {
	case v.format == asRaw:
		w.Print(string(data))
	case v.format == asText || data == nil:
		w.Data(data)
	case v.format == asBase64:
		w.Println(base64.StdEncoding.EncodeToString(data))
	default:
		w.HexDump(data)
	}
	if v.withStat {
		v.Stat.Text(w)
	}
}

func getCommand() *Command {
	return &Command{
		Name:    "get",
		Summary: "Print a node's data",
		Details: "A node without data prints `null`. At a terminal, JSON is indented and binary is shown in hex.",
		Args:    []Arg{pathArg, oldWatchArg},
		Effect:  Read,
		Queued:  true,
		Examples: []Example{
			{Line: "get /app/config", About: "the value"},
			{Line: "get -s -w /app/config", About: "with its stat, and tell me when it changes"},
			{Line: "get --raw /app/config", About: "the exact bytes, with no newline added"},
			{Line: "get --decode /app/config", About: "unpacked if it is compressed, and indented if it is JSON"},
			{Line: "get --jq .port /app/config", About: "one field of a JSON value"},
		},
		Bind: bindGet,
	}
}

func bindGet(flags *pflag.FlagSet) Action {
	withStat := statFlag(flags)
	watch := flags.BoolP("watch", "w", false, "print the next change to the data")
	inBase64 := flags.BoolP("base64", "b", false, "print the data in base64")
	inHex := flags.BoolP("hex", "x", false, "print the data as a hex dump")
	raw := flags.Bool("raw", false, "print the exact bytes and nothing else")
	decoded := decodeFlag(flags)
	expression := flags.String("jq", "", "print what the jq expression `EXPR` makes of the JSON in the data")
	return func(ctx context.Context, c *Call) error {
		if flags.Changed("jq") {
			if *raw || *withStat || *inBase64 || *inHex {
				return errors.New("--jq prints only its results, so it cannot go with -s, -b, -x or --raw")
			}
			return c.query(ctx, *expression, *watch)
		}
		node := nodeValue{Path: c.Args[0], withStat: *withStat}
		switch {
		case *raw && (*withStat || *inBase64 || *inHex || c.JSON):
			return errors.New("--raw prints only the bytes, so it cannot go with -s, -b, -x or --json")
		case *raw:
			node.format = asRaw
		case *inHex:
			node.format = asHex
		case *inBase64:
			node.format = asBase64
		}
		return c.read(ctx, wire.OpGetData, *watch, onSuccess(func(r wire.Response) (err error) {
			if *decoded {
				if r.Data, err = decode.Value(r.Data); err != nil {
					return fmt.Errorf("Cannot decode %s: %w", node.Path, err)
				}
			}
			node.Data, node.Stat = output.DataOf(r.Data), output.StatOf(r.Stat)
			return c.Emit(node)
		}))
	}
}

// queryResult is one result of a jq expression. As text, a string has no quotes.
type queryResult struct {
	json.RawMessage
}

func (r queryResult) Text(w *output.Writer) {
	var text string
	if r.RawMessage[0] == '"' && json.Unmarshal(r.RawMessage, &text) == nil {
		w.Println(text)
	} else {
		w.Data(r.RawMessage)
	}
}

func (c *Call) query(ctx context.Context, expression string, watch bool) error {
	query, err := decode.ParseQuery(expression)
	if err != nil {
		return fmt.Errorf("Bad --jq expression: %w", err)
	}
	return c.read(ctx, wire.OpGetData, watch, onSuccess(func(r wire.Response) error {
		err := query.Run(ctx, r.Data, func(result json.RawMessage) error { return c.Emit(queryResult{result}) })
		if err != nil {
			return fmt.Errorf("--jq failed on %s: %w", c.Args[0], err)
		}
		return nil
	}))
}

func decodeFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("decode", false, "unpack gzip, zlib and zstd, and indent JSON")
}

func statFlag(flags *pflag.FlagSet) *bool {
	return flags.BoolP("stat", "s", false, "print the node's stat too")
}

// oldWatchArg is ZooKeeper 3.4's way to ask for a watch.
var oldWatchArg = Arg{Name: "WATCH", Optional: true, Hidden: true}

// read is Send for a read of the command's path that may leave a watch.
func (c *Call) read(ctx context.Context, op wire.Op, watch bool, then func(wire.Response, error) error) error {
	path, oldForm := c.Args[0], len(c.Args) > 1
	switch {
	case oldForm && !slices.Contains([]string{"watch", "true", "1"}, strings.ToLower(c.Args[1])):
		return c.command.tooManyWords(c.Args)
	case !oldForm && !watch:
		return c.Send(wire.Request{Op: op, Path: path}, then)
	}
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	if oldForm {
		flags := "[-w]"
		if op == wire.OpGetData {
			flags = "[-s] [-w]"
		}
		c.Notef("'%s path [watch]' has been deprecated. Please use '%[1]s %s path' instead.", c.command.Name, flags)
	}
	var r wire.Response
	switch op {
	case wire.OpGetData:
		r.Data, r.Stat, err = zk.Get(ctx, path, c.userWatcher())
	case wire.OpExists:
		r.Stat, err = zk.Stat(ctx, path, c.userWatcher())
	default:
		r.Names, r.Stat, err = zk.Children(ctx, path, c.userWatcher())
	}
	return then(r, err)
}
