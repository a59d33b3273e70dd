package consensus

import (
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
)

// Barrier calls done, as the state machine's methods are called, once everything that was
// committed anywhere before the call is applied here.
func (n *Node) Barrier(done func()) {
	n.inbox.Lock()
	n.inbox.barriers = append(n.inbox.barriers, done)
	n.inbox.Unlock()
	n.signal()
}

// barriers tracks questions to the leader about its commit index. An answer also settles
// every earlier question, so the regular probes make up for lost ones.
type barriers struct {
	waiting   []func()
	probe     bool // ask even if nobody is waiting
	asked     []question
	nextID    uint64
	confirmed time.Time // the node has applied all that was committed by then
}

type question struct {
	id      uint64
	at      time.Time
	index   uint64 // zero until it is answered
	waiting []func()
}

// knowsCommit is false for a sole voter's first moment as leader, when raft would answer
// from a commit index that may be out of date.
func (n *Node) knowsCommit() bool {
	return !n.leads() || len(n.group.voters) > 1 || n.applied.Term == n.state.Term
}

func (n *Node) askReadIndex() {
	b := &n.barriers
	if !b.probe && len(b.waiting) == 0 || n.soft.Lead == raft.None || !n.knowsCommit() {
		return
	}
	now := time.Now()
	b.asked = slices.DeleteFunc(b.asked, func(q question) bool {
		return len(q.waiting) == 0 && now.Sub(q.at) > servingTicks*n.tick
	})
	b.nextID++
	b.asked = append(b.asked, question{id: b.nextID, at: now, waiting: b.waiting})
	b.waiting, b.probe = nil, false
	n.raft.ReadIndex(binary.BigEndian.AppendUint64(nil, b.nextID))
}

func (b *barriers) confirm(answers []raft.ReadState) {
	for _, answer := range answers {
		if len(answer.RequestCtx) != 8 {
			continue
		}
		id := binary.BigEndian.Uint64(answer.RequestCtx)
		last := slices.IndexFunc(b.asked, func(q question) bool { return q.id == id })
		for i := last; i >= 0 && b.asked[i].index == 0; i-- {
			b.asked[i].index = answer.Index
		}
	}
}

func (n *Node) releaseBarriers() {
	b, released := &n.barriers, 0
	for _, q := range b.asked {
		if q.index == 0 || q.index > n.applied.Index {
			break
		}
		for _, done := range q.waiting {
			done()
		}
		b.confirmed = q.at
		released++
	}
	b.asked = slices.Delete(b.asked, 0, released)
}
