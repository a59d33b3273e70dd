package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/output"
)

// A link is one session on the server, and what the user would lose with it.
type link struct {
	*client.Client
	stopFollowing func()

	mu         sync.Mutex
	ephemerals map[string]struct{}
}

var errNotConnected = errors.New("Not connected\n`connect` starts a new session.")

// Current returns the client, or nil if there is no session on the server now.
func (s *Session) Current() *client.Client {
	if link := s.currentLink(); link != nil {
		return link.Client
	}
	return nil
}

func (s *Session) currentLink() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link
}

// Client returns the client, once all earlier commands are done. It connects if need be.
func (s *Session) Client(ctx context.Context) (*client.Client, error) {
	if err := s.Settle(ctx); err != nil {
		return nil, err
	}
	return s.liveClient(ctx)
}

func (s *Session) liveClient(ctx context.Context) (*client.Client, error) {
	return s.ensureClient(ctx, s.AtPrompt())
}

// ensureClient connects if need be. It replaces a session that has ended only if told to renew.
func (s *Session) ensureClient(ctx context.Context, renew bool) (*client.Client, error) {
	s.linking.Lock()
	defer s.linking.Unlock()
	options := s.Target().Options
	switch zk := s.Current(); {
	case s.closed:
		return nil, errNotConnected
	case zk == nil:
	case zk.Err() == nil:
		return zk, nil
	case !renew:
		return nil, &StopError{zk.Err()}
	default:
		options.Auth = zk.Credentials()
	}
	zk, err := client.Connect(ctx, options)
	if err != nil {
		return nil, &StopError{err}
	}
	s.replaceLink(s.follow(zk))
	return zk, nil
}

func (s *Session) replaceLink(next *link) {
	s.mu.Lock()
	old := s.link
	s.link = next
	s.mu.Unlock()
	if old != nil {
		old.stopFollowing()
		_ = old.Close() // a session that cannot be closed expires
	}
	if s.AtPrompt() {
		s.terminal.Refresh()
	}
}

func (s *Session) disconnect() {
	s.stopWatches("")
	s.roles.abandon()
	s.linking.Lock()
	defer s.linking.Unlock()
	s.closed = true
	s.replaceLink(nil)
}

// reopen lets the next command start a session on target.
func (s *Session) reopen(target config.Target) {
	s.linking.Lock()
	defer s.linking.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.target, s.closed = target, false
}

// follow tells the user at the prompt how the connection fares.
func (s *Session) follow(zk *client.Client) *link {
	l := &link{Client: zk, stopFollowing: func() {}, ephemerals: map[string]struct{}{}}
	if !s.AtPrompt() {
		return l
	}
	l.stopFollowing = zk.OnState(func(state client.State) {
		switch state {
		case client.StateDisconnected:
			s.notify(output.Warning, "Connection lost; reconnecting")
		case client.StateConnected:
			s.notify(output.Good, "Reconnected; the session and its watches are intact")
		case client.StateReadOnly:
			s.notify(output.Warning, "Reconnected to a read-only server")
		case client.StateExpired, client.StateAuthFailed:
			crash.Go(func() { s.startOver(l) })
		}
		s.terminal.Refresh()
	})
	return l
}

// startOver says what went with a session, and starts another.
func (s *Session) startOver(lost *link) {
	what := "expired"
	if lost.State() == client.StateAuthFailed {
		what = "was refused by the server"
	}
	s.notify(output.Bad, fmt.Sprintf("Session %s %s; %s", output.Hex(lost.SessionID()), what, lost.losses()))
	if zk, err := s.liveClient(context.Background()); err == nil {
		s.notify(output.Good, fmt.Sprintf("Started new session %s", output.Hex(zk.SessionID())))
	} else if !errors.Is(err, errNotConnected) {
		s.notify(output.Bad, err.Error())
	}
}

func (s *Session) notify(style output.Style, message string) {
	s.Announce(output.NoticeOf(style, message), s.json)
}

func (l *link) losses() string {
	const mostNamed = 10
	l.mu.Lock()
	defer l.mu.Unlock()
	paths := slices.Sorted(maps.Keys(l.ephemerals))
	if len(paths) == 0 {
		return "its watches, locks and ephemeral nodes are gone"
	}
	if more := len(paths) - mostNamed; more > 0 {
		paths = append(paths[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return "its watches, locks and ephemeral nodes are gone: " + strings.Join(paths, ", ")
}

// noteEphemeral keeps track of the nodes that the prompt has made and not removed.
func (s *Session) noteEphemeral(path string, exists bool) {
	l := s.currentLink()
	if l == nil || !s.AtPrompt() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if exists {
		l.ephemerals[path] = struct{}{}
	} else {
		delete(l.ephemerals, path)
	}
}
