// Package consensus replicates a state machine with etcd's raft. It knows nothing of
// ZooKeeper. A standalone server is a group of one, so there is one write path.
//
// One goroutine owns raft, the log and the state machine. Each turn of its loop packs all
// waiting proposals into one raft entry, syncs once, and applies what is committed:
//
//	Propose -> outbox -> raft -> log sync -> peers' acknowledgements -> Apply
package consensus

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/gozk/gozk/server/internal/storage"
)

// A StateMachine is the replicated state. Its methods are called from one goroutine at a
// time, first from within Start, and must not block.
type StateMachine interface {
	// Apply runs committed proposals in order. An error stops the node.
	Apply(entries []Entry) error
	// Snapshot captures the state. The result is called exactly once, on another goroutine,
	// to write that state while Apply goes on. There is one capture at a time.
	Snapshot() func(w io.Writer) error
	// Restore replaces the whole state. It may be called again after it failed.
	Restore(r io.Reader) error
	// StatusChanged reports a new Status.
	StatusChanged(Status)
	// Receive hands the leader what a member passed to SendToLeader.
	Receive(message []byte)
}

// An Entry is one committed proposal.
type Entry struct {
	Data []byte // valid only during Apply
	Tag  any    // what Propose was given, on the node that proposed it
	Term uint64 // the term of the leader that put it in the log
}

// A Role is a member's part in the group.
type Role int

// The roles. A member that knows of no leader is Looking.
const (
	Looking Role = iota
	Standalone
	Leader
	Follower
	Observer
)

func (r Role) String() string {
	return [...]string{"looking", "standalone", "leader", "follower", "observer"}[r]
}

// Status is a node's view of the group.
type Status struct {
	Role   Role
	Leader int // a member id, or -1
	Term   uint64
	// Serving says that the node was up to date with a majority a moment ago. It stays true
	// through an ordinary election.
	Serving bool
}

// Leads reports whether this node is the one that decides for the group.
func (s Status) Leads() bool { return s.Role == Standalone || s.Role == Leader }

// Config describes one node.
type Config struct {
	Dir    string // empty keeps everything in memory
	Logger *slog.Logger
	// Seed, if set, fills the state machine of a new group. Start fails if Dir holds data.
	Seed     func() error
	Ensemble *Ensemble  // nil for a standalone server
	FS       storage.FS // nil for the operating system's

	// SnapshotAfter is the least number of log bytes between snapshots. Zero means 32 MiB.
	SnapshotAfter int64
}

// An Ensemble describes a node's peers.
type Ensemble struct {
	ID       int          // this member, from 0 to MaxID
	Listener net.Listener // for peers; the node closes it
	TLS      *tls.Config  // for both ends of peer connections, or nil

	// Members returns who should be in the group. It is called like the state machine's
	// methods and must follow from its state. The leader brings the group in line with it.
	Members func() []Member

	// Tick is the time between heartbeats, from which all timeouts follow. Zero means 50 ms.
	Tick time.Duration
}

// MaxID is the highest member id.
const MaxID = 1<<31 - 1

// A Member is one server of an ensemble.
type Member struct {
	ID       int
	Addrs    []string // tried in order
	Observer bool
}

// Times, in ticks.
const (
	electionTicks = 14 // a silent leader is replaced after one to two times this
	probeTicks    = 4  // between checks that this node is up to date
	servingTicks  = 40 // since the last such check, until the node stops serving
	resendTicks   = 10 // without progress, until proposals are sent again
	redialTicks   = 10 // at most, between tries to reach a peer
	silenceTicks  = 80 // until a peer connection counts as dead
)
