package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/timing"
	"github.com/gozk/gozk/internal/wire"
)

const (
	headStart     = 200 * time.Millisecond // how long a silent host delays the next, for a new session
	shortestPause = 20 * time.Millisecond  // between rounds of all hosts
	longestPause  = time.Second
)

// establish answers the library's connect request. If it fails, the session is over.
func (c *Client) establish(request wire.ConnectRequest) (*socket, error) {
	request.LastZxid = c.lastZxid.Load()
	request.ReadOnly = wire.ReadOnlyFlag{Present: true, Set: c.options.AllowReadOnly}
	var s *socket
	var err error
	if previous := c.current(); previous == nil {
		s, err = c.start(request)
	} else {
		s, err = c.resume(request, previous)
	}
	switch {
	case errors.Is(err, wire.ErrSessionExpired):
		c.finish(StateExpired, &Error{Err: wire.ErrSessionExpired})
	case errors.Is(err, wire.ErrAuthFailed):
		c.finish(StateAuthFailed, err)
	case err != nil:
		c.finish(StateClosed, err)
	}
	return s, err
}

// start gets a new session.
func (c *Client) start(request wire.ConnectRequest) (*socket, error) {
	ctx, cancel := context.WithTimeout(c.life, c.options.connectTimeout())
	defer cancel()
	var last *ConnectError
	patience := c.options.connectTimeout()
	if c.options.WaitForConnection {
		// Rounds must end, or one silent host would keep the others from being tried again.
		patience = max(patience/8, time.Duration(len(c.hosts)+1)*headStart)
	}
	for pause := shortestPause; ; pause = min(2*pause, longestPause/4) {
		round, endRound := context.WithTimeout(ctx, patience)
		s, failed := c.race(round, request)
		if round.Err() != nil { // the network may just be slow
			patience *= 2
		}
		endRound()
		if s != nil {
			return s, nil
		}
		if last == nil || ctx.Err() == nil { // a round that the deadline cut short says less
			last = failed
		}
		if !c.options.WaitForConnection || errors.Is(last, wire.ErrAuthFailed) || timing.Sleep(ctx, pause) != nil {
			c.diagnose(last)
			return nil, last
		}
	}
}

// race tries the hosts in the order given, so that successive commands reach the same server
// and see each other's writes. Each starts when the one before fails or has had its head start.
func (c *Client) race(ctx context.Context, request wire.ConnectRequest) (*socket, *ConnectError) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		index  int
		socket *socket
		err    error
	}
	attempts := make(chan attempt)
	over := make(chan struct{})
	defer close(over)
	failed := &ConnectError{Hosts: make([]HostError, len(c.hosts))}
	for started, ended := 0, 0; ended < len(c.hosts); {
		var next <-chan time.Time
		if index := started; index < len(c.hosts) {
			started, next = started+1, time.After(headStart)
			go func() {
				defer crash.Guard()
				s, err := c.open(ctx, c.hosts[index], request)
				select {
				case attempts <- attempt{index, s, err}:
				case <-over:
					if err == nil {
						s.abandon()
					}
				}
			}()
		}
		select {
		case <-next:
		case a := <-attempts:
			if a.err == nil {
				return a.socket, nil
			}
			failed.Hosts[a.index] = HostError{c.hosts[a.index], a.err}
			ended++
		}
	}
	return nil, failed
}

// resume moves the session to another connection, and keeps trying until a server answers for
// it. Hosts are tried one at a time, since a late handshake would take the session back.
func (c *Client) resume(request wire.ConnectRequest, previous *socket) (*socket, error) {
	if previous.session.ReadOnly.Set { // such a session is known to one server and owns nothing
		request.SessionID, request.Password = 0, make([]byte, wire.PasswordLength)
	}
	next := slices.Index(c.hosts, previous.host) + 1
	hosts := slices.Concat(c.hosts[next:], c.hosts[:next])
	patience := min(c.options.connectTimeout(), previous.sessionTimeout()/time.Duration(len(hosts)+1))
	_ = timing.Sleep(c.life, shortestPause-time.Since(previous.opened)) // do not spin on a server that keeps hanging up
	for pause := shortestPause; ; pause = min(2*pause, longestPause, previous.sessionTimeout()/8) {
		failed := &ConnectError{}
		for _, host := range hosts {
			s, err := c.reopen(host, request, patience)
			if err == nil {
				return s, nil
			}
			if errors.Is(err, wire.ErrSessionExpired) || errors.Is(err, wire.ErrAuthFailed) {
				return nil, &ConnectError{Hosts: []HostError{{host, err}}}
			}
			failed.Hosts = append(failed.Hosts, HostError{host, err})
		}
		c.update(func() { c.outage.cause, c.outage.hostsTried = failed, true })
		if timing.Sleep(c.life, pause/2+rand.N(pause/2+1)) != nil {
			return nil, c.Err()
		}
		if errors.Is(failed, context.DeadlineExceeded) { // the network may just be slow
			patience = min(2*patience, c.options.connectTimeout())
		}
	}
}

func (c *Client) reopen(host string, request wire.ConnectRequest, patience time.Duration) (*socket, error) {
	ctx, cancel := context.WithTimeout(c.life, patience)
	defer cancel()
	s, err := c.open(ctx, host, request)
	if request.LastZxid == 0 || !gaveNoSession(err) {
		return s, err
	}
	// A server hangs up on a client that has seen more than it has, and after losing its data
	// it would do so for ever. Ask again with no history, only to learn if the session is gone.
	request.LastZxid, request.ReadOnly.Set = 0, false
	probe, verdict := c.open(ctx, host, request)
	if verdict == nil {
		probe.conn.Close()
	} else if errors.Is(verdict, wire.ErrSessionExpired) {
		err = verdict
	}
	return nil, err
}

// seekQuorum gives up the read-only connection s once another server has a quorum.
func (c *Client) seekQuorum(s *socket) {
	brief := c.options
	brief.ConnectTimeout = 2 * longestPause
	for timing.Sleep(c.life, longestPause) == nil && c.current() == s {
		for _, host := range c.hosts {
			if answer, _ := AdminWord(c.life, brief, host, "isro"); answer == "rw" {
				c.disconnected(s, wire.ErrNotReadOnly)
				return
			}
		}
	}
}
