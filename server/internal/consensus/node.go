package consensus

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/gozk/gozk/server/internal/storage"
)

// A Node is one running member. Its methods may be called from any goroutine.
type Node struct {
	config    Config
	logger    *slog.Logger
	machine   StateMachine
	store     *storage.Store // nil in memory
	transport *transport     // nil when standalone
	tick      time.Duration

	ctx        context.Context // ends when the loop should
	cancel     context.CancelFunc
	background sync.WaitGroup
	done       chan struct{}
	err        error

	inbox       inbox
	wake        chan struct{}
	events      chan func() error // run by the loop
	status      atomic.Pointer[Status]
	servesUntil atomic.Pointer[time.Time] // nil for a sole voter
	roster      atomic.Pointer[group]
	inStep      atomic.Pointer[[]int]

	// The rest belongs to the loop.
	raft      *raft.RawNode
	log       *memoryLog
	state     storage.State
	soft      raft.SoftState
	group     group
	applied   storage.Position
	applying  bool
	entries   []Entry
	records   []storage.Entry
	ticks     int
	outbox    outbox
	barriers  barriers
	snapshots snapshots

	pastCommits [probeTicks]uint64 // the commit index at the last few ticks
}

// Start restores machine from config.Dir and joins the group. A standalone node is serving
// when Start returns.
func Start(config Config, machine StateMachine) (*Node, error) {
	n := &Node{
		config:  config,
		logger:  cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		machine: machine,
		done:    make(chan struct{}),
		wake:    make(chan struct{}, 1),
		events:  make(chan func() error, 256),
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.status.Store(&Status{Leader: -1})
	n.inStep.Store(new([]int))
	n.setGroup(group{})
	if err := n.boot(); err != nil {
		return nil, errors.Join(err, n.release())
	}
	go func() {
		err := n.run()
		n.err = cmp.Or(err, n.release())
		close(n.done)
	}()
	return n, nil
}

// Status returns what StatusChanged was last told, except that Serving lapses on time even
// while the node waits for a disk that hangs, and so can tell nobody.
func (n *Node) Status() Status {
	status := *n.status.Load()
	if until := n.servesUntil.Load(); until != nil && time.Now().After(*until) {
		status.Serving = false
	}
	return status
}

// DiskUsage returns the bytes that snapshots and logs take.
func (n *Node) DiskUsage() (snapshots, logs int64) {
	if n.store == nil {
		return 0, 0
	}
	return n.store.Usage()
}

// Done is closed once the node has stopped, by Close or by a failure.
func (n *Node) Done() <-chan struct{} { return n.done }

// Close stops the node, and returns the failure if one has stopped it already. Proposals that
// were not applied may be lost.
func (n *Node) Close() error {
	n.cancel()
	<-n.done
	return n.err
}

func (n *Node) release() error {
	n.cancel()
	if ensemble := n.config.Ensemble; ensemble != nil {
		ensemble.Listener.Close()
	}
	n.snapshots.abandon()
	n.background.Wait()
	if n.store == nil {
		return nil
	}
	return n.store.Close()
}

func (n *Node) run() (err error) {
	var ticks <-chan time.Time
	if n.transport != nil {
		ticker := time.NewTicker(n.tick)
		defer ticker.Stop()
		ticks = ticker.C
	}
	stop := n.ctx.Done()
	for err == nil {
		select {
		case <-stop:
			// This saves the commit index. And with a frame after them, damage to the last
			// entries cannot pass for a torn write.
			return n.persist(nil)
		case <-n.wake:
		case event := <-n.events:
			err = event()
		case <-ticks:
			err = n.onTick()
		}
		for waiting := len(n.events); waiting > 0 && err == nil; waiting-- {
			err = (<-n.events)()
		}
		if err == nil {
			err = n.advance()
		}
	}
	return err
}

// post has the loop run event. A node that is stopping may not.
func (n *Node) post(event func() error) {
	select {
	case n.events <- event:
	case <-n.ctx.Done():
	}
}

func (n *Node) signal() {
	select {
	case n.wake <- struct{}{}:
	default:
	}
}

func (n *Node) onTick() error {
	n.ticks++
	n.raft.Tick()
	n.outbox.onTick()
	if n.ticks%probeTicks == 0 {
		n.barriers.probe = true
	}
	return n.tendMembers()
}

func (n *Node) leads() bool { return n.soft.RaftState == raft.StateLeader }

func (n *Node) publishStatus() {
	status := Status{Leader: -1, Term: n.state.Term}
	switch {
	case n.soft.Lead == raft.None:
	case n.config.Ensemble == nil:
		status.Role = Standalone
	case n.leads():
		status.Role = Leader
	case n.group.votes(n.state.Node):
		status.Role = Follower
	default:
		status.Role = Observer
	}
	if status.Role != Looking {
		status.Leader = memberOf(n.soft.Lead)
	}
	if n.leads() && len(n.group.voters) == 1 && n.applied.Term == n.state.Term {
		status.Serving = true
		n.servesUntil.Store(nil)
	} else if n.transport != nil {
		until := n.barriers.confirmed.Add(servingTicks * n.tick)
		status.Serving = time.Now().Before(until)
		n.servesUntil.Store(&until)
	}
	if status != *n.status.Load() {
		n.status.Store(new(status))
		if n.transport != nil {
			n.logger.Info("ensemble", "role", status.Role, "leader", status.Leader, "term", status.Term, "serving", status.Serving)
		}
		n.machine.StatusChanged(status)
	}
}
