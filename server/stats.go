package server

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gozk/gozk/internal/wire"
)

// traffic counts frames, and how long requests waited for their answers.
type traffic struct {
	received, sent     int64
	timed              int64
	least, most, total time.Duration
}

func (t *traffic) add(more traffic) {
	if more.timed > 0 && (t.timed == 0 || more.least < t.least) {
		t.least = more.least
	}
	t.received, t.sent, t.timed = t.received+more.received, t.sent+more.sent, t.timed+more.timed
	t.most, t.total = max(t.most, more.most), t.total+more.total
}

// averageMillis has Apache's four decimal places.
func (t *traffic) averageMillis() float64 {
	return math.Round(t.total.Seconds()*1e7/float64(max(t.timed, 1))) / 1e4
}

type lastReply struct {
	op      wire.Op
	xid     int32
	zxid    int64
	time    time.Time
	latency time.Duration
}

// noteLatency records that some requests were answered. The caller holds c.mu.
func (c *conn) noteLatency(requests int, arrived, answered time.Time) {
	latency := max(answered.Sub(arrived), 0)
	c.last.time, c.last.latency = answered, latency
	c.recent.add(traffic{timed: int64(requests), least: latency, most: latency, total: latency * time.Duration(requests)})
}

// health is the server's state as monitoring sees it.
type health struct {
	traffic
	mode                     string
	zxid                     int64
	connections, outstanding int
	sessions, watches        int
	nodes, ephemerals, bytes int64
	uptime                   time.Duration
	ensemble                 []figure
}

func (s *Server) health() health {
	h := health{mode: cmp.Or(s.Mode(), "looking"), ensemble: s.ensembleFigures(), uptime: time.Since(s.started)}
	s.conns.each(func(c *conn) {
		h.connections++
		h.outstanding += c.pending.len()
	})
	s.conns.mu.Lock()
	h.traffic = s.conns.traffic
	s.conns.mu.Unlock()
	_, _, h.watches = s.watches.Counts()

	s.mu.RLock()
	defer s.mu.RUnlock()
	totals := s.tree.Totals()
	h.zxid, h.sessions, h.ephemerals, h.bytes = s.tree.Zxid(), s.tree.SessionCount(), totals.Ephemerals, totals.Bytes
	h.nodes = totals.Nodes + 1 // Apache counts the root twice
	return h
}

// A figure is one line of mntr, and one Prometheus metric. The names are Apache's.
type figure struct {
	name      string
	value     float64
	isCounter bool
}

func (h *health) figures() []figure {
	return slices.Concat([]figure{
		{name: "avg_latency", value: h.averageMillis()},
		{name: "max_latency", value: float64(h.most.Milliseconds())},
		{name: "min_latency", value: float64(h.least.Milliseconds())},
		{name: "packets_received", value: float64(h.received), isCounter: true},
		{name: "packets_sent", value: float64(h.sent), isCounter: true},
		{name: "num_alive_connections", value: float64(h.connections)},
		{name: "outstanding_requests", value: float64(h.outstanding)},
		{name: "znode_count", value: float64(h.nodes)},
		{name: "watch_count", value: float64(h.watches)},
		{name: "ephemerals_count", value: float64(h.ephemerals)},
		{name: "approximate_data_size", value: float64(h.bytes)},
		{name: "global_sessions", value: float64(h.sessions)},
		{name: "uptime", value: float64(h.uptime.Milliseconds())},
	}, fileFigures(), h.ensemble)
}
