package recipe

import (
	"context"
	"errors"
	"slices"

	"github.com/gozk/gozk/internal/wire"
)

// Join makes the session a member of the group at dir, as Curator's GroupMember does. If
// another has the name, it waits for that to go. Being cut off does not end a membership.
func (p Participant) Join(ctx context.Context, dir, name string, data []byte) (*Hold, error) {
	request := wire.Request{Op: wire.OpCreate2, Mode: wire.Ephemeral, Path: wire.Join(dir, name), Data: data}
	a := p.newAlarm()
	defer a.close()
	for {
		node, err := p.own(ctx, func(ctx context.Context) (wire.Response, error) { return p.createNamed(ctx, request) })
		if err == nil {
			return p.hold(node, false), nil
		}
		if !errors.Is(err, wire.ErrNodeExists) {
			return nil, err
		}
		taken, err := p.exists(ctx, a, request.Path)
		if taken {
			err = a.wait(ctx, request.Path)
		}
		if err != nil {
			return nil, err
		}
	}
}

// createNamed repeats a create whose answer was lost, and knows its own node by the owner.
func (p Participant) createNamed(ctx context.Context, request wire.Request) (wire.Response, error) {
	for repeated := false; ; repeated = true {
		node, err := p.create(ctx, request)
		if repeated && errors.Is(err, wire.ErrNodeExists) {
			found, _ := p.ask(ctx, nil, wire.Request{Op: wire.OpExists, Path: request.Path}) // a failure shows no owner
			if found.Stat.EphemeralOwner == p.Client.SessionID() {
				return wire.Response{Path: request.Path, Stat: found.Stat}, nil
			}
		}
		if err = p.recover(ctx, err); !errors.Is(err, errAgain) {
			return node, err
		}
	}
}

// Members returns the group at dir, by name.
func (p Participant) Members(ctx context.Context, dir string) ([]Node, error) {
	return p.members(ctx, nil, dir)
}

func (p Participant) members(ctx context.Context, a *alarm, dir string) ([]Node, error) {
	names, err := p.children(ctx, a, dir)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return p.read(ctx, a, dir, names)
}

// A Change is what happened to a member.
type Change string

// The changes.
const (
	Joined  Change = "joined"
	Changed Change = "changed"
	Left    Change = "left"
)

// FollowMembers reports each present member as Joined and then every change, until report or
// ctx ends it. Changes in quick succession may show as one.
func (p Participant) FollowMembers(ctx context.Context, dir string, report func(Change, Node) error) error {
	var known []Node
	return p.follow(ctx, dir, func(a *alarm) error {
		now, err := p.members(ctx, a, dir)
		if err != nil {
			return err
		}
		before := known
		known = now
		return reportChanges(before, now, report)
	})
}

// reportChanges merges two lists that are sorted by name.
func reportChanges(before, now []Node, report func(Change, Node) error) (err error) {
	for err == nil && len(before)+len(now) > 0 {
		switch {
		case len(before) == 0 || len(now) > 0 && now[0].Name < before[0].Name:
			err, now = report(Joined, now[0]), now[1:]
		case len(now) == 0 || now[0].Name != before[0].Name || now[0].Stat.Czxid != before[0].Stat.Czxid:
			err, before = report(Left, before[0]), before[1:]
		default:
			if now[0].Stat.Mzxid != before[0].Stat.Mzxid {
				err = report(Changed, now[0])
			}
			before, now = before[1:], now[1:]
		}
	}
	return err
}
