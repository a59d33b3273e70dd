package tree

// schedule notes when the node at path, which may be gone, can be swept away.
func (t *Tree) schedule(path string, n *Node) {
	delete(t.sweepAfter, path)
	if n == nil || n.childCount() > 0 {
		return
	}
	if ttl, ok := n.owner().ttl(); ok {
		t.sweepAfter[path] = n.mtime + ttl
	} else if n.owner() == ContainerOwner && n.created() != 0 {
		t.sweepAfter[path] = 0
	}
}

// Sweepable returns containers that have lost their last child and TTL nodes that have run
// out, until their paths add up to maxBytes. The choice and its order differ between servers.
func (t *Tree) Sweepable(now int64, maxBytes int) []string {
	var paths []string
	for path, after := range t.sweepAfter {
		if now <= after {
			continue
		}
		paths = append(paths, path)
		if maxBytes -= len(path); maxBytes <= 0 {
			break
		}
	}
	return paths
}

// Sweep deletes the node at path in a transaction of its own, if it is still sweepable.
func (t *Tree) Sweep(path string, now int64) bool {
	if after, ok := t.sweepAfter[path]; !ok || now <= after {
		return false
	}
	t.begin(Caller{}, now)
	t.remove(path)
	t.commit()
	return true
}
