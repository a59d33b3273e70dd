package consensus

import (
	"fmt"
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/gozk/gozk/server/internal/storage"
)

// advance hands raft what callers have queued, and does all the work that raft then has.
func (n *Node) advance() error {
	n.takeInbox()
	for {
		n.propose()
		n.askReadIndex()
		if !n.raft.HasReady() {
			break
		}
		ready := n.raft.Ready()
		if err := n.handle(ready); err != nil {
			return err
		}
		n.raft.Advance(ready)
	}
	n.releaseBarriers()
	n.publishStatus()
	n.snapshotIfDue()
	return n.compactLog()
}

func (n *Node) handle(ready raft.Ready) error {
	n.noteState(ready)
	n.barriers.confirm(ready.ReadStates)
	// Only votes and acknowledgements promise something about the disk. The rest leaves at
	// once, so that followers write while the leader does.
	n.sendAll(ready.Messages, false)
	if !raft.IsEmptySnap(ready.Snapshot) {
		if err := n.install(ready.Snapshot); err != nil {
			return err
		}
	}
	// Committed entries are on a majority's disks and need not wait for this one. But a
	// restart must not forget a membership change that was acted on.
	committed := ready.CommittedEntries
	changesGroup := slices.ContainsFunc(committed, func(e *pb.Entry) bool { return e.GetType() != pb.EntryNormal })
	if !changesGroup {
		if err := n.apply(committed); err != nil {
			return err
		}
		committed = nil
	}
	if ready.MustSync || changesGroup {
		if err := n.persist(ready.Entries); err != nil {
			return err
		}
	}
	if err := n.log.append(ready.Entries); err != nil {
		return err
	}
	n.sendAll(ready.Messages, true)
	return n.apply(committed)
}

func (n *Node) noteState(ready raft.Ready) {
	lead, term := n.soft.Lead, n.state.Term
	if ready.SoftState != nil {
		n.soft = *ready.SoftState
	}
	if hard := ready.HardState; !raft.IsEmptyHardState(hard) {
		n.state.Term, n.state.Vote, n.state.Commit = hard.GetTerm(), hard.GetVote(), hard.GetCommit()
	}
	if n.soft.Lead != lead || n.state.Term != term {
		n.outbox.rewind()
		n.barriers.probe = true
	}
}

func (n *Node) persist(entries []*pb.Entry) error {
	if n.store == nil {
		return nil
	}
	for _, e := range entries {
		n.records = append(n.records, storage.Entry{Position: positionOf(e), Kind: int32(e.GetType()), Data: e.GetData()})
	}
	err := n.store.Append(n.state, n.records)
	n.records = emptied(n.records)
	if err != nil {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	return nil
}

func (n *Node) apply(committed []*pb.Entry) error {
	n.applying = true
	defer func() { n.applying = false }()
	for _, e := range committed {
		var err error
		if e.GetType() != pb.EntryNormal {
			err = n.applyChange(e)
		} else {
			err = n.applyBatch(e.GetData(), e.GetTerm())
		}
		if err != nil {
			return fmt.Errorf("cannot apply log entry %d: %w", e.GetIndex(), err)
		}
		n.applied = positionOf(e)
		n.snapshots.logged += entryCost(e)
	}
	return nil
}

func (n *Node) applyChange(e *pb.Entry) error {
	change := &pb.ConfChange{}
	if err := proto.Unmarshal(e.GetData(), change); err != nil {
		return err
	}
	conf, g := n.raft.ApplyConfChange(change), n.group
	g.voters, g.learners = conf.GetVoters(), conf.GetLearners()
	n.setGroup(g)
	return nil
}

func positionOf(e *pb.Entry) storage.Position {
	return storage.Position{Index: e.GetIndex(), Term: e.GetTerm()}
}

// emptied returns s with no elements, for reuse, and lets go of what they pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
