package server

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gozk/gozk/internal/wire"
)

// These are the four-letter words that list connections, sessions and watches.

func (s *Server) writeConnections(w io.Writer, inDetail bool) {
	s.conns.each(func(c *conn) {
		t, last := &c.traffic, &c.last
		fmt.Fprintf(w, " /%s[1](queued=%d,recved=%d,sent=%d", c.remote, c.pending.len(), t.received, t.sent)
		if inDetail && c.session.ID != 0 {
			fmt.Fprintf(w, ",sid=%s,lop=%s,est=%d,to=%d", sessionName(c.session.ID), shortName(last.op), c.established.UnixMilli(), c.session.TimeoutMillis)
			fmt.Fprintf(w, ",lcxid=%#x,lzxid=%#x,lresp=%d,llat=%d", last.xid, last.zxid, max(last.time.UnixMilli(), 0), last.latency.Milliseconds())
			fmt.Fprintf(w, ",minlat=%d,avglat=%d,maxlat=%d", t.least.Milliseconds(), int64(t.averageMillis()), t.most.Milliseconds())
		}
		fmt.Fprintln(w, ")")
	})
	fmt.Fprintln(w)
}

// shortName returns Apache's abbreviation of a connection's last request.
func shortName(op wire.Op) string { return cmp.Or(shortNames()[op], "NA") }

var shortNames = sync.OnceValue(func() map[wire.Op]string {
	return map[wire.Op]string{
		0: "SESS", wire.OpPing: "PING", wire.OpSync: "SYNC", wire.OpMulti: "MULT", wire.OpMultiRead: "MLTR",
		wire.OpCreate: "CREA", wire.OpCreate2: "CREA", wire.OpCreateContainer: "CREA", wire.OpCreateTTL: "CREA",
		wire.OpDelete: "DELE", wire.OpExists: "EXIS", wire.OpGetData: "GETD", wire.OpSetData: "SETD",
		wire.OpGetACL: "GETA", wire.OpSetACL: "SETA", wire.OpGetChildren: "GETC", wire.OpGetChildren2: "GETC",
		wire.OpSetWatches: "SETW", wire.OpSetWatches2: "SETW", wire.OpAddWatch: "ADDW",
	}
})

func (s *Server) writeSessions(w io.Writer) {
	owned, timeouts := map[int64][]string{}, map[int64]int32{}
	s.mu.RLock()
	for session := range s.tree.Sessions() {
		timeouts[session.ID] = session.TimeoutMillis
		if paths := session.Ephemerals(""); len(paths) > 0 {
			owned[session.ID] = paths
		}
	}
	s.mu.RUnlock()

	fmt.Fprintf(w, "SessionTracker dump:\nGlobal Sessions(%d):\n", len(timeouts))
	for _, id := range slices.Sorted(maps.Keys(timeouts)) {
		fmt.Fprintf(w, "%s\t%dms\n", sessionName(id), timeouts[id])
	}
	fmt.Fprintf(w, "ephemeral nodes dump:\nSessions with Ephemerals (%d):\n", len(owned))
	writeGroups(w, owned, func(id int64) string { return sessionName(id) + ":" })
	fmt.Fprintln(w, "Connections dump:")
	s.conns.each(func(c *conn) { fmt.Fprintf(w, "\tip: /%s sessionId: %s\n", c.remote, sessionName(c.session.ID)) })
}

func (s *Server) writeWatchSummary(w io.Writer) {
	watchers, paths, watches := s.watches.Counts()
	fmt.Fprintf(w, "%d connections watching %d paths\nTotal watches:%d\n", watchers, paths, watches)
}

func (s *Server) writeWatchesBySession(w io.Writer) {
	writeGroups(w, s.watchedPaths(), sessionName)
	fmt.Fprintln(w)
}

func (s *Server) writeWatchesByPath(w io.Writer) {
	sessions := map[string][]string{}
	for session, paths := range s.watchedPaths() {
		for _, path := range paths {
			sessions[path] = append(sessions[path], sessionName(session))
		}
	}
	writeGroups(w, sessions, func(path string) string { return path })
	fmt.Fprintln(w)
}

// watchedPaths quotes paths that no node could have, since those may hold control characters.
func (s *Server) watchedPaths() map[int64][]string {
	sessions := map[*conn]int64{}
	s.conns.each(func(c *conn) { sessions[c] = c.session.ID })
	watched := map[int64][]string{}
	for c, session := range sessions {
		for _, path := range s.watches.Paths(c) {
			if wire.ValidatePath(path) != nil {
				path = strconv.QuoteToASCII(path)
			}
			watched[session] = append(watched[session], path)
		}
	}
	return watched
}

func writeGroups[K cmp.Ordered](w io.Writer, groups map[K][]string, heading func(K) string) {
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[key])
		fmt.Fprintf(w, "%s\n\t%s\n", heading(key), strings.Join(groups[key], "\n\t"))
	}
}
