package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// quotaLimits are the four limits, each with its flag.
var quotaLimits = []struct {
	name, shorthand, about string
	isCount                bool
	field                  func(*wire.Quota) *int64
}{
	{"count", "n", "soft limit on nodes", true, func(q *wire.Quota) *int64 { return &q.Count }},
	{"bytes", "b", "soft limit on bytes", false, func(q *wire.Quota) *int64 { return &q.Bytes }},
	{"hard-count", "N", "hard limit on nodes", true, func(q *wire.Quota) *int64 { return &q.HardCount }},
	{"hard-bytes", "B", "hard limit on bytes", false, func(q *wire.Quota) *int64 { return &q.HardBytes }},
}

func limitsPath(path string) string { return wire.Join(wire.QuotaPath+path, wire.QuotaLimitsNode) }
func statsPath(path string) string  { return wire.Join(wire.QuotaPath+path, wire.QuotaStatsNode) }

// quotaClient returns a client that can see the quota nodes of the command's path.
func (c *Call) quotaClient(ctx context.Context) (*client.Client, error) {
	if c.Args[0] == "/" {
		return nil, errors.New("The root cannot have a quota")
	}
	zk, err := c.Client(ctx)
	if err == nil && zk.Chroot() != "" {
		return nil, fmt.Errorf("Quotas are kept in %s, outside the chroot; connect without one", wire.QuotaPath)
	}
	return zk, err
}

func setQuotaCommand() *Command {
	return &Command{
		Name:    "setquota",
		Summary: "Limit the nodes or bytes in a subtree",
		Details: "A soft limit only makes the server log a warning. A hard limit refuses writes if the server has " +
			"enforceQuota on. The count includes the node itself. Quotas cannot be nested.",
		Args:     []Arg{pathArg},
		Effect:   Write,
		Examples: []Example{{Line: "setquota -n 100 /app", About: "warn past 100 nodes"}},
		Bind:     bindSetQuota,
	}
}

func bindSetQuota(flags *pflag.FlagSet) Action {
	values := make([]*decimal[int64], len(quotaLimits))
	for i, limit := range quotaLimits {
		values[i] = decimalFlag[int64](flags, limit.name, limit.shorthand, -1, "set the "+limit.about+" to `N`")
	}
	return func(ctx context.Context, c *Call) error {
		wanted := wire.ParseQuota(nil)
		for i, limit := range quotaLimits {
			switch value := values[i]; {
			case value.given && limit.isCount && value.value <= 0:
				return errors.New("the num quota must be greater than zero")
			case value.given && value.value < 0:
				return errors.New("the bytes quota must be greater than or equal to zero")
			}
			*limit.field(&wanted) = values[i].value
		}
		if wanted == wire.ParseQuota(nil) {
			return c.command.usageError("setquota needs one of -n, -b, -N and -B")
		}
		return setQuota(ctx, c, c.Args[0], wanted)
	}
}

func setQuota(ctx context.Context, c *Call, path string, wanted wire.Quota) error {
	zk, err := c.quotaClient(ctx)
	if err != nil {
		return err
	}
	if err := checkQuotaPlace(ctx, zk, path); err != nil {
		return err
	}
	err = updateLimits(ctx, zk, path, func(q *wire.Quota) {
		for _, limit := range quotaLimits {
			if value := *limit.field(&wanted); value >= 0 {
				*limit.field(q) = value
			}
		}
	})
	if errors.Is(err, wire.ErrNoNode) {
		err = createQuota(ctx, zk, path, wanted)
	}
	if err != nil {
		return err
	}
	quota, err := readQuota(ctx, zk, path)
	if err != nil {
		return err
	}
	return c.Emit(quotaWarnings(quota))
}

func checkQuotaPlace(ctx context.Context, zk *client.Client, path string) error {
	if wire.Within(path, wire.QuotaPath) {
		return errors.New("cannot set a quota under the path: " + wire.QuotaPath)
	}
	if _, err := zk.Stat(ctx, path, nil); errors.Is(err, wire.ErrNoNode) {
		return errors.New(path + " does not exist.")
	} else if err != nil {
		return err
	}
	others, err := quotaPaths(ctx, zk, "")
	for _, other := range others {
		switch {
		case other == path:
		case wire.Within(path, other):
			return fmt.Errorf("%s has a parent %s which has a quota", path, other)
		case wire.Within(other, path):
			return fmt.Errorf("%s has a child %s which has a quota", path, other)
		}
	}
	return err
}

// quotaPaths returns the nodes at or below path that have a quota. The root is "".
func quotaPaths(ctx context.Context, zk *client.Client, path string) ([]string, error) {
	names, _, err := zk.Children(ctx, wire.QuotaPath+path, nil)
	switch {
	case errors.Is(err, wire.ErrNoNode):
		return nil, nil
	case slices.Contains(names, wire.QuotaLimitsNode):
		return []string{path}, nil
	}
	slices.Sort(names)
	var paths []string
	for _, name := range names {
		below, err := quotaPaths(ctx, zk, path+"/"+name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, below...)
	}
	return paths, err
}

func createQuota(ctx context.Context, zk *client.Client, path string, limits wire.Quota) error {
	if err := zk.CreateParents(ctx, limitsPath(path), nil); err != nil {
		return err
	}
	var plain client.CreateOptions
	_, err := zk.Multi(ctx, []wire.Request{
		plain.Request(limitsPath(path), limits.Limits()),
		plain.Request(statsPath(path), wire.Quota{}.Stats()),
	})
	return err
}

func updateLimits(ctx context.Context, zk *client.Client, path string, change func(*wire.Quota)) error {
	data, stat, err := zk.Get(ctx, limitsPath(path), nil)
	if err != nil {
		return err
	}
	limits := wire.ParseQuota(data)
	change(&limits)
	_, err = zk.Set(ctx, limitsPath(path), limits.Limits(), stat.Version)
	return err
}

// quotaValue is a subtree's limits and what it uses. A limit that is not set is -1.
type quotaValue struct {
	Path           string `json:"path"`
	Count          int64  `json:"count"`
	Bytes          int64  `json:"bytes"`
	CountLimit     int64  `json:"count_limit"`
	BytesLimit     int64  `json:"bytes_limit"`
	HardCountLimit int64  `json:"hard_count_limit"`
	HardBytesLimit int64  `json:"hard_bytes_limit"`

	limitsText, statsText []byte
}

func (v quotaValue) Text(w *output.Writer) {
	w.Printf("Output quota for %s %s\nOutput stat for %[1]s %[3]s\n", v.Path, v.limitsText, v.statsText)
}

// quotaWarnings is a quota whose text says only which limits are passed already.
type quotaWarnings quotaValue

func (v quotaWarnings) Text(w *output.Writer) {
	passed := func(used int64, limits ...int64) bool {
		return slices.ContainsFunc(limits, func(limit int64) bool { return 0 <= limit && limit < used })
	}
	if passed(v.Count, v.CountLimit, v.HardCountLimit) {
		w.Printf("[Warning]: the count quota you create is less than the existing count:%d\n", v.Count)
	}
	if passed(v.Bytes, v.BytesLimit, v.HardBytesLimit) {
		w.Printf("[Warning]: the bytes quota you create is less than the existing bytes:%d\n", v.Bytes)
	}
}

func readQuota(ctx context.Context, zk *client.Client, path string) (quotaValue, error) {
	limitsText, _, err := zk.Get(ctx, limitsPath(path), nil)
	if err != nil {
		return quotaValue{}, err
	}
	statsText, _, err := zk.Get(ctx, statsPath(path), nil)
	limits, used := wire.ParseQuota(limitsText), wire.ParseQuota(statsText)
	return quotaValue{
		Path: path, Count: used.Count, Bytes: used.Bytes,
		CountLimit: limits.Count, BytesLimit: limits.Bytes, HardCountLimit: limits.HardCount, HardBytesLimit: limits.HardBytes,
		limitsText: limitsText, statsText: statsText,
	}, err
}

func listQuotaCommand() *Command {
	return &Command{
		Name:    "listquota",
		Summary: "Print a subtree's limits and what it uses",
		Args:    []Arg{pathArg},
		Effect:  Read,
		Examples: []Example{
			{Line: "setquota -B 65536 /app", About: "set one"},
			{Line: "listquota /app", About: "and see how near it is"},
		},
		Bind: noFlags(func(ctx context.Context, c *Call) error {
			zk, err := c.quotaClient(ctx)
			if err != nil {
				return err
			}
			path := c.Args[0]
			if !c.JSON {
				c.Notef("absolute path is %s", limitsPath(path))
			}
			quota, err := readQuota(ctx, zk, path)
			if errors.Is(err, wire.ErrNoNode) {
				return errors.New("quota for " + path + " does not exist.")
			} else if err != nil {
				return err
			}
			return c.Emit(quota)
		}),
	}
}

type quotaRemoval struct {
	Path    string `json:"path"`
	Existed bool   `json:"existed"`
}

func (v quotaRemoval) Text(w *output.Writer) {
	if !v.Existed {
		w.Println("Quota does not exist for " + v.Path)
	}
}

func deleteQuotaCommand() *Command {
	return &Command{
		Name:     "delquota",
		Summary:  "Remove a subtree's quota, or one of its limits",
		Args:     []Arg{pathArg},
		Effect:   Write,
		Examples: []Example{{Line: "delquota /app", About: "all four limits"}},
		Bind:     bindDeleteQuota,
	}
}

func bindDeleteQuota(flags *pflag.FlagSet) Action {
	chosen := make([]*bool, len(quotaLimits))
	for i, limit := range quotaLimits {
		chosen[i] = flags.BoolP(limit.name, limit.shorthand, false, "remove only the "+limit.about)
	}
	return func(ctx context.Context, c *Call) error {
		zk, err := c.quotaClient(ctx)
		if err != nil {
			return err
		}
		path := c.Args[0]
		if slices.ContainsFunc(chosen, func(flag *bool) bool { return *flag }) {
			err = updateLimits(ctx, zk, path, func(q *wire.Quota) {
				for i, limit := range quotaLimits {
					if *chosen[i] {
						*limit.field(q) = -1
					}
				}
			})
		} else {
			err = removeQuota(ctx, zk, path)
		}
		if err != nil && !errors.Is(err, wire.ErrNoNode) {
			return err
		}
		return c.Emit(quotaRemoval{path, err == nil})
	}
}

// removeQuota deletes the two nodes, and then the ancestors that held nothing else.
func removeQuota(ctx context.Context, zk *client.Client, path string) error {
	if err := zk.Delete(ctx, limitsPath(path), wire.AnyVersion); err != nil {
		return err
	}
	for node := statsPath(path); node != wire.QuotaPath; node, _ = wire.Split(node) {
		if err := zk.Delete(ctx, node, wire.AnyVersion); errors.Is(err, wire.ErrNotEmpty) {
			break
		} else if err != nil && !errors.Is(err, wire.ErrNoNode) {
			return err
		}
	}
	return nil
}
