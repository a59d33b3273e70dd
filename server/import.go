package server

import (
	"errors"
	"fmt"

	"github.com/gozk/gozk/server/internal/apache"
)

// Import names data of Apache ZooKeeper for a new server to start with. The files are only
// read. Start fails if the server has data already.
type Import struct {
	Path   string // Apache's dataDir, or one snapshot file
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
		t, err := apache.Import(apache.Source(s.config.Import), s.log)
		if err != nil {
			return fmt.Errorf("cannot import: %w", err)
		}
		s.tree = t // nothing else runs yet
		return nil
	}
}
