package apache

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server/internal/tree"
)

// build turns the state into a tree, and uses it up.
func (s *state) build(logger *slog.Logger) (*tree.Tree, error) {
	t := tree.New()
	t.AdvanceZxid(s.zxid)
	for id, timeout := range s.timeouts {
		t.PutSession(tree.Session{ID: id, Password: sessionPassword(id), TimeoutMillis: timeout})
	}
	for owner, paths := range s.owned {
		if id := owner.Session(); id != 0 && t.Session(id) == nil { // Apache too drops these as it starts
			for path := range paths {
				s.forget(path)
			}
		}
	}
	if config := s.nodes[wire.ConfigPath]; config != nil {
		config.Data = []byte{} // clients would dial the old ensemble's members
	}
	// Sorting puts parents first. Quotas come last, as they count other nodes.
	paths := slices.Sorted(maps.Keys(s.nodes))
	for _, quotas := range []bool{false, true} {
		for _, path := range paths {
			if wire.Within(path, wire.QuotaPath) != quotas {
				continue
			}
			if err := t.Put(path, s.finish(t, path, logger)); err != nil {
				return nil, fmt.Errorf("the data is inconsistent: %w", err)
			}
		}
	}
	return t, nil
}

// finish takes a node out of the state, with what the files leave open filled in.
func (s *state) finish(t *tree.Tree, path string, logger *slog.Logger) tree.Record {
	node := *s.nodes[path]
	delete(s.nodes, path)
	if node.ACL == nil {
		logger.Warn("the snapshot lacks a node's ACL, so only the superuser may use the node", "path", path)
		node.ACL = wire.OpenACL()
		node.ACL[0].Perms = 0
	}
	if holder, name := wire.Split(path); name == wire.QuotaStatsNode && wire.Within(holder, wire.QuotaPath) {
		var used wire.Quota // usage is not logged
		if limited := t.Find(strings.TrimPrefix(holder, wire.QuotaPath)); limited != nil {
			used.Count, used.Bytes = limited.Usage()
		}
		node.Data = used.Stats()
	}
	return node
}

// sessionPassword returns the password that Apache gave a session, so that its client can
// carry on. Apache stores none: it draws it from java.util.Random, seeded with the id.
func sessionPassword(id int64) (password [wire.PasswordLength]byte) {
	const apacheSalt, multiplier, increment = 0xb3415c00, 0x5deece66d, 0xb
	seed := uint64(id) ^ apacheSalt ^ multiplier
	for i := 0; i < len(password); i += 4 {
		seed = seed*multiplier + increment
		binary.LittleEndian.PutUint32(password[i:], uint32(seed>>16))
	}
	return password
}
