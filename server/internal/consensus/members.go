package consensus

import (
	"slices"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
)

// Reaches reports whether this node is member, or is connected to it.
func (n *Node) Reaches(member int) bool {
	return member == n.config.Ensemble.ID || n.transport.reaches(member)
}

// nodeAt returns who answers at member's address, or the zero hello.
func (n *Node) nodeAt(member int) hello {
	if member == memberOf(n.state.Node) {
		return hello{node: n.state.Node}
	}
	return n.transport.helloOf(member)
}

func (n *Node) isUp(node uint64) bool { return n.nodeAt(memberOf(node)).node == node }

// founder returns the voter with the lowest id.
func founder(members []Member) int {
	id := MaxID
	for _, m := range members {
		if !m.Observer {
			id = min(id, m.ID)
		}
	}
	return id
}

func (n *Node) tendMembers() error {
	members := n.config.Ensemble.Members()
	n.transport.connect(members, n.group)
	switch {
	case n.group.cluster == 0:
		return n.foundIfAllAreNew(members)
	case n.leads() && n.applied.Term == n.state.Term:
		n.reconcile(members)
	}
	return nil
}

// foundIfAllAreNew starts a new ensemble. A majority will not do: it could consist of a
// member that lost its disk and one that never ran, while the data is with the third.
func (n *Node) foundIfAllAreNew(members []Member) error {
	var voters, learners []uint64
	var missing []int
	for _, m := range members {
		switch h := n.nodeAt(m.ID); {
		case h.fingerprint != 0:
			if n.ticks%(10*servingTicks) == servingTicks {
				n.logger.Warn("this member has no data, and waits for the ensemble's leader to take it in")
			}
			return nil
		case h.node == 0 && !m.Observer:
			missing = append(missing, m.ID)
		case !m.Observer:
			voters = append(voters, h.node)
		case h.node != 0:
			learners = append(learners, h.node)
		}
	}
	if len(missing) > 0 && n.ticks%(10*servingTicks) == servingTicks {
		n.logger.Warn("a new ensemble starts once all of its voters are up", "missing", missing)
	}
	if len(missing) > 0 || founder(members) != memberOf(n.state.Node) {
		return nil
	}
	n.logger.Info("founding a new ensemble")
	return n.found(voters, learners)
}

// reconcile takes one step from the group as it is to the one that members describe. A node
// comes in as a learner, and votes once it has caught up.
func (n *Node) reconcile(members []Member) {
	progress := map[uint64]tracker.Progress{}
	n.raft.WithProgress(func(id uint64, _ raft.ProgressType, p tracker.Progress) { progress[id] = p })
	current := func(node uint64) bool {
		p := progress[node]
		return n.isUp(node) && p.State == tracker.StateReplicate && p.Match >= n.commitLastTick
	}
	defer func() { n.commitLastTick = n.state.Commit }()

	var wantedVoters []uint64
	for _, m := range members {
		node := n.nodeAt(m.ID).node
		switch {
		case node == 0:
		case !n.group.has(node):
			n.proposeChange(pb.ConfChangeAddLearnerNode, node)
			return
		case m.Observer || !current(node):
		case !n.group.votes(node) && n.keepsQuorum(append(slices.Clone(n.group.voters), node)):
			n.proposeChange(pb.ConfChangeAddNode, node)
			return
		case n.group.votes(node):
			wantedVoters = append(wantedVoters, node)
		}
	}
	for _, node := range slices.Concat(n.group.learners, n.group.voters) {
		i := slices.IndexFunc(members, func(m Member) bool { return m.ID == memberOf(node) })
		now := n.nodeAt(memberOf(node)).node
		gone := i < 0 || now != 0 && now != node
		demoted := !gone && members[i].Observer && n.group.votes(node)
		rest := slices.DeleteFunc(slices.Clone(n.group.voters), func(v uint64) bool { return v == node })
		switch {
		case !gone && !demoted:
		case n.group.votes(node) && (now == 0 || now == node) && n.awaitsVoter(members):
		case node == n.state.Node:
			if len(wantedVoters) > 0 {
				n.raft.TransferLeader(wantedVoters[0]) // which then carries on
				return
			}
		case !n.keepsQuorum(rest):
		case gone:
			n.proposeChange(pb.ConfChangeRemoveNode, node)
			return
		default:
			n.proposeChange(pb.ConfChangeAddLearnerNode, node)
			return
		}
	}
}

// awaitsVoter reports whether a member that is up has yet to get its vote. Until it has, no
// voter is let go, so that replacing members never narrows the group on the way.
func (n *Node) awaitsVoter(members []Member) bool {
	return slices.ContainsFunc(members, func(m Member) bool {
		node := n.nodeAt(m.ID).node
		return !m.Observer && node != 0 && !n.group.votes(node) &&
			n.keepsQuorum(append(slices.Clone(n.group.voters), node))
	})
}

func (n *Node) keepsQuorum(voters []uint64) bool {
	up := 0
	for _, node := range voters {
		if n.isUp(node) {
			up++
		}
	}
	return 2*up > len(voters)
}

func (n *Node) proposeChange(kind pb.ConfChangeType, node uint64) {
	if n.raft.ProposeConfChange(&pb.ConfChange{Type: &kind, NodeId: &node}) == nil {
		n.logger.Info("changing the ensemble", "member", memberOf(node), "change", kind)
	}
}
