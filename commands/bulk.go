package commands

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/bulk"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/walk"
	"github.com/gozk/gozk/internal/wire"
)

// A survey follows a walk: it shows progress, and names the nodes that could not be handled.
type survey struct {
	*Call
	nodes  int
	failed bool
}

func (c *Call) survey() *survey { return &survey{Call: c} }

// count is a walk.Visitor that shows progress.
func (s *survey) count(*walk.Node) error {
	if s.nodes++; s.nodes%256 == 0 {
		s.Progressf("%d nodes read", s.nodes)
	}
	return nil
}

// see is count, and names a node that could not be read.
func (s *survey) see(node *walk.Node) error {
	if node.Err != nil {
		s.fail(node.Err)
	}
	return s.count(node)
}

func (s *survey) fail(err error) {
	s.failed = true
	s.Report(err)
}

// outcome returns err, or else ErrFailed if any node was named.
func (s *survey) outcome(err error) error {
	if err == nil && s.failed {
		return ErrFailed
	}
	return err
}

// Walk visits root and all below it, with progress. An unreadable node is named before it is
// visited, and makes the result ErrFailed.
func (c *Call) Walk(ctx context.Context, root string, options walk.Options, visit walk.Visitor) error {
	zk, err := c.Client(ctx)
	if err != nil {
		return err
	}
	s := c.survey()
	return s.outcome(walk.Walk(ctx, zk, root, options, func(node *walk.Node) error {
		if node.Err != nil && node.Depth == 0 {
			return node.Err
		}
		_ = s.see(node) // it never fails
		return visit(node)
	}))
}

// bulkFlags are what every bulk write takes.
type bulkFlags struct {
	dryRun *bool
	rate   *decimal[int32]
	batch  int
}

func bindBulk(flags *pflag.FlagSet) *bulkFlags {
	return &bulkFlags{
		dryRun: dryRunFlag(flags),
		rate:   decimalFlag[int32](flags, "rate", "", 0, "make at most `N` changes a second"),
	}
}

func dryRunFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("dry-run", false, "print the changes and make none")
}

// A change is one line of a dry run.
type change struct {
	Op   string `json:"op"`
	Path string `json:"path"`
}

func (v change) Text(w *output.Writer) {
	style := output.Warning
	switch v.Op {
	case "create":
		style = output.Good
	case "delete":
		style = output.Bad
	}
	w.Paint(style, v.Op)
	w.Println(" " + v.Path)
}

func changeOf(r *wire.Request) change {
	switch r.Op {
	case wire.OpSetData:
		return change{"set", r.Path}
	case wire.OpDelete:
		return change{"delete", r.Path}
	case wire.OpSetACL:
		return change{"setAcl", r.Path}
	case wire.OpCheck:
		return change{"check", r.Path}
	default:
		return change{"create", r.Path}
	}
}

type resultValue struct {
	Path string `json:"path"`
	bulk.Result
}

func (v resultValue) Text(*output.Writer) {}

// carryOut shows a plan, or confirms and applies it. root is what messages call the place.
func (c *Call) carryOut(ctx context.Context, plan *bulk.Plan, root string, flags *bulkFlags) error {
	if flags.rate.given && flags.rate.value < 1 {
		return c.command.usageError("--rate must be at least 1")
	}
	if *flags.dryRun {
		if err := plan.Each(func(r wire.Request) error { return c.Emit(changeOf(&r)) }); err != nil {
			return err
		}
		c.Notef("Dry run: would %s", describe(plan.Counts, planned))
		return nil
	}
	note, finish, err := c.confirmPlan(ctx, plan, root)
	if err != nil {
		return err
	}
	defer finish()
	applied := 0
	result, err := plan.Apply(ctx, bulk.Pace{Batch: flags.batch, Rate: int(flags.rate.value)}, bulk.Observer{
		Failed: c.Report,
		Applied: func(request *wire.Request, response *wire.Response) {
			note(request, response)
			if applied++; applied%256 == 0 || flags.rate.given {
				c.Progressf("%d of %d changes made", applied, plan.Counts.Total())
			}
		},
	})
	return c.reportResult(resultValue{root, result}, plan.Counts.Total(), err)
}

func (c *Call) confirmPlan(ctx context.Context, plan *bulk.Plan, root string) (func(*wire.Request, *wire.Response), func(), error) {
	return func(*wire.Request, *wire.Response) {}, func() {}, c.ConfirmBulk(ctx, "Change", plan.Counts.Total(), root)
}

func (c *Call) reportResult(result resultValue, total int, err error) error {
	summary := describe(result.Counts, performed)
	switch {
	case err != nil && (result.Total() > 0 || errors.Is(err, context.Canceled)):
		c.Printer.Note(output.Warning, fmt.Sprintf("Stopped after at least %d of %d changes", result.Total(), total))
		return err
	case err != nil:
		return err
	case result.Failed > 0:
		err = fmt.Errorf("Failed to make %d of %d changes under %s; %s", result.Failed, total, result.Path, summary)
	case c.Printer.Err.Terminal && !c.JSON:
		c.Notef("%s", capitalize(summary))
	}
	return errors.Join(c.EmitJSON(result), err)
}

// A tense is the verbs for describe.
type tense struct{ create, set, delete, change string }

var (
	planned   = tense{"create", "overwrite", "delete", "change"}
	performed = tense{"created", "overwrote", "deleted", "changed"}
)

// describe words counts, as in "create 2 nodes, delete 1 node".
func describe(counts bulk.Counts, verbs tense) string {
	var parts []string
	add := func(verb string, count int, noun string) {
		if count > 0 {
			parts = append(parts, verb+" "+counted(count, noun))
		}
	}
	add(verbs.create, counts.Created, "node")
	add(verbs.set, counts.Set, "node")
	add(verbs.delete, counts.Deleted, "node")
	add(verbs.change, counts.ACLs, "ACL")
	if len(parts) == 0 {
		return verbs.change + " nothing"
	}
	return strings.Join(parts, ", ")
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
