package recipe

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// MaxParties keeps the transaction that opens a barrier well below a server's request limit.
const MaxParties = 2000

const (
	partyMarker = "barrier-"
	opened      = "open" // a party's data once it may go; until then, the number that it waits for
)

// Barrier waits until parties sessions are waiting at dir.
//
// Whoever sees enough of them marks their nodes in one transaction. So they all go or none
// does, each watches only its own node, and the barrier is at once ready for the next round.
func (p Participant) Barrier(ctx context.Context, dir string, parties int) error {
	node, err := p.enter(ctx, dir, partyMarker, []byte(strconv.Itoa(parties)))
	if err != nil {
		return err
	}
	if err = p.openRounds(ctx, node.Path, parties); err == nil {
		err = p.awaitOpening(ctx, node.Path)
	}
	if errors.Is(err, ErrTimeout) {
		// The others may have counted on this party at the last moment.
		if _, late := p.ask(ctx, nil, wire.Request{Op: wire.OpDelete, Path: node.Path}); errors.Is(late, wire.ErrBadVersion) {
			err = p.awaitOpening(ctx, node.Path)
		}
	}
	return errors.Join(err, p.remove(node.Path))
}

// openRounds lets parties go, oldest first, for as long as there are enough.
func (p Participant) openRounds(ctx context.Context, own string, parties int) error {
	dir, _ := wire.Split(own)
	for {
		waiting, err := p.waitingParties(ctx, own, parties)
		if err != nil || len(waiting) < parties {
			return err
		}
		marks := make([]wire.Request, parties)
		for i, party := range waiting[:parties] {
			marks[i] = wire.Request{Op: wire.OpSetData, Path: wire.Join(dir, party.Name), Data: []byte(opened), Version: party.Stat.Version}
		}
		// The versions make it safe to repeat. It fails if a party has left or another was quicker.
		_, err = p.ask(ctx, nil, wire.Request{Op: wire.OpMulti, Ops: marks})
		if err = ignore(ignore(err, wire.ErrNoNode), wire.ErrBadVersion); err != nil {
			return err
		}
	}
}

// waitingParties returns those that wait for the same number. It fails if one ahead of own does not.
func (p Participant) waitingParties(ctx context.Context, own string, parties int) ([]Node, error) {
	dir, name := wire.Split(own)
	names, err := p.children(ctx, nil, dir)
	if err != nil {
		return nil, err
	}
	nodes, err := p.read(ctx, nil, dir, inLine(names, func(prefix string) bool { return strings.HasSuffix(prefix, "-"+partyMarker) }))
	var waiting []Node
	ahead := true
	for _, node := range nodes {
		ahead = ahead && node.Name != name
		switch wanted, err := strconv.Atoi(string(node.Data)); {
		case wanted == parties:
			waiting = append(waiting, node)
		case err == nil && ahead:
			return nil, fmt.Errorf("The barrier at %s is waiting for %d, not %d", dir, wanted, parties)
		}
	}
	return waiting, err
}

func (p Participant) awaitOpening(ctx context.Context, own string) error {
	a := p.newAlarm() // removing the node clears its watch
	for {
		node, err := p.ask(ctx, a, wire.Request{Op: wire.OpGetData, Path: own, Watch: true})
		if errors.Is(err, wire.ErrNoNode) {
			return fmt.Errorf("Lost the place at the barrier: %w: %s", ErrDeleted, own)
		}
		if err != nil || string(node.Data) == opened {
			return err
		}
		if err := a.wait(ctx, own); err != nil {
			return err
		}
	}
}
