package consensus

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/gozk/gozk/server/internal/storage"
)

type snapshots struct {
	busy     bool                  // a capture is being written, to disk or to a peer
	logged   int64                 // bytes applied since the last one on disk
	lastSize int64                 // of that one
	outgoing func(io.Writer) error // captured for a message that raft is about to send
	incoming *received             // what the message that raft is looking at came with
}

// abandon ends a capture that will never be sent.
func (s *snapshots) abandon() {
	if s.outgoing != nil {
		_ = s.outgoing(failingWriter{context.Canceled})
		s.outgoing, s.busy = nil, false
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

// A stoppableWriter fails once the node is stopping.
type stoppableWriter struct {
	ctx context.Context
	w   io.Writer
}

func (w stoppableWriter) Write(b []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.w.Write(b)
}

func (n *Node) capture() func(io.Writer) error {
	head, writeMachine := n.group.encode(), n.machine.Snapshot()
	return func(w io.Writer) error {
		w = stoppableWriter{n.ctx, w}
		_, err := w.Write(head)
		return cmp.Or(err, writeMachine(w))
	}
}

func (n *Node) restore(r io.Reader) error {
	g, err := readGroup(r)
	if err != nil {
		return err
	}
	n.setGroup(g)
	return n.machine.Restore(r)
}

func (n *Node) snapshotAfter() int64 { return cmp.Or(n.config.SnapshotAfter, 32<<20) }

// snapshotIfDue waits for a log that is large beside the last snapshot, so that snapshots
// add a bounded cost to each write and the log a bounded share to a restart.
func (n *Node) snapshotIfDue() {
	s := &n.snapshots
	if n.store == nil || s.busy || s.logged < max(n.snapshotAfter(), s.lastSize/2) {
		return
	}
	s.busy, s.logged = true, 0
	position, content := n.applied, n.capture()
	n.background.Go(func() {
		draft, err := n.store.WriteDraft(position, content)
		if err == nil {
			err = n.store.Keep(draft)
		}
		if err == nil {
			err = n.store.Prune()
		}
		if err != nil && n.ctx.Err() == nil {
			n.logger.Error("cannot save a snapshot, so the log is kept", "error", err)
		}
		n.post(func() error {
			s.busy, s.lastSize = false, cmp.Or(draft.Size, s.lastSize)
			return nil
		})
	})
}

// captureForPeer takes a new snapshot, because the log in memory seldom reaches back to the
// one on disk. Raft asks again after the next heartbeat if there is none to be had.
func (n *Node) captureForPeer() (*pb.Snapshot, error) {
	if n.snapshots.busy || n.applying {
		return nil, raft.ErrSnapshotTemporarilyUnavailable
	}
	n.snapshots.busy, n.snapshots.outgoing = true, n.capture()
	return n.group.snapshotAt(n.applied), nil
}

func snapshotPosition(s *pb.Snapshot) storage.Position {
	return storage.Position{Index: s.GetMetadata().GetIndex(), Term: s.GetMetadata().GetTerm()}
}

func (n *Node) sendSnapshot(m *pb.Message) {
	content, to := n.snapshots.outgoing, m.GetTo()
	n.snapshots.outgoing = nil
	n.logger.Info("sending a snapshot", "to", memberOf(to))
	n.background.Go(func() {
		outcome := raft.SnapshotFinish
		if err := n.transport.sendSnapshot(m, func(w io.Writer) error {
			return storage.EncodeSnapshot(w, snapshotPosition(m.GetSnapshot()), content)
		}); err != nil {
			n.logger.Warn("cannot send a snapshot", "to", memberOf(to), "error", err)
			outcome = raft.SnapshotFailure
		}
		n.post(func() error {
			n.snapshots.busy = false
			n.raft.ReportSnapshot(to, outcome)
			return nil
		})
	})
}

// received is a leader's snapshot: a draft, or bytes for a node without a disk.
type received struct {
	draft storage.Draft
	data  bytes.Buffer
}

// receiveSnapshot stores the snapshot that follows m on r, and then shows m to raft.
func (n *Node) receiveSnapshot(cluster uint64, m *pb.Message, r io.Reader) (err error) {
	content := func(w io.Writer) error {
		_, _, err := storage.DecodeSnapshot(r, "the leader's snapshot", func(r io.Reader) error {
			_, err := io.Copy(w, r)
			return err
		})
		return err
	}
	in := &received{}
	if n.store == nil {
		err = content(&in.data)
	} else {
		in.draft, err = n.store.WriteDraft(snapshotPosition(m.GetSnapshot()), content)
	}
	if err != nil {
		return err
	}
	n.post(func() error {
		n.snapshots.incoming = in
		if err := n.step(cluster, m); err != nil {
			return err
		}
		err := n.advance()
		if n.snapshots.incoming != nil && n.store != nil { // raft had no use for it
			err = errors.Join(err, n.store.Discard(in.draft))
		}
		n.snapshots.incoming = nil
		return err
	})
	return nil
}

func (n *Node) install(snapshot *pb.Snapshot) (err error) {
	in := n.snapshots.incoming
	n.snapshots.incoming = nil
	if n.group.cluster == 0 && n.config.Seed != nil {
		return errors.New("nothing was imported, because the other members already hold an ensemble's data")
	}
	if n.store == nil {
		err = n.restore(&in.data)
	} else if err = in.draft.Read(n.restore); err == nil {
		state := n.state
		state.Commit = in.draft.Index
		err = n.store.Install(in.draft, state)
	}
	if err != nil {
		return fmt.Errorf("cannot install the leader's snapshot: %w", err)
	}
	n.logger.Info("caught up by a snapshot from the leader")
	if n.store != nil && !n.snapshots.busy {
		if err := n.store.Prune(); err != nil {
			n.logger.Error("cannot remove old files", "error", err)
		}
	}
	n.applied, n.log.cost = snapshotPosition(snapshot), 0
	n.snapshots.logged, n.snapshots.lastSize = 0, in.draft.Size
	n.barriers.probe = true // so as to serve at once
	n.finishBatches(n.group.lastBatch[memberOf(n.state.Node)])
	return n.log.ApplySnapshot(snapshot)
}
