package tree

import (
	"fmt"

	"github.com/gozk/gozk/internal/wire"
)

// A Record is all that is stored about one node.
type Record struct {
	Data                []byte
	ACL                 []wire.ACL
	Czxid, Mzxid, Pzxid int64
	Ctime, Mtime        int64
	Version, Aversion   int32
	Created             int32 // children ever created, which Apache stores as the cversion
	Owner               Owner
}

// Put stores a node as given, outside any transaction, to build a tree from another
// server's data. Sessions come first, and parents before their children. Only the nodes
// of a new tree may be put again, which keeps their children.
func (t *Tree) Put(path string, record Record) error {
	if err := wire.ValidatePath(path); err != nil {
		return err
	}
	parentPath, name := wire.Split(path)
	parent, n := t.own(parentPath), t.own(path)
	switch session := record.Owner.Session(); {
	case path != "/" && (parent == nil || parent.owner().Session() != 0):
		return fmt.Errorf("%s has no parent that can hold it", path)
	case session != 0 && t.sessions[session] == nil:
		return fmt.Errorf("%s belongs to the unknown session %#x", path, uint64(session))
	case n != nil && (n.owner() != 0 || record.Owner != 0):
		return fmt.Errorf("%s exists already", path)
	}

	isNew := n == nil
	if isNew {
		n = &Node{generation: t.generation}
	} else {
		t.count(n, len(path), -1)
	}
	acl := openACL // as Apache treats an empty list
	if len(record.ACL) > 0 {
		acl = internACL(record.ACL)
	}
	n.fill(name, &record, acl)
	if path == "/" {
		t.root = n
	} else if isNew {
		parent.extend().children.add(n)
		t.index(parentPath, parent.owner())
	}
	t.count(n, len(path), +1)
	t.index(path, n.owner())
	t.AdvanceZxid(max(record.Czxid, record.Mzxid, record.Pzxid))
	return nil
}

// PutSession stores a session as given, outside any transaction.
func (t *Tree) PutSession(session Session) { t.sessions[session.ID] = &session }

// AdvanceZxid makes all later transactions come after zxid.
func (t *Tree) AdvanceZxid(zxid int64) { t.zxid = max(t.zxid, zxid) }

func (n *Node) fill(name string, r *Record, acl ACL) {
	n.setContent(name, r.Data)
	n.hash, n.acl, n.version = hashName(name), acl, r.Version
	n.czxid, n.mzxid, n.ctime, n.mtime = r.Czxid, r.Mzxid, r.Ctime, r.Mtime
	if n.extra != nil || r.Owner != 0 || r.Pzxid != r.Czxid || r.Aversion != 0 || r.Created != 0 {
		e := n.extend()
		e.owner, e.pzxid, e.aversion, e.created = r.Owner, r.Pzxid, r.Aversion, r.Created
	}
}
