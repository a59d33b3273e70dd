package recipe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// sequenceDigits is the width of the number that a server appends to a sequential node.
const sequenceDigits = 10

// splitSequence parts a sequential node's name into what was asked for and the digits.
// Any other name has no digits.
func splitSequence(name string) (prefix, digits string) {
	cut := len(name) - sequenceDigits
	if cut < 0 || strings.Trim(name[cut:], "0123456789") != "" {
		return name, ""
	}
	return name[:cut], name[cut:]
}

// inLine returns the sequential names whose prefix is wanted, oldest first.
func inLine(names []string, wanted func(prefix string) bool) []string {
	line := slices.DeleteFunc(names, func(name string) bool {
		prefix, digits := splitSequence(name)
		return digits == "" || !wanted(prefix)
	})
	slices.SortFunc(line, func(a, b string) int {
		return cmp.Or(strings.Compare(a[len(a)-sequenceDigits:], b[len(b)-sequenceDigits:]), strings.Compare(a, b))
	})
	return line
}

// uniquePrefix starts a name as Curator's protected mode does, with a random UUID.
func uniquePrefix() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("_c_%x-%x-%x-%x-%x-", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// enter adds exactly one ephemeral sequential node to dir, and returns its path and Stat.
// If the answer is lost, the unique prefix shows whether the node was made.
func (p Participant) enter(ctx context.Context, dir, marker string, data []byte) (wire.Response, error) {
	prefix := uniquePrefix() + marker
	request := wire.Request{Op: wire.OpCreate2, Mode: wire.EphemeralSequential, Path: wire.Join(dir, prefix), Data: data}
	response, err := p.own(ctx, func(ctx context.Context) (wire.Response, error) {
		for {
			response, err := p.create(ctx, request)
			if err = p.recover(ctx, err); !errors.Is(err, errAgain) {
				return response, err
			}
			if found, err := p.find(ctx, dir, prefix); err != nil {
				return wire.Response{}, err
			} else if len(found) > 0 {
				return wire.Response{Path: wire.Join(dir, found[0].Name), Stat: found[0].Stat}, nil
			}
		}
	})
	if err != nil {
		return response, err
	}
	if err := checkCounter(request.Path, response.Path); err != nil {
		return response, errors.Join(err, p.remove(response.Path))
	}
	return response, nil
}

func (p Participant) find(ctx context.Context, dir, prefix string) ([]Node, error) {
	if err := p.CatchUp(ctx, dir); err != nil {
		return nil, err
	}
	names, err := p.children(ctx, nil, dir)
	if err != nil {
		return nil, err
	}
	return p.read(ctx, nil, dir, slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }))
}

// checkCounter refuses a number from the end of the parent's 32-bit counter, where numbers
// repeat or turn negative and so no longer give an order.
func checkCounter(asked, made string) error {
	if number, err := strconv.Atoi(strings.TrimPrefix(made, asked)); err == nil && number >= 0 && number < math.MaxInt32 {
		return nil
	}
	dir, _ := wire.Split(made)
	return fmt.Errorf("The sequence counter of %s is used up\nUse another path, or delete this one while it is idle to start from zero.", dir)
}

// NextID returns ten digits that dir has never given before, and that sort after all it has.
func (p Participant) NextID(ctx context.Context, dir string) (string, error) {
	node, err := p.enter(ctx, dir, "id-", nil)
	if err != nil {
		return "", err
	}
	return node.Path[len(node.Path)-sequenceDigits:], p.remove(node.Path)
}
