package storage

// SetSegmentSize makes the log move on to a new file sooner.
func (s *Store) SetSegmentSize(size int64) { s.segmentSize = size }
