package consensus

import (
	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"

	"github.com/gozk/gozk/server/internal/storage"
)

// How much of the applied log stays in memory.
const (
	keptAlone   = 256 << 10
	keptForPeer = 8 << 20   // spares a member that was briefly away a snapshot
	keptAtMost  = 256 << 20 // while a connected member is catching up
)

// memoryLog is the end of the log, as raft reads it. The disk is read only at start.
type memoryLog struct {
	*raft.MemoryStorage
	node *Node
	cost int64 // of the entries that it holds, or more
}

func entryCost(e *pb.Entry) int64 { return int64(len(e.GetData())) + 128 }

func newMemoryLog(n *Node, snapshot storage.Position, stored []storage.Entry) (*memoryLog, error) {
	l := &memoryLog{MemoryStorage: raft.NewMemoryStorage(), node: n}
	entries := make([]*pb.Entry, len(stored))
	for i := range stored {
		e := &stored[i]
		entries[i] = &pb.Entry{Index: new(e.Index), Term: new(e.Term), Type: new(pb.EntryType(e.Kind)), Data: e.Data}
	}
	if err := l.ApplySnapshot(n.group.snapshotAt(snapshot)); err != nil {
		return nil, err
	}
	if err := l.SetHardState(&pb.HardState{Term: new(n.state.Term), Vote: new(n.state.Vote), Commit: new(n.state.Commit)}); err != nil {
		return nil, err
	}
	return l, l.append(entries)
}

func (l *memoryLog) append(entries []*pb.Entry) error {
	for _, e := range entries {
		l.cost += entryCost(e)
	}
	return l.Append(entries)
}

// Snapshot is how raft asks for a snapshot to send.
func (l *memoryLog) Snapshot() (*pb.Snapshot, error) { return l.node.captureForPeer() }

// compactLog drops applied entries once there are twice as many as are to be kept.
func (n *Node) compactLog() error {
	l, keep := n.log, int64(keptAlone)
	if n.config.Ensemble != nil {
		keep = min(keptForPeer, n.snapshotAfter())
	}
	if l.cost < 2*keep {
		return nil
	}
	first, _ := l.FirstIndex() // a MemoryStorage never fails to tell
	last, _ := l.LastIndex()
	limit := n.applied.Index
	if n.leads() && l.cost < keptAtMost {
		n.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) {
			has := p.Match
			if p.State != tracker.StateReplicate {
				has = p.Next - 1
			}
			if has >= first-1 && n.isUp(id) {
				limit = min(limit, has)
			}
		})
	}
	if limit < first {
		return nil
	}
	entries, err := l.Entries(first, last+1, 1<<62)
	if err != nil {
		return err
	}
	upTo := last
	for l.cost = 0; upTo >= first && (upTo > limit || l.cost < keep); upTo-- {
		l.cost += entryCost(entries[upTo-first])
	}
	if upTo < first {
		return nil
	}
	return l.Compact(upTo)
}
