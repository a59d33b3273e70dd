package storage

import (
	"errors"
	"io"
	"log/slog"
)

// HoldsData reports whether dir is a data directory with something in it.
func HoldsData(dir string) bool {
	snapshots, _ := (&Store{dir: dir}).list(snapshotPrefix)
	return len(snapshots) > 0
}

// Read is Load for a directory that no server is using, and that is to stay as it is.
func Read(dir string, logger *slog.Logger, restore func(io.Reader) error) (Loaded, error) {
	s, err := Open(dir, untouched{}, logger)
	if err != nil {
		return Loaded{}, err
	}
	loaded, err := s.Load(restore)
	return loaded, errors.Join(err, s.Close())
}

// untouched is an FS, and a File, that leaves out the repairs.
type untouched struct{}

func (u untouched) Open(string) (File, error)            { return u, nil }
func (untouched) Rename(_, _ string) error               { return nil }
func (untouched) Remove(string) error                    { return nil }
func (untouched) SyncDir(string) error                   { return nil }
func (untouched) WriteAt(b []byte, _ int64) (int, error) { return len(b), nil }
func (untouched) Truncate(int64) error                   { return nil }
func (untouched) Reserve(_, _ int64)                     {}
func (untouched) Sync() error                            { return nil }
func (untouched) Close() error                           { return nil }
