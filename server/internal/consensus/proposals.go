package consensus

import (
	"encoding/binary"
	"slices"
	"sync"
	"sync/atomic"

	"go.etcd.io/raft/v3"

	"github.com/gozk/gozk/internal/wire"
)

// Raft may drop a forwarded proposal and commit the next. So each batch of proposals names
// the batch before it from the same member, and is applied only right after that one. A
// member can then send its unapplied batches again as often as it likes.
const (
	batchHeadSize = 20       // member, id, previous id
	batchSize     = 1 << 20  // a batch this large takes no more proposals
	windowSize    = 16 << 20 // of batches on their way
)

type batch struct {
	id   uint64
	data []byte
	tags []any
}

// The inbox holds what callers have queued since the loop's last turn.
type inbox struct {
	sync.Mutex
	batches  []batch
	barriers []func()
	messages [][]byte
	spare    []batch      // applied ones, for their memory
	backlog  atomic.Int64 // bytes of batches, here and in the outbox
}

// Propose has data applied on every member. A node's proposals are applied exactly once and
// in order, whatever happens to the leader, though perhaps late. The tag comes back in this
// node's Entry, unless the node stops or catches up by Restore. Propose copies data and
// never blocks, so the caller must keep Backlog within bounds.
func (n *Node) Propose(data []byte, tag any) {
	in := &n.inbox
	in.Lock()
	first := len(in.batches) == 0
	if first || len(in.batches[len(in.batches)-1].data) >= batchSize {
		in.batches = append(in.batches, in.newBatch())
		in.backlog.Add(batchHeadSize)
	}
	b := &in.batches[len(in.batches)-1]
	b.data = append(wire.AppendInt32(b.data, int32(len(data))), data...)
	b.tags = append(b.tags, tag)
	in.backlog.Add(int64(4 + len(data)))
	in.Unlock()
	if first {
		n.signal()
	}
}

// Backlog returns the bytes that this node has proposed and not yet applied.
func (n *Node) Backlog() int64 { return n.inbox.backlog.Load() }

func (in *inbox) newBatch() (b batch) {
	if last := len(in.spare) - 1; last >= 0 {
		b, in.spare = in.spare[last], in.spare[:last]
	}
	b.data = append(b.data[:0], make([]byte, batchHeadSize)...)
	return b
}

func (in *inbox) recycle(b batch) {
	b.tags = emptied(b.tags)
	in.Lock()
	defer in.Unlock()
	if len(in.spare) < 4 && cap(b.data) <= 2*batchSize {
		in.spare = append(in.spare, b)
	}
}

// SendToLeader passes message to the leader's Receive, if it can. It keeps message.
func (n *Node) SendToLeader(message []byte) {
	n.inbox.Lock()
	n.inbox.messages = append(n.inbox.messages, message)
	n.inbox.Unlock()
	n.signal()
}

func (n *Node) takeInbox() {
	in := &n.inbox
	in.Lock()
	for _, b := range in.batches {
		b.id = n.outbox.nextID
		n.outbox.nextID += 2 // ids stay odd, and so differ from "none"
		n.outbox.batches = append(n.outbox.batches, b)
	}
	n.barriers.waiting = append(n.barriers.waiting, in.barriers...)
	messages := in.messages
	in.batches, in.barriers, in.messages = emptied(in.batches), emptied(in.barriers), nil
	in.Unlock()

	for _, message := range messages {
		if n.leads() {
			n.machine.Receive(message)
		} else if n.soft.Lead != raft.None {
			n.transport.send(memberOf(n.soft.Lead), packet{note: message})
		}
	}
}

// The outbox holds this node's batches until they are applied.
type outbox struct {
	batches   []batch
	nextID    uint64
	sent      int // how many of batches are on their way
	sentBytes int
	idleTicks int
	retries   int
}

func (o *outbox) rewind() { o.sent, o.sentBytes, o.idleTicks = 0, 0, 0 }

func (o *outbox) onTick() {
	if o.sent == 0 {
		return
	}
	if o.idleTicks++; o.idleTicks >= resendTicks<<min(o.retries, 2) {
		o.retries++
		o.rewind()
	}
}

// finishBatches forgets the batches up to id, and returns that one if it is ours.
func (n *Node) finishBatches(id uint64) (_ batch, ours bool) {
	o := &n.outbox
	i := slices.IndexFunc(o.batches, func(b batch) bool { return b.id == id })
	if i < 0 {
		// It is from before a restart, and our first batch must now name it.
		o.rewind()
		return batch{}, false
	}
	finished := o.batches[i]
	for _, b := range o.batches[:i+1] {
		n.inbox.backlog.Add(-int64(len(b.data)))
		if o.sent > 0 {
			o.sent, o.sentBytes = o.sent-1, o.sentBytes-len(b.data)
		}
	}
	o.batches = slices.Delete(o.batches, 0, i+1)
	o.idleTicks, o.retries = 0, 0
	return finished, true
}

func (n *Node) propose() {
	o, self := &n.outbox, memberOf(n.state.Node)
	for n.soft.Lead != raft.None && o.sent < len(o.batches) && o.sentBytes < windowSize {
		b, previous := &o.batches[o.sent], n.group.lastBatch[self]
		if o.sent > 0 {
			previous = o.batches[o.sent-1].id
		}
		binary.BigEndian.PutUint32(b.data, uint32(self))
		binary.BigEndian.PutUint64(b.data[4:], b.id)
		binary.BigEndian.PutUint64(b.data[12:], previous)
		if n.raft.Propose(b.data) != nil {
			return // there is no leader just now
		}
		o.sent, o.sentBytes = o.sent+1, o.sentBytes+len(b.data)
	}
}

func (n *Node) applyBatch(data []byte, term uint64) error {
	if len(data) == 0 { // a new leader's first entry
		return nil
	}
	d := wire.NewDecoder(data)
	member, id, previous := int(d.Int32()), uint64(d.Int64()), uint64(d.Int64())
	if d.Err() != nil || previous != n.group.lastBatch[member] {
		return d.Err()
	}
	n.group.lastBatch[member] = id
	for len(d.Rest()) > 0 {
		n.entries = append(n.entries, Entry{Data: d.Buffer(), Term: term})
	}
	if d.Err() != nil {
		return d.Err()
	}
	if member == memberOf(n.state.Node) {
		if b, ours := n.finishBatches(id); ours {
			for i, tag := range b.tags {
				n.entries[i].Tag = tag
			}
			n.inbox.recycle(b)
		}
	}
	err := n.machine.Apply(n.entries)
	n.entries = emptied(n.entries)
	return err
}

// isBatch reports whether applyBatch can read data.
func isBatch(data []byte) bool {
	if len(data) < batchHeadSize {
		return false
	}
	d := wire.NewDecoder(data[batchHeadSize:])
	for len(d.Rest()) > 0 {
		d.Buffer()
	}
	return d.Err() == nil
}
