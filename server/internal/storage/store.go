// Package storage keeps a member's log and snapshots in a directory, so that whatever it
// reported as written survives a crash or a loss of power. docs/storage.md has the formats.
package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

const (
	logPrefix      = "log-"
	snapshotPrefix = "snapshot-"
	tempSuffix     = ".tmp"
	damagedSuffix  = ".damaged"

	keptSnapshots = 2
)

// A Store is an open, locked data directory. Load, Append, Install and Close belong to one
// goroutine; the other methods may run beside it.
type Store struct {
	dir    string
	fs     FS
	logger *slog.Logger
	lock   *flock.Flock

	segmentSize int64
	tail        *segment
	last        Position
	state       State
	frame       []byte
	failed      error
}

// Open creates dir if need be, and locks it. Call Load next.
func Open(dir string, fsys FS, logger *slog.Logger) (*Store, error) {
	s := &Store{dir: dir, fs: fsys, logger: logger, segmentSize: 16 << 20}
	if err := s.refuseApache(); err != nil {
		return nil, err
	}
	if err := makeDir(fsys, dir); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	s.lock = flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600))
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("data directory %s is in use by another gozk server: stop that one, or choose another directory with --data-dir", dir)
	}
	return s, nil
}

// makeDir is os.MkdirAll with each new name synced.
func makeDir(fsys FS, dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDir(fsys, parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return fsys.SyncDir(parent)
}

// refuseApache keeps a server from starting empty in a directory whose owner expects data.
func (s *Store) refuseApache() error {
	if HoldsData(s.dir) {
		return nil
	}
	for _, dir := range []string{filepath.Join(s.dir, "version-2"), s.dir} {
		files, _ := os.ReadDir(dir) // most directories have no version-2
		if slices.ContainsFunc(files, func(f fs.DirEntry) bool {
			return strings.HasPrefix(f.Name(), "snapshot.") || strings.HasPrefix(f.Name(), "log.")
		}) {
			return fmt.Errorf("%s holds Apache ZooKeeper's data, and gozk has its own format: choose an empty data directory and add --import %[1]s", s.dir)
		}
	}
	return nil
}

// Close releases the directory.
func (s *Store) Close() error {
	var err error
	if s.tail != nil {
		err = s.tail.close()
	}
	return errors.Join(err, s.lock.Unlock())
}

// Usage returns the bytes that snapshots and logs take.
func (s *Store) Usage() (snapshots, logs int64) {
	size := func(prefix string) (total int64) {
		numbers, _ := s.list(prefix)
		for _, n := range numbers {
			if info, err := os.Stat(s.path(prefix, n)); err == nil {
				total += info.Size()
			}
		}
		return total
	}
	return size(snapshotPrefix), size(logPrefix)
}

func (s *Store) path(prefix string, number uint64) string {
	return filepath.Join(s.dir, fmt.Sprintf("%s%016x", prefix, number))
}

// list returns the numbers of the files of one kind, in rising order.
func (s *Store) list(prefix string) ([]uint64, error) {
	files, err := os.ReadDir(s.dir)
	var numbers []uint64
	for _, f := range files {
		digits, ok := strings.CutPrefix(f.Name(), prefix)
		if n, err := strconv.ParseUint(digits, 16, 64); ok && err == nil && len(digits) == 16 {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

func (s *Store) rename(from, to string) error {
	if err := s.fs.Rename(from, to); err != nil {
		return err
	}
	return s.fs.SyncDir(s.dir)
}

// removeTemporary removes the files that a crash left unfinished.
func (s *Store) removeTemporary() error {
	files, err := os.ReadDir(s.dir)
	for _, f := range files {
		ours := strings.HasPrefix(f.Name(), logPrefix) || strings.HasPrefix(f.Name(), snapshotPrefix)
		if ours && strings.HasSuffix(f.Name(), tempSuffix) {
			err = errors.Join(err, s.fs.Remove(filepath.Join(s.dir, f.Name())))
		}
	}
	return err
}

// Prune removes all but the newest snapshots, and the log that only the others need.
func (s *Store) Prune() error {
	snapshots, err := s.list(snapshotPrefix)
	if err != nil || len(snapshots) < keptSnapshots {
		return err
	}
	oldest := len(snapshots) - keptSnapshots
	segments, err := s.list(logPrefix)
	if err != nil {
		return err
	}
	first, err := s.firstNeeded(segments, snapshots[oldest])
	if err != nil {
		return err
	}
	for _, index := range snapshots[:oldest] {
		err = errors.Join(err, s.fs.Remove(s.path(snapshotPrefix, index)))
	}
	for _, number := range segments[:max(first, 0)] {
		err = errors.Join(err, s.fs.Remove(s.path(logPrefix, number)))
	}
	return err
}

// firstNeeded returns where in segments the entries after index begin, or -1 if they are gone.
func (s *Store) firstNeeded(segments []uint64, index uint64) (int, error) {
	for i, number := range slices.Backward(segments) {
		f, err := os.Open(s.path(logPrefix, number))
		if err != nil {
			return 0, err
		}
		h, err := readHeader(f, f.Name(), logMagic)
		f.Close()
		if err != nil || h.position.Index <= index {
			return i, err
		}
	}
	return -1, nil
}
