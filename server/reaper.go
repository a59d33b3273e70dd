package server

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/gozk/gozk/internal/wire"
)

const (
	maxRound          = 250 * time.Millisecond
	maxSweepBytes     = 1 << 20 // of paths in one entry
	maxExpiredAtATime = 10_000
)

// A reaper is the leader's record of when each session was last heard from.
//
// Each round, every server tells the leader which sessions are alive. The leader keeps time
// by counting its own reports as they reach the log's goroutine. So a frozen process, a
// stalled disk or a step of the clock can delay an expiry, but never cause one.
type reaper struct {
	id       int64 // marks this server's reports
	interval time.Duration
	round    int64
	heard    map[int64]int64 // the round for each session
}

func newReaper(config *Config) reaper {
	interval := max(min(config.TickTime/4, config.SweepInterval, maxRound), time.Millisecond)
	return reaper{id: rand.Int64(), interval: interval, heard: map[int64]int64{}}
}

// forget lets a session's timeout start again in the next round.
func (r *reaper) forget(session int64) { delete(r.heard, session) }

func (r *reaper) forgetAll() { clear(r.heard) }

// reportLiveSessions runs until the log stops.
func (s *Server) reportLiveSessions() {
	reaper := &s.machine.reaper
	for {
		select {
		case <-s.node.Done():
			return
		case <-time.After(reaper.interval):
			if s.config.Ensemble != nil { // the log's goroutine cannot do this while its disk hangs
				s.dropMisplaced(s.node.Status().Serving)
			}
			s.node.SendToLeader(wire.AppendList(wire.AppendInt64(nil, reaper.id), s.conns.liveSessions(), wire.AppendInt64))
		}
	}
}

// Receive takes a server's report.
func (m *machine) Receive(report []byte) {
	d, r := wire.NewDecoder(report), &m.reaper
	sender, live := d.Int64(), wire.List(d, (*wire.Decoder).Int64)
	for _, session := range live {
		r.forget(session)
	}
	if sender != r.id || !m.status.Leads() {
		return
	}
	r.round++
	if leases := m.lapsed(); len(leases) > 0 {
		m.node.Propose(encodeExpire(time.Now(), m.status.Term, leases), nil)
	}
	if r.round%max(int64(m.config.SweepInterval/r.interval), 1) == 0 {
		if paths := m.tree.Sweepable(time.Now().UnixMilli(), maxSweepBytes); len(paths) > 0 {
			m.node.Propose(encodeSweep(time.Now(), paths), nil)
		}
	}
}

// lapsed returns the sessions that have been silent for their whole timeout.
func (m *machine) lapsed() []lease {
	var leases []lease
	r := &m.reaper
	for session := range m.tree.Sessions() {
		timeout := time.Duration(session.TimeoutMillis) * time.Millisecond
		heard, known := r.heard[session.ID]
		if !known {
			r.heard[session.ID] = r.round
		} else if time.Duration(r.round-heard)*r.interval >= timeout && len(leases) < maxExpiredAtATime {
			m.log.Info("session expired", "session", sessionName(session.ID), "timeout", timeout)
			leases = append(leases, lease{session.ID, session.Epoch})
			r.forget(session.ID)
		}
	}
	return leases
}

func sessionName(id int64) string { return fmt.Sprintf("%#x", uint64(id)) }
