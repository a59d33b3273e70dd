package recipe

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/wire"
)

// A Kind is what a contender asks for. Only readers share.
type Kind string

// The kinds.
const (
	Mutex     Kind = "mutex"
	Read      Kind = "read"
	Write     Kind = "write"
	Candidate Kind = "candidate"
)

// markers are what stands before the number in a contender's name. gozk writes the first of
// each kind, which is Curator's; the last two are kazoo's.
var markers = [...]struct {
	kind Kind
	text string
}{
	{Mutex, "lock-"}, {Read, "__READ__"}, {Write, "__WRIT__"}, {Candidate, "latch-"},
	{Mutex, "__lock__"}, {Read, "__rlock__"},
}

func (k Kind) marker() string {
	for _, marker := range markers {
		if marker.kind == k {
			return marker.text
		}
	}
	panic("recipe: unknown kind " + k)
}

// kindOf returns "" for a stranger, such as block-0000000001.
func kindOf(prefix string) Kind {
	for _, marker := range markers {
		rest, ok := strings.CutSuffix(prefix, marker.text)
		if ok && (marker.text[0] == '_' || rest == "" || strings.HasSuffix(rest, "-")) {
			return marker.kind
		}
	}
	return ""
}

func contenderKind(name string) Kind { return kindOf(name[:len(name)-sequenceDigits]) }

func (p Participant) contenders(ctx context.Context, a *alarm, dir string) ([]string, error) {
	names, err := p.children(ctx, a, dir)
	return inLine(names, func(prefix string) bool { return kindOf(prefix) != "" }), err
}

// blocker returns the nearest of those ahead that kind must wait for, or "".
func blocker(ahead []string, kind Kind) string {
	for _, name := range slices.Backward(ahead) {
		if kind != Read || contenderKind(name) != Read {
			return name
		}
	}
	return ""
}

// Acquire waits for its turn at dir: for a lock, or as a Candidate for the lead. owner is
// what others see. If it fails, it leaves no node behind.
func (p Participant) Acquire(ctx context.Context, dir string, kind Kind, owner string) (*Hold, error) {
	for {
		node, err := p.enter(ctx, dir, kind.marker(), []byte(owner))
		if err != nil {
			return nil, err
		}
		switch err := p.awaitTurn(ctx, node.Path, kind); {
		case err == nil:
			return p.hold(node, true), nil
		case !errors.Is(err, ErrDeleted): // which costs a waiter only its place
			return nil, errors.Join(err, p.remove(node.Path))
		}
	}
}

func (p Participant) awaitTurn(ctx context.Context, node string, kind Kind) error {
	dir, name := wire.Split(node)
	a := p.newAlarm()
	defer a.close()
	for {
		line, err := p.contenders(ctx, nil, dir)
		if err != nil {
			return err
		}
		place := slices.Index(line, name)
		if place < 0 {
			return ErrDeleted
		}
		if p.Client.State() == client.StateReadOnly { // such a server cannot know if the session lives
			return &client.Error{Path: dir, Err: wire.ErrNotReadOnly}
		}
		ahead := blocker(line[:place], kind)
		if ahead == "" {
			if time.Since(p.Client.LastContact()) > p.Client.SessionTimeout()/2 {
				continue // an answer so old leaves no time to use the lock
			}
			return nil
		}
		// Unlike exists, a get leaves no watch on a node that has gone.
		path := wire.Join(dir, ahead)
		_, err = p.ask(ctx, a, wire.Request{Op: wire.OpGetData, Path: path, Watch: true})
		if err == nil {
			err = a.wait(ctx, path)
		}
		if err = ignore(err, wire.ErrNoNode); err != nil {
			return err
		}
	}
}

// A Contender holds a lock or the lead, or waits for it. Its Data is the owner.
type Contender struct {
	Node
	Kind  Kind
	Holds bool
}

// Contenders returns the line at dir, in order.
func (p Participant) Contenders(ctx context.Context, dir string) ([]Contender, error) {
	names, err := p.contenders(ctx, nil, dir)
	if err != nil {
		return nil, err
	}
	nodes, err := p.read(ctx, nil, dir, names)
	line := make([]Contender, len(nodes))
	for i, node := range nodes {
		kind := contenderKind(node.Name)
		line[i] = Contender{node, kind, i == 0 || kind == Read && line[i-1].Kind == Read && line[i-1].Holds}
	}
	return line, err
}

// Leader returns the first in line at dir, whose Data is its id, or nil if there is nobody.
func (p Participant) Leader(ctx context.Context, dir string) (*Node, error) {
	return p.leader(ctx, nil, dir)
}

func (p Participant) leader(ctx context.Context, a *alarm, dir string) (*Node, error) {
	for {
		line, err := p.contenders(ctx, a, dir)
		if len(line) == 0 {
			return nil, err
		}
		first, err := p.ask(ctx, nil, wire.Request{Op: wire.OpGetData, Path: wire.Join(dir, line[0])})
		if !errors.Is(err, wire.ErrNoNode) {
			return &Node{line[0], first.Data, first.Stat}, err
		}
	}
}

// FollowLeader reports the Leader now and after each change, until report or ctx ends it.
func (p Participant) FollowLeader(ctx context.Context, dir string, report func(*Node) error) error {
	known := &Node{}
	return p.follow(ctx, dir, func(a *alarm) error {
		leader, err := p.leader(ctx, a, dir)
		if err != nil || leader == known || leader != nil && known != nil && leader.Stat.Czxid == known.Stat.Czxid {
			return err
		}
		known = leader
		return report(leader)
	})
}
