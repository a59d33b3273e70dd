package tree

import (
	"crypto/subtle"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// A Session is a client's lease on its ephemeral nodes.
type Session struct {
	ID            int64
	Password      [wire.PasswordLength]byte
	TimeoutMillis int32
	// Epoch counts the times that the session was resumed. It fences off the writes of an
	// earlier connection, which could otherwise land after those of a later one.
	Epoch int64

	ephemerals map[string]struct{}
}

// Session returns the session with this id, or nil.
func (t *Tree) Session(id int64) *Session { return t.sessions[id] }

// Sessions returns all sessions, in no order.
func (t *Tree) Sessions() iter.Seq[*Session] { return maps.Values(t.sessions) }

// SessionCount returns the number of sessions.
func (t *Tree) SessionCount() int { return len(t.sessions) }

// OpenSession adds a session in a transaction of its own, unless the id is taken.
func (t *Tree) OpenSession(session Session, now int64) bool {
	if t.sessions[session.ID] != nil {
		return false
	}
	t.begin(Caller{}, now)
	t.PutSession(session)
	return true
}

// ResumeSession starts a session's next epoch with a new timeout, if the password is right.
func (t *Tree) ResumeSession(claim Session) bool {
	session := t.sessions[claim.ID]
	if session == nil || subtle.ConstantTimeCompare(session.Password[:], claim.Password[:]) == 0 {
		return false
	}
	session.Epoch++
	session.TimeoutMillis = claim.TimeoutMillis
	return true
}

// CloseSession ends a session and deletes its ephemeral nodes, in one transaction.
func (t *Tree) CloseSession(session *Session, now int64) {
	t.begin(Caller{}, now)
	delete(t.sessions, session.ID)
	for _, path := range session.Ephemerals("") {
		t.remove(path)
	}
	t.commit()
}

// Ephemerals returns, sorted, the paths of the session's nodes that start with prefix.
func (s *Session) Ephemerals(prefix string) []string {
	var paths []string
	for path := range s.ephemerals {
		if strings.HasPrefix(path, prefix) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (s *Session) setOwns(path string, owns bool) {
	if !owns {
		delete(s.ephemerals, path)
		return
	}
	if s.ephemerals == nil {
		s.ephemerals = map[string]struct{}{}
	}
	s.ephemerals[path] = struct{}{}
}
