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
	n.pastCommits = [probeTicks]uint64(append(n.pastCommits[1:], n.state.Commit))
	switch {
	case n.group.cluster == 0:
		return n.foundIfAllAreNew(members)
	case n.leads() && n.applied.Term == n.state.Term:
		n.reconcile(members, n.currentPeers())
	}
	return nil
}

// foundIfAllAreNew starts a new ensemble. A majority will not do: it could consist of a
// member that lost its disk and one that never ran, while the data is with the third.
func (n *Node) foundIfAllAreNew(members []Member) error {
	var voters, learners []uint64
	var missing []int
	exists := n.transport.calledByEnsemble.Load()
	for _, m := range members {
		switch h := n.nodeAt(m.ID); {
		case h.fingerprint != 0:
			exists = true
		case h.node == 0 && !m.Observer:
			missing = append(missing, m.ID)
		case !m.Observer:
			voters = append(voters, h.node)
		case h.node != 0:
			learners = append(learners, h.node)
		}
	}
	switch warn := n.ticks%(10*servingTicks) == servingTicks; {
	case exists && warn:
		n.logger.Warn("this member has no data, and waits for the ensemble's leader to take it in")
	case len(missing) > 0 && warn:
		n.logger.Warn("a new ensemble starts once all of its voters are up", "missing", missing)
	case exists || len(missing) > 0 || founder(members) != memberOf(n.state.Node):
	case len(voters) == 1 && n.ticks < 3*redialTicks:
		// It may have lost its disk after the ensemble grew, and then the others will call.
	default:
		n.logger.Info("founding a new ensemble")
		return n.found(voters, learners)
	}
	return nil
}

// InStep returns, on a leader, the other members that are connected and have caught up.
func (n *Node) InStep() []int { return *n.inStep.Load() }

// currentPeers returns the other nodes that have what was committed a moment ago.
func (n *Node) currentPeers() (nodes []uint64) {
	var members []int
	n.raft.WithProgress(func(node uint64, _ raft.ProgressType, p tracker.Progress) {
		if node != n.state.Node && n.isUp(node) && p.State == tracker.StateReplicate && p.Match >= n.pastCommits[0] {
			nodes, members = append(nodes, node), append(members, memberOf(node))
		}
	})
	n.inStep.Store(&members)
	return nodes
}

// reconcile takes one step from the group as it is to the one that members describe. A node
// comes in as a learner, and votes once it has caught up.
func (n *Node) reconcile(members []Member, current []uint64) {
	var successor uint64
	for _, m := range members {
		switch node := n.nodeAt(m.ID).node; {
		case node == 0:
		case !n.group.has(node):
			n.proposeChange(pb.ConfChangeAddLearnerNode, node)
			return
		case m.Observer || !slices.Contains(current, node):
		case n.group.votes(node):
			successor = node
		case slices.Contains(n.Voters(), m.ID): // its lost disk's vote goes first, or the majority would grow
		case n.keepsQuorum(append(slices.Clone(n.group.voters), node)):
			n.proposeChange(pb.ConfChangeAddNode, node)
			return
		}
	}
	n.dismiss(members, successor)
}

// dismiss takes out one node that members has no place for, or takes away its vote.
func (n *Node) dismiss(members []Member, successor uint64) {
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
			if successor != raft.None {
				n.raft.TransferLeader(successor) // which then carries on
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
