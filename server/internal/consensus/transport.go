package consensus

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	pb "go.etcd.io/raft/v3/raftpb"
)

// A transport keeps a connection to each peer, for sending, and accepts theirs.
type transport struct {
	node    *Node
	self    uint64
	cluster atomic.Uint64
	address atomic.Pointer[string] // where this member says that it listens

	mu      sync.Mutex
	peers   map[int]*peer
	callers map[int]int // open connections, by member

	calledByEnsemble atomic.Bool
	haveData         sync.Map // the nodes that have shown the cluster id
	lastComplaint    atomic.Int64
}

type peer struct {
	id    int
	addrs []string
	queue chan packet
	hello atomic.Pointer[hello] // nil while disconnected
	retry chan struct{}
	stop  context.CancelFunc
}

func newTransport(n *Node) *transport {
	t := &transport{node: n, self: n.state.Node, peers: map[int]*peer{}, callers: map[int]int{}}
	t.cluster.Store(n.group.cluster)
	t.address.Store(new(n.config.Ensemble.Listener.Addr().String()))
	n.background.Go(t.accept)
	return t
}

// connect keeps connections to members, and drops those that nobody has a use for.
func (t *transport) connect(members []Member, g group) {
	t.mu.Lock()
	defer t.mu.Unlock()
	needed := map[int]bool{}
	for _, node := range slices.Concat(g.voters, g.learners) {
		needed[memberOf(node)] = true
	}
	for _, m := range members {
		needed[m.ID] = true
		if m.ID == memberOf(t.self) {
			t.address.Store(new(m.Addrs[0]))
		} else if p := t.peers[m.ID]; p == nil || !slices.Equal(p.addrs, m.Addrs) {
			t.startPeer(m.ID, m.Addrs)
		}
	}
	for id, p := range t.peers {
		if !needed[id] && t.callers[id] == 0 {
			p.stop()
			delete(t.peers, id)
		}
	}
}

// introduce lets this node answer a member that it has not heard of, such as a leader that
// joined while this node was down.
func (t *transport) introduce(member int, addr string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.peers[member] == nil {
		t.startPeer(member, []string{addr})
	}
}

func (t *transport) startPeer(id int, addrs []string) {
	if old := t.peers[id]; old != nil {
		old.stop()
	}
	ctx, stop := context.WithCancel(t.node.ctx)
	p := &peer{id: id, addrs: addrs, queue: make(chan packet, 2048), retry: make(chan struct{}, 1), stop: stop}
	t.peers[id] = p
	t.node.background.Go(func() { t.keepConnected(ctx, p) })
}

func (t *transport) peer(member int) *peer {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.peers[member]
}

func (t *transport) helloOf(member int) hello {
	if t != nil {
		if p := t.peer(member); p != nil {
			if h := p.hello.Load(); h != nil {
				return *h
			}
		}
	}
	return hello{}
}

func (t *transport) reaches(member int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.callers[member] > 0
}

// send queues p, and reports false if it had to drop it.
func (t *transport) send(member int, p packet) bool {
	to := t.peer(member)
	if to == nil || to.hello.Load() == nil {
		return false
	}
	select {
	case to.queue <- p:
		return true
	default:
		return false
	}
}

func (t *transport) keepConnected(ctx context.Context, p *peer) {
	tick, reported := t.node.tick, ""
	for pause := tick / 4; ; pause = min(2*pause, redialTicks*tick) {
		c, err := t.dial(ctx, p, forPackets)
		if err == nil {
			t.node.logger.Info("connected to a member", "member", p.id)
			p.hello.Store(&c.peer)
			err = t.pump(c, p)
			p.hello.Store(nil)
			pause, reported = tick/4, ""
		}
		if ctx.Err() != nil {
			return
		}
		if cause := rootCause(err).Error(); cause != reported {
			t.node.logger.Warn("no connection to a member", "member", p.id, "error", err)
			reported = cause
		}
		select {
		case <-ctx.Done():
			return
		case <-p.retry:
		case <-time.After(pause):
		}
	}
}

// rootCause leaves out the port numbers that make one failure look like many.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// pump writes p's queue to c until either end fails.
func (t *transport) pump(c *conn, p *peer) (err error) {
	defer c.close()
	closed := make(chan error, 1)
	t.node.background.Go(func() {
		_, err := io.Copy(io.Discard, c) // signs of life
		c.close()
		closed <- cmp.Or(err, io.EOF)
	})
	ping := time.NewTicker(silenceTicks / 4 * t.node.tick)
	defer ping.Stop()
	w := bufio.NewWriterSize(c, 64<<10)
	var buf []byte
	var next packet
	var shown uint64
	for {
		cluster := t.cluster.Load()
		if buf = buf[:0]; cluster != shown { // only a small packet is taken on trust
			buf, _ = packet{}.appendTo(buf, cluster)
			shown = cluster
		}
		if buf, err = next.appendTo(buf, cluster); err == nil {
			_, err = w.Write(buf)
		}
		if err == nil && len(p.queue) == 0 {
			err = w.Flush()
		}
		if err != nil {
			return err
		}
		select {
		case next = <-p.queue:
		case <-ping.C:
			next = packet{}
		case err := <-closed:
			return err
		}
	}
}

// sendSnapshot sends m and what content writes on a connection of their own, so that
// heartbeats do not wait. It calls content exactly once.
func (t *transport) sendSnapshot(m *pb.Message, content func(io.Writer) error) error {
	c, err := t.openSnapshot(m)
	if err != nil {
		_ = content(failingWriter{err})
		return err
	}
	defer c.close()
	if err := content(c); err != nil {
		return err
	}
	_, err = io.ReadFull(c, make([]byte, 1)) // the receipt
	return err
}

func (t *transport) openSnapshot(m *pb.Message) (*conn, error) {
	p := t.peer(memberOf(m.GetTo()))
	if p == nil {
		return nil, errors.New("its address is unknown")
	}
	frame, err := packet{raft: m}.appendTo(nil, t.cluster.Load())
	if err != nil {
		return nil, err
	}
	c, err := t.dial(t.node.ctx, p, forSnapshot)
	if err != nil {
		return nil, err
	}
	if _, err := c.Write(frame); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}
