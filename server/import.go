package server

import (
	"errors"
	"fmt"

	"github.com/gozk/gozk/server/internal/apache"
	"github.com/gozk/gozk/server/internal/consensus"
	"github.com/gozk/gozk/server/internal/storage"
)

// Import names data of Apache ZooKeeper for a new server to start with. The files are only
// read. Start fails if the server has data already.
type Import struct {
	Path   string // Apache's dataDir, one of its snapshot files, or a gozk data directory
	LogDir string // its dataLogDir, if that is elsewhere
	At     string // a zxid in hex, or a time, to stop at; empty for the end
}

// seed returns what fills the tree of a server that has no data yet, or nil.
func (s *Server) seed() func() error {
	if s.config.Import == (Import{}) {
		return nil
	}
	return func() error {
		if s.config.Import.Path == "" {
			return errors.New("--at and --import-logs need --import")
		}
		if storage.HoldsData(s.config.Import.Path) {
			return s.importOwn()
		}
		t, err := apache.Import(apache.Source(s.config.Import), s.log)
		if err != nil {
			return fmt.Errorf("cannot import: %w", err)
		}
		s.tree = t // nothing else runs yet
		return nil
	}
}

// importOwn takes the data of a stopped gozk server without its place in an ensemble.
func (s *Server) importOwn() error {
	source := s.config.Import
	if source != (Import{Path: source.Path}) {
		return errors.New("--at and --import-logs are for Apache's data, and this is gozk's")
	}
	if err := consensus.Replay(source.Path, s.log, s.machine); err != nil {
		return fmt.Errorf("cannot import: %w", err)
	}
	s.putConfig([]byte{})
	return nil
}
