package consensus

import (
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"
)

func isPromise(m *pb.Message) bool {
	t := m.GetType()
	return t == pb.MsgAppResp || t == pb.MsgVoteResp || t == pb.MsgPreVoteResp
}

// sendAll sends those of messages that are promises, or those that are not.
func (n *Node) sendAll(messages []*pb.Message, promises bool) {
	for _, m := range messages {
		if isPromise(m) != promises {
			continue
		}
		if m.GetType() == pb.MsgProp { // the outbox reuses its batches; a leader's raft makes its own copy
			m = proto.CloneOf(m)
		}
		switch {
		case m.GetType() == pb.MsgSnap:
			n.sendSnapshot(m)
		case n.transport == nil || !n.transport.send(memberOf(m.GetTo()), packet{raft: m}):
			n.raft.ReportUnreachable(m.GetTo())
		}
	}
}

// step shows raft a message from a peer, unless raft would choke on it.
func (n *Node) step(cluster uint64, m *pb.Message) error {
	if m.GetTo() != n.state.Node || m.GetFrom() == n.state.Node || !admits(n.group.cluster, cluster, m) {
		return nil
	}
	last, _ := n.log.LastIndex() // a MemoryStorage never fails to tell
	ok := true
	switch m.GetType() {
	case pb.MsgProp:
		ok = m.GetTerm() == 0 && n.leads() && n.group.has(m.GetFrom()) && len(m.GetEntries()) == 1 &&
			m.GetEntries()[0].GetType() == pb.EntryNormal && isBatch(m.GetEntries()[0].GetData())
	case pb.MsgReadIndex:
		ok = m.GetTerm() == 0 && n.leads() && n.group.has(m.GetFrom()) && n.knowsCommit() && len(m.GetEntries()) == 1
	case pb.MsgHeartbeat:
		if m.GetCommit() > last && m.GetTerm() >= n.state.Term {
			return fmt.Errorf("the log in %s ends with entry %d, but this member acknowledged entry %d: if the directory is a backup or was damaged, empty it (but for myid) and the member will catch up",
				n.config.Dir, last, m.GetCommit())
		}
	case pb.MsgHeartbeatResp:
		ok = len(m.GetContext()) == 0 || len(m.GetContext()) == 8
	case pb.MsgAppResp:
		ok = m.GetIndex() <= last || m.GetTerm() > n.state.Term
	case pb.MsgSnap:
		ok = n.snapshots.incoming != nil
	case pb.MsgApp, pb.MsgVote, pb.MsgVoteResp, pb.MsgPreVote, pb.MsgPreVoteResp, pb.MsgReadIndexResp, pb.MsgTimeoutNow:
		ok = m.GetTerm() != 0
	default:
		ok = false
	}
	if ok {
		_ = n.raft.Step(m) // it refuses answers from nodes that have left, and proposals when it cannot lead
	}
	return nil
}

// admits applies the cluster id. A node that has none yet may be spoken to, and may give the
// answers of a node without a log.
func admits(ours, theirs uint64, m *pb.Message) bool {
	if theirs == 0 {
		claimsEntries := m.GetIndex() > 0 && !m.GetReject()
		return ours != 0 && !claimsEntries && (isPromise(m) || m.GetType() == pb.MsgHeartbeatResp)
	}
	return ours == 0 || ours == theirs
}

// peerLeft starts an election at once when the leader's connection closes, as it does when
// its process dies. A false alarm is harmless: the others still follow the leader and refuse.
func (n *Node) peerLeft(node uint64) error {
	if node != n.soft.Lead || n.leads() {
		return nil
	}
	voters := slices.DeleteFunc(slices.Sorted(slices.Values(n.group.voters)), func(v uint64) bool { return v == node })
	if rank := slices.Index(voters, n.state.Node); rank >= 0 {
		// Voters take turns, so as not to split the vote.
		turn, term := n.tick/4, n.state.Term
		for round := range 3 {
			time.AfterFunc(turn/8+time.Duration(round*len(voters)+rank)*turn, func() {
				n.post(func() error {
					if status := n.raft.BasicStatus(); status.Lead != raft.None || status.GetTerm() != term {
						return nil
					}
					return n.raft.Campaign()
				})
			})
		}
	}
	return n.raft.ForgetLeader()
}
