// Package recipe builds locks, elections, queues, barriers, counters and groups on one session.
//
// Nodes are named as Curator names them, so that its recipes and these can share a path. Every
// call rides out a lost connection, and fails once the session is over.
package recipe

import (
	"context"
	"errors"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/wire"
)

const (
	// courtesy is how long a call that is being abandoned waits to leave things tidy.
	courtesy = time.Second
	// retryPause spaces the attempts at a server that is reachable but not serving.
	retryPause = 20 * time.Millisecond
)

// ErrTimeout is the failure of a wait that reached the Participant's Deadline.
var ErrTimeout = errors.New("timed out")

// A Participant takes part in recipes through one session.
type Participant struct {
	Client *client.Client
	// Deadline, if set, ends any wait for others. Unlike a context's, it lets requests finish,
	// so one that has passed already means a single try.
	Deadline time.Time
	Trace    Trace
}

// A Trace is told what a Participant does. Its functions may be nil, and must not block.
type Trace struct {
	Request func(wire.Request, wire.Response)
	Waits   func(path string) // for a change at path
	Woken   func(wire.Event)
}

// send makes requests once, in one round trip.
func (p Participant) send(ctx context.Context, a *alarm, requests ...wire.Request) ([]wire.Response, error) {
	var watcher *client.Watcher
	if a != nil {
		watcher = a.watcher
	}
	responses, err := p.Client.PipelineWatching(ctx, requests, watcher)
	if p.Trace.Request != nil {
		for i := range responses {
			p.Trace.Request(requests[i], responses[i])
		}
	}
	return responses, err
}

// once makes one request, which a lost connection may leave in doubt.
func (p Participant) once(ctx context.Context, a *alarm, request wire.Request) (wire.Response, error) {
	responses, err := p.send(ctx, a, request)
	if err != nil {
		return wire.Response{}, err
	}
	return responses[0], client.ResponseError(&request, &responses[0])
}

// ask makes a request that is safe to repeat, until it is answered.
func (p Participant) ask(ctx context.Context, a *alarm, request wire.Request) (wire.Response, error) {
	for {
		response, err := p.once(ctx, a, request)
		if err = p.recover(ctx, err); !errors.Is(err, errAgain) {
			return response, err
		}
	}
}

// errAgain says that a request got no answer, and that there is a connection again.
var errAgain = errors.New("try again")

// recover waits out a passing failure and returns errAgain. It returns any other err as it is.
func (p Participant) recover(ctx context.Context, err error) error {
	code, _ := errors.AsType[wire.Code](err)
	switch code {
	case wire.ErrConnectionLoss, wire.ErrSessionMoved, wire.ErrThrottled, wire.ErrOperationTimeout, wire.ErrRequestTimeout:
	default:
		return err
	}
	if errors.Is(err, client.ErrTooLarge) {
		return err
	}
	time.Sleep(retryPause)
	if err := p.Client.WaitConnected(ctx); err != nil {
		return err
	}
	return errAgain
}

// CatchUp makes the server show what became of a write that was sent to another.
func (p Participant) CatchUp(ctx context.Context, path string) error {
	_, err := p.ask(ctx, nil, wire.Request{Op: wire.OpSync, Path: path})
	return err
}

// children lists dir, which has none if it is missing. With an alarm, any change rings it.
func (p Participant) children(ctx context.Context, a *alarm, dir string) ([]string, error) {
	for {
		response, err := p.ask(ctx, a, wire.Request{Op: wire.OpGetChildren, Path: dir, Watch: a != nil})
		if !errors.Is(err, wire.ErrNoNode) {
			return response.Names, err
		}
		if a == nil {
			return nil, nil
		}
		if found, err := p.exists(ctx, a, dir); !found {
			return nil, err
		}
	}
}

func (p Participant) exists(ctx context.Context, a *alarm, path string) (bool, error) {
	_, err := p.ask(ctx, a, wire.Request{Op: wire.OpExists, Path: path, Watch: a != nil})
	return err == nil, ignore(err, wire.ErrNoNode)
}

// A Node is one child of a recipe's path.
type Node struct {
	Name string
	Data []byte // nil if there is none, or it may not be read
	Stat wire.Stat
}

// read returns those of the named children that are still there.
func (p Participant) read(ctx context.Context, a *alarm, dir string, names []string) ([]Node, error) {
	requests := make([]wire.Request, len(names))
	for i, name := range names {
		requests[i] = wire.Request{Op: wire.OpGetData, Path: wire.Join(dir, name), Watch: a != nil}
	}
	responses, err := p.send(ctx, a, requests...)
	for errors.Is(p.recover(ctx, err), errAgain) {
		responses, err = p.send(ctx, a, requests...)
	}
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for i, response := range responses {
		switch response.Code {
		case wire.OK, wire.ErrNoAuth:
			nodes = append(nodes, Node{names[i], response.Data, response.Stat})
		case wire.ErrNoNode:
		default:
			return nil, client.ResponseError(&requests[i], &response)
		}
	}
	return nodes, nil
}

// create sends a create once, after making any parents that it lacks. They are persistent:
// kazoo's recipes fail if their path is reaped, and a counter would start again.
func (p Participant) create(ctx context.Context, request wire.Request) (wire.Response, error) {
	for attempt := 1; ; attempt++ {
		response, err := p.once(ctx, nil, request)
		// Someone may delete the parents again, but a missing chroot never appears.
		if !errors.Is(err, wire.ErrNoNode) || attempt == 10 {
			return response, err
		}
		err = p.recover(ctx, p.Client.CreateParents(ctx, request.Path, nil))
		if err = ignore(ignore(err, errAgain), wire.ErrNoNode); err != nil {
			return wire.Response{}, err
		}
	}
}

// remove deletes one of the session's ephemeral nodes. If no server answers soon it returns
// and keeps trying, since the node would otherwise stay for as long as the session.
func (p Participant) remove(path string) error {
	done := make(chan error, 1)
	go func() {
		defer crash.Guard()
		request := wire.Request{Op: wire.OpDelete, Path: path, Version: wire.AnyVersion}
		_, err := p.ask(context.Background(), nil, request)
		for errors.Is(err, wire.ErrNotReadOnly) {
			time.Sleep(courtesy)
			_, err = p.ask(context.Background(), nil, request)
		}
		done <- err
	}()
	if p.Client.State() != client.StateConnected {
		return nil
	}
	select {
	case err := <-done:
		if p.Client.Err() != nil {
			return nil //nolint:nilerr // the node went with the session
		}
		return ignore(err, wire.ErrNoNode)
	case <-time.After(courtesy):
		return nil
	}
}

// own runs create, which makes an ephemeral node, to its end even if ctx ends first. The
// node is then removed, so that a caller who gives up leaves none behind.
func (p Participant) own(ctx context.Context, create func(context.Context) (wire.Response, error)) (wire.Response, error) {
	if err := ctx.Err(); err != nil {
		return wire.Response{}, err
	}
	var response wire.Response
	var err error
	created := make(chan struct{})
	go func() {
		defer crash.Guard()
		defer close(created)
		response, err = create(context.WithoutCancel(ctx))
	}()
	select {
	case <-created:
		return response, err
	case <-ctx.Done():
	}
	removed := make(chan struct{})
	go func() {
		defer crash.Guard()
		defer close(removed)
		if <-created; err == nil {
			_ = p.remove(response.Path) // nobody is left to tell
		}
	}()
	select {
	case <-removed:
	case <-time.After(courtesy):
	}
	return wire.Response{}, ctx.Err()
}

func ignore(err, harmless error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
