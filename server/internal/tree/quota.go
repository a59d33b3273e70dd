package tree

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// Clients set a quota on /a by creating these two nodes under /zookeeper/quota/a.
// The server keeps the second up to date, with no new version and no event.
const (
	limitsNode = "zookeeper_limits"
	statsNode  = "zookeeper_stats"
)

// A quota is the content of either node. A missing figure is -1.
type quota struct {
	count, bytes         int64
	hardCount, hardBytes int64
}

func parseQuota(n *Node) quota {
	q := quota{-1, -1, -1, -1}
	for field := range strings.FieldsFuncSeq(string(n.Data()), func(r rune) bool { return r == ',' || r == ';' }) {
		key, text, _ := strings.Cut(strings.TrimSuffix(field, "="), "=")
		value, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			continue
		}
		switch key {
		case "count":
			q.count = value
		case "bytes":
			q.bytes = value
		case "countHardLimit":
			q.hardCount = value
		case "byteHardLimit":
			q.hardBytes = value
		}
	}
	return q
}

// quotaFor returns the longest prefix of path that has a quota, and the node that holds the
// quota's two nodes. That is nil if there is none.
func (t *Tree) quotaFor(path string) (prefix string, holder *Node) {
	n, end := t.Find(wire.QuotaPath), 0
	for name := range strings.SplitSeq(path[1:], "/") {
		if n = n.child(name); n == nil {
			break
		}
		end += 1 + len(name)
		if n.child(limitsNode) != nil {
			prefix, holder = path[:end], n
		}
	}
	if holder.child(statsNode) == nil {
		return "", nil
	}
	return prefix, holder
}

// withinQuota reports whether path may grow so much. A hard limit replaces the soft one,
// which is only ever reported.
func (t *Tree) withinQuota(path string, nodes, bytes int) bool {
	prefix, holder := t.quotaFor(path)
	if holder == nil {
		return true
	}
	limits, used := parseQuota(holder.child(limitsNode)), parseQuota(holder.child(statsNode))
	fits := func(growth int, used, soft, hard int64) bool {
		limit := soft
		if hard >= 0 {
			limit = hard
		}
		if growth <= 0 || limit < 0 || used+int64(growth) <= limit {
			return true
		}
		t.txn.overQuota = prefix
		return hard < 0 || !t.txn.caller.EnforceQuota
	}
	return fits(nodes, used.count, limits.count, limits.hardCount) && fits(bytes, used.bytes, limits.bytes, limits.hardBytes)
}

// charge adds to the usage of the quota over path.
func (t *Tree) charge(path string, nodes, bytes int) {
	prefix, holder := t.quotaFor(path)
	if holder == nil {
		return
	}
	stats := t.own(wire.QuotaPath + prefix + "/" + statsNode)
	used := parseQuota(stats)
	t.setUsage(stats, used.count+int64(nodes), used.bytes+int64(bytes))
}

// startQuota fills in a new node if it is the one that holds a quota's usage.
func (t *Tree) startQuota(parentPath string, n *Node) {
	if n.name() != statsNode || !wire.Within(parentPath, wire.QuotaPath) {
		return
	}
	var nodes, bytes int64
	if limited := t.Find(strings.TrimPrefix(parentPath, wire.QuotaPath)); limited != nil {
		nodes, bytes = limited.Usage()
	}
	t.setUsage(n, nodes, bytes)
}

func (t *Tree) setUsage(stats *Node, nodes, bytes int64) {
	t.replaceData(stats, fmt.Appendf(nil, "count=%d,bytes=%d", nodes, bytes))
}
