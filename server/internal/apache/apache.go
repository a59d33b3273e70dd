// Package apache builds a tree from the snapshots and transaction logs of Apache ZooKeeper.
// It only ever reads them.
//
// Apache writes a snapshot while changes go on, so one may hold any part of what followed the
// zxid in its name. Replaying the logs from that zxid to the snapshot's end makes it exact.
package apache

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/gozk/gozk/server/internal/tree"
)

// A Source says what to import.
type Source struct {
	Path   string // dataDir, its version-2 directory, or one snapshot file
	LogDir string // dataLogDir, if that is elsewhere
	At     string // the zxid or time to stop at; empty for the end
}

const endOfLogs = math.MaxInt64

// Import returns the tree that Apache had. It fails rather than leave out a transaction.
func Import(source Source, logger *slog.Logger) (*tree.Tree, error) {
	files, err := findFiles(source)
	if err != nil {
		return nil, err
	}
	until, err := files.resolve(source.At)
	if err != nil {
		return nil, err
	}
	s, err := files.restore(until, logger)
	if err != nil {
		return nil, err
	}
	t, err := s.build(logger)
	if err != nil {
		return nil, err
	}
	facts := []any{"snapshot", s.snapshot, "zxid", hex(s.zxid), "nodes", t.Totals().Nodes, "sessions", t.SessionCount()}
	if s.time != 0 {
		facts = append(facts, "last_change", formatTime(s.time))
	}
	logger.Info("imported Apache ZooKeeper's data", facts...)
	return t, nil
}

// restore tries one snapshot after another.
func (f files) restore(until int64, logger *slog.Logger) (*state, error) {
	var failures []error
	for _, snapshot := range f.startingPoints(until) {
		s, err := readSnapshot(snapshot)
		if err == nil {
			err = f.replay(s, until, logger)
		}
		if err == nil {
			for _, failure := range failures {
				logger.Warn("started from another snapshot", "cause", failure)
			}
			return s, nil
		}
		if !slices.ContainsFunc(failures, func(other error) bool { return other.Error() == err.Error() }) {
			failures = append(failures, err)
		}
	}
	if len(failures) == 0 {
		return nil, fmt.Errorf("zxid %s is before the oldest snapshot, %s", hex(until), f.snapshots[0].path)
	}
	return nil, errors.Join(failures...)
}

// startingPoints returns the snapshots to try, best first.
func (f files) startingPoints(until int64) []file {
	const most = 8 // a damaged log fails them all, and directories may hold thousands
	usable := slices.DeleteFunc(slices.Clone(f.snapshots), func(s file) bool { return s.zxid > until })
	slices.Reverse(usable)
	// The newest may have run on past until, and not every such change leaves a trace in it.
	// The one before had ended when the newest began.
	if until != endOfLogs && len(usable) > 1 {
		usable[0], usable[1] = usable[1], usable[0]
	}
	return usable[:min(most, len(usable))]
}

// replay applies the transactions after s, up to until.
func (f files) replay(s *state, until int64, logger *slog.Logger) error {
	for t, err := range f.transactions(s.zxid, logger) {
		switch {
		case s.zxid == until:
			return s.checkExact()
		case err != nil:
			return fmt.Errorf("%w; --at %s imports what comes before", err, hex(s.zxid))
		case t.zxid <= s.zxid:
			continue
		case !follows(t.zxid, s.zxid) || f.snapshotBetween(s.zxid, t.zxid):
			return fmt.Errorf("the logs lack the transactions between zxids %s and %s", hex(s.zxid), hex(t.zxid))
		case t.zxid > until:
			return s.checkExact()
		}
		if err := s.apply(t); err != nil {
			return fmt.Errorf("transaction %s: %w", hex(t.zxid), err)
		}
	}
	switch {
	case until != endOfLogs && s.zxid < until:
		return fmt.Errorf("the data ends at zxid %s, before %s", hex(s.zxid), hex(until))
	case until == endOfLogs && f.snapshotBetween(s.zxid, endOfLogs):
		return fmt.Errorf("the logs end at zxid %s, before the newest snapshot begins", hex(s.zxid))
	case until == endOfLogs && len(f.logs) == 0 && s.reach > s.zxid:
		logger.Warn("without logs, the snapshot holds only some of the changes made while it was written", "from", hex(s.zxid), "to", hex(s.reach))
		return nil
	}
	return s.checkExact()
}

// A zxid's upper half is an epoch, which each new leader raises. The lower half then starts at 1.
func counter(zxid int64) uint32 { return uint32(zxid) }

func follows(next, last int64) bool {
	return next == last+1 || next>>32 > last>>32 && counter(next) == 1
}

// snapshotBetween reports whether a snapshot's name proves a transaction between two zxids.
func (f files) snapshotBetween(after, before int64) bool {
	i, _ := slices.BinarySearchFunc(f.snapshots, after+1, func(s file, zxid int64) int { return cmp.Compare(s.zxid, zxid) })
	for ; i < len(f.snapshots) && f.snapshots[i].zxid < before; i++ {
		if counter(f.snapshots[i].zxid) != 0 {
			return true
		}
	}
	return false
}

func hex(zxid int64) string { return fmt.Sprintf("%#x", uint64(zxid)) }

func formatTime(millis int64) string {
	return time.UnixMilli(millis).Format("2006-01-02T15:04:05.000Z07:00")
}
