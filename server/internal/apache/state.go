package apache

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server/internal/tree"
)

// A state is a snapshot with some of the logs applied. Until zxid passes reach, it may have
// nodes that come too early or lack their parent, which no tree.Tree could hold.
type state struct {
	snapshot   string
	zxid, time int64 // of the last transaction applied
	reach      int64 // the last transaction that the snapshot shows a trace of

	nodes    map[string]*tree.Record
	owned    map[tree.Owner]map[string]struct{}
	timeouts map[int64]int32 // of each session
}

func newState() *state {
	return &state{nodes: map[string]*tree.Record{}, owned: map[tree.Owner]map[string]struct{}{}, timeouts: map[int64]int32{}}
}

func (s *state) checkExact() error {
	// A new leader's first zxid stands for no transaction.
	if s.reach > s.zxid && counter(s.reach) != 0 {
		return fmt.Errorf("%s holds changes up to zxid %s, so it cannot give the tree at %s", s.snapshot, hex(s.reach), hex(s.zxid))
	}
	return nil
}

func (s *state) put(path string, node *tree.Record) {
	s.forget(path)
	s.nodes[path] = node
	if node.Owner != 0 {
		if s.owned[node.Owner] == nil {
			s.owned[node.Owner] = map[string]struct{}{}
		}
		s.owned[node.Owner][path] = struct{}{}
	}
}

func (s *state) forget(path string) {
	if node := s.nodes[path]; node != nil {
		delete(s.owned[node.Owner], path)
		delete(s.nodes, path)
	}
}

// apply redoes a transaction, whether or not the snapshot has it already. A record holds
// outcomes, so what it sets too early the later ones set again.
func (s *state) apply(t transaction) error {
	s.zxid, s.time = t.zxid, t.time
	d := wire.NewDecoder(t.body)
	switch t.op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL:
		s.create(t, d)
	case wire.OpDelete, wire.OpDeleteContainer:
		s.remove(d.Text())
	case wire.OpSetData, wire.OpReconfig:
		if node, data, version := s.nodes[d.Text()], d.Buffer(), d.Int32(); node != nil {
			node.Data, node.Version, node.Mzxid, node.Mtime = bytes.Clone(data), version, t.zxid, t.time
		}
	case wire.OpSetACL:
		if node, acl, version := s.nodes[d.Text()], d.ACL(), d.Int32(); node != nil {
			node.ACL, node.Aversion = acl, version
		}
	case wire.OpCreateSession:
		s.timeouts[t.session] = d.Int32()
	case wire.OpCloseSession:
		s.closeSession(t)
	case wire.OpMulti:
		return s.multi(t, d)
	case wire.OpError, wire.OpCheck:
	default:
		return fmt.Errorf("its type %d is unknown to gozk", t.op)
	}
	return d.Err()
}

func (s *state) create(t transaction, d *wire.Decoder) {
	path := d.Text()
	node := &tree.Record{
		Data: bytes.Clone(d.Buffer()), ACL: d.ACL(),
		Czxid: t.zxid, Mzxid: t.zxid, Pzxid: t.zxid, Ctime: t.time, Mtime: t.time,
	}
	if (t.op == wire.OpCreate || t.op == wire.OpCreate2) && d.Bool() {
		node.Owner = tree.Owner(t.session)
	}
	created := d.Int32()
	switch t.op {
	case wire.OpCreateContainer:
		node.Owner = tree.ContainerOwner
	case wire.OpCreateTTL:
		node.Owner = tree.TTLOwner(d.Int64())
	}
	// If the snapshot lacks the parent, both are deleted further on.
	if parent := s.parent(path); parent != nil {
		if created > parent.Created {
			parent.Created, parent.Pzxid = created, t.zxid
		}
		s.put(path, node)
	}
}

func (s *state) parent(path string) *tree.Record {
	parent, _ := wire.Split(path)
	return s.nodes[parent]
}

func (s *state) remove(path string) {
	if parent := s.parent(path); parent != nil {
		parent.Pzxid = max(parent.Pzxid, s.zxid)
	}
	s.forget(path)
}

func (s *state) closeSession(t transaction) {
	// Since 3.6 the record may list the session's nodes. Otherwise it is empty or a digest.
	d := wire.NewDecoder(t.body)
	for _, path := range wire.List(d, (*wire.Decoder).Text) {
		if d.Err() == nil && strings.HasPrefix(path, "/") {
			s.remove(path)
		}
	}
	for path := range s.owned[tree.Owner(t.session)] {
		s.remove(path)
	}
	delete(s.owned, tree.Owner(t.session))
	delete(s.timeouts, t.session)
}

func (s *state) multi(t transaction, d *wire.Decoder) error {
	steps := wire.List(d, func(d *wire.Decoder) transaction {
		t.op, t.body = wire.Op(d.Int32()), d.Buffer()
		return t
	})
	if d.Err() != nil || slices.ContainsFunc(steps, func(step transaction) bool { return step.op == wire.OpError }) {
		return d.Err()
	}
	for _, step := range steps {
		if step.op == wire.OpMulti {
			return wire.ErrMalformed
		}
		if err := s.apply(step); err != nil {
			return err
		}
	}
	return nil
}
