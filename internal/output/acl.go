package output

import (
	"github.com/gozk/gozk/internal/syntax"
	"github.com/gozk/gozk/internal/wire"
)

// An ACLEntry is one entry of an ACL in JSON, export files included.
type ACLEntry struct {
	Scheme string `json:"scheme"`
	ID     string `json:"id"`
	Perms  string `json:"perms"`
}

// ACLOf returns the entries of acl.
func ACLOf(acl []wire.ACL) (entries []ACLEntry) {
	for _, entry := range acl {
		entries = append(entries, ACLEntry{entry.Scheme, entry.ID, syntax.FormatPerms(entry.Perms)})
	}
	return entries
}
