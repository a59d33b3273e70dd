package client

import (
	"context"
	"errors"
	"slices"

	"github.com/gozk/gozk/internal/wire"
)

// maxAttempts stops a read that itself makes servers hang up from being repeated for ever.
const maxAttempts = 8

// Pipeline sends independent requests back to back, in order, and returns a response for each,
// with its own Code (see ResponseError). A multi that was rolled back has its failed step's
// Code. A create's nil ACL is the open one.
//
// If any request fails Check, nothing is sent. Otherwise an error means that the connection
// failed or ctx ended, and comes with the leading responses that did arrive.
func (c *Client) Pipeline(ctx context.Context, requests []wire.Request) ([]wire.Response, error) {
	return c.PipelineWatching(ctx, requests, nil)
}

// PipelineWatching is Pipeline, with w as the watcher of each request whose Watch is set.
func (c *Client) PipelineWatching(ctx context.Context, requests []wire.Request, w *Watcher) ([]wire.Response, error) {
	for i := range requests {
		if err := c.Check(&requests[i]); err != nil {
			return nil, err
		}
	}
	return c.perform(ctx, c.root, requests, w)
}

// Check returns the error for a request that the client would refuse to send.
func (c *Client) Check(request *wire.Request) error {
	for i := range request.Ops {
		if err := c.Check(&request.Ops[i]); err != nil {
			return &MultiError{Index: i, Err: err}
		}
	}
	if hasPath(request.Op) {
		path := request.Path
		if request.Mode.IsSequential() {
			path += "1"
		}
		if err := wire.ValidatePath(path); err != nil {
			return failure(request, err)
		}
	}
	if c.options.NoWrite && isWrite(request) {
		return failure(request, ErrNoWrite)
	}
	return nil
}

// Do performs one request, without a watch, and fails as the typed calls do.
func (c *Client) Do(ctx context.Context, request wire.Request) (wire.Response, error) {
	return c.do(ctx, request, nil)
}

func (c *Client) do(ctx context.Context, request wire.Request, w *Watcher) (wire.Response, error) {
	if err := c.Check(&request); err != nil {
		return wire.Response{}, err
	}
	return c.doUnder(ctx, c.root, request, w)
}

func (c *Client) doUnder(ctx context.Context, root chroot, request wire.Request, w *Watcher) (wire.Response, error) {
	responses, err := c.perform(ctx, root, []wire.Request{request}, w)
	if err != nil {
		return wire.Response{}, err
	}
	return responses[0], ResponseError(&request, &responses[0])
}

// perform sends requests until all are answered, or one that must not be repeated is in doubt.
func (c *Client) perform(ctx context.Context, root chroot, requests []wire.Request, w *Watcher) ([]wire.Response, error) {
	if w != nil {
		release, err := c.watches.hold(ctx, requests)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	outgoing := root.outgoing(requests, w != nil)
	var responses []wire.Response
	for attempt := 1; len(responses) < len(requests); attempt++ {
		if err := ctx.Err(); err != nil {
			return responses, failure(&requests[len(responses)], err)
		}
		if err := c.ready(ctx); err != nil {
			return responses, failure(&requests[len(responses)], err)
		}
		result := c.attempt(ctx, outgoing[len(responses):], w)
		root.incoming(result.responses)
		if responses == nil {
			responses = result.responses
		} else {
			responses = append(responses, result.responses...)
		}
		if done := len(responses); done < len(requests) {
			if err := c.verdict(requests[done:], outgoing[done:], result, attempt); err != nil {
				return responses, err
			}
		}
	}
	return responses, nil
}

// An outcome is what came of sending some requests once.
type outcome struct {
	responses []wire.Response
	sent      bool
	err       error
}

// attempt calls the library on a goroutine of its own, since its calls cannot be cancelled.
func (c *Client) attempt(ctx context.Context, requests []wire.Request, w *Watcher) outcome {
	done := make(chan outcome, 1)
	go func() { done <- c.send(requests, w) }()
	for {
		c.mu.Lock()
		changed, overdue := c.changed, c.outage.overdue
		c.mu.Unlock()
		if overdue { // the request was queued just as the connection broke
			return outcome{sent: true, err: wire.ErrConnectionLoss}
		}
		select {
		case result := <-done:
			return result
		case <-ctx.Done():
			return outcome{sent: true, err: ctx.Err()}
		case <-changed:
		}
	}
}

func (c *Client) send(requests []wire.Request, w *Watcher) outcome {
	if len(requests) == 1 && libraryCanSend(&requests[0]) {
		response, err := callLibrary(c.library, &requests[0])
		if err != nil {
			return outcome{sent: true, err: wire.ErrConnectionLoss}
		}
		return outcome{responses: []wire.Response{response}}
	}
	b := &batch{requests: requests, watcher: w}
	for i := range requests {
		request := requests[i]
		request.Watch = request.Watch && !c.watches.covers(&request)
		b.frames = appendFrame(b.frames, 0, &request)
	}
	responses, sent, err := c.tunnel.send(c.library, b)
	if err != nil {
		err = wire.ErrConnectionLoss
	}
	return outcome{responses, sent, err}
}

// verdict returns nil if the unanswered requests can be sent again.
func (c *Client) verdict(unanswered, outgoing []wire.Request, result outcome, attempt int) error {
	err := failure(&unanswered[0], result.err)
	inDoubt := result.sent && slices.ContainsFunc(unanswered, func(r wire.Request) bool { return isWrite(&r) })
	lost := errors.Is(result.err, wire.ErrConnectionLoss)
	switch large, size := firstOversized(outgoing); {
	case c.Err() != nil:
		err = failure(&unanswered[0], c.Err())
		inDoubt = inDoubt && !errors.Is(err, errLoginRequired)
	case lost && result.sent && large >= 0:
		err = tooLarge(&unanswered[large], size)
		err.tooLarge = large == 0 // otherwise those before it are in doubt
	case lost && !inDoubt && attempt < maxAttempts:
		return nil
	}
	err.outcomeUnknown = inDoubt
	return err
}

func firstOversized(requests []wire.Request) (index, size int) {
	var frame []byte
	for i := range requests {
		if frame = appendFrame(frame[:0], 0, &requests[i]); len(frame)-4 > wire.MaxRequest {
			return i, len(frame) - 4
		}
	}
	return -1, 0
}

// outgoing returns a copy of requests as the server must see them.
func (r chroot) outgoing(requests []wire.Request, watching bool) []wire.Request {
	requests = slices.Clone(requests)
	for i := range requests {
		request := &requests[i]
		if hasPath(request.Op) {
			if request.Mode.IsSequential() { // under a chroot, "/" must keep its slash
				request.Path = string(r) + request.Path
			} else {
				request.Path = r.add(request.Path)
			}
		}
		if request.ACL == nil && isCreate(request.Op) {
			request.ACL = wire.OpenACL()
		}
		request.Watch = request.Watch && watching
		request.Ops = r.outgoing(request.Ops, false)
	}
	return requests
}

// incoming turns the server's paths into the client's.
func (r chroot) incoming(responses []wire.Response) {
	if r == "" {
		return
	}
	for i := range responses {
		response := &responses[i]
		response.Path = r.strip(response.Path)
		r.incoming(response.Results)
		if response.Op == wire.OpGetEphemerals { // its prefix also matches the chroot's siblings
			response.Names = slices.DeleteFunc(response.Names, func(path string) bool { return !wire.Within(path, string(r)) })
			for j, path := range response.Names {
				response.Names[j] = r.strip(path)
			}
		}
	}
}

func hasPath(op wire.Op) bool {
	switch op {
	case wire.OpMulti, wire.OpMultiRead, wire.OpAuth, wire.OpWhoAmI, wire.OpReconfig:
		return false
	default:
		return true
	}
}

func isCreate(op wire.Op) bool {
	return op == wire.OpCreate || op == wire.OpCreate2 || op == wire.OpCreateContainer || op == wire.OpCreateTTL
}

func isWrite(request *wire.Request) bool {
	switch request.Op {
	case wire.OpDelete, wire.OpSetData, wire.OpSetACL, wire.OpMulti, wire.OpReconfig:
		return true
	default:
		return isCreate(request.Op)
	}
}
