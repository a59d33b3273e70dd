package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// Loaded is what a directory held. All of it is zero for a new one.
type Loaded struct {
	State        State
	Snapshot     Position
	SnapshotSize int64
	Entries      []Entry // those after Snapshot
}

// Load passes the newest intact snapshot, if there is any, to restore, and returns the log
// that follows it. It repairs what a crash can leave behind. Any other damage is an error
// and changes nothing, unless an older snapshot and the log make up for it.
func (s *Store) Load(restore func(io.Reader) error) (Loaded, error) {
	if err := s.removeTemporary(); err != nil {
		return Loaded{}, err
	}
	loaded, damaged, err := s.restoreNewest(restore)
	var log *replay
	if err == nil {
		log, err = s.readLog(loaded.Snapshot)
	}
	if err == nil && len(damaged) > 0 && log.last().Index < damaged[0].index {
		err = errors.New("no older snapshot and log reach as far")
	}
	if err != nil {
		if len(damaged) > 0 {
			err = fmt.Errorf("%w; %w", damaged[0], err)
		}
		return Loaded{}, err
	}
	for _, d := range damaged {
		s.logger.Warn("starting from an older snapshot and the log", "error", d)
		if err := s.rename(d.File, d.File+damagedSuffix); err != nil {
			return Loaded{}, err
		}
	}
	loaded.Entries, err = s.resume(log, loaded.Snapshot)
	loaded.State = s.state
	return loaded, err
}

type damagedSnapshot struct {
	*DamageError
	index uint64
}

func (d damagedSnapshot) Unwrap() error { return d.DamageError }

func (s *Store) restoreNewest(restore func(io.Reader) error) (loaded Loaded, damaged []damagedSnapshot, err error) {
	indexes, err := s.list(snapshotPrefix)
	if err != nil {
		return loaded, nil, err
	}
	for _, index := range slices.Backward(indexes) {
		loaded.Snapshot, loaded.SnapshotSize, err = readSnapshotFile(s.path(snapshotPrefix, index), restore)
		damage, ok := errors.AsType[*DamageError](err)
		if !ok {
			return loaded, damaged, err
		}
		damaged = append(damaged, damagedSnapshot{damage, index})
	}
	if len(damaged) > 0 {
		err = errors.New("there is no intact older snapshot")
	}
	return Loaded{}, damaged, err
}

// A replay is the log as read so far.
type replay struct {
	state   State
	base    Position // comes just before entries
	entries []Entry

	tail       contents // the last segment
	tailNumber uint64   // zero if there is none
	empty      string   // a newest file that holds nothing
}

func (r *replay) last() Position {
	if len(r.entries) == 0 {
		return r.base
	}
	return r.entries[len(r.entries)-1].Position
}

func (s *Store) readSegment(number uint64) (contents, error) {
	data, err := os.ReadFile(s.path(logPrefix, number))
	if err != nil {
		return contents{}, err
	}
	return parseSegment(s.path(logPrefix, number), data)
}

func (s *Store) readLog(snapshot Position) (*replay, error) {
	r := &replay{}
	numbers, err := s.list(logPrefix)
	if err != nil {
		return nil, err
	}
	for len(numbers) > 0 {
		newest := numbers[len(numbers)-1]
		if r.tail, err = s.readSegment(newest); err != nil {
			return nil, err
		}
		if len(r.tail.frames) > 0 || r.empty != "" {
			r.tailNumber = newest
			break
		}
		r.empty, numbers = s.path(logPrefix, newest), numbers[:len(numbers)-1]
	}
	if len(numbers) == 0 && snapshot.Index == 0 {
		return r, nil
	}
	first, err := s.firstNeeded(numbers, snapshot.Index)
	switch {
	case err != nil:
		return nil, err
	case snapshot.Index == 0 && r.tail.position.Index > 0:
		return nil, fmt.Errorf("%s holds a log, but the snapshot before it is missing", s.dir)
	case first < 0:
		return nil, fmt.Errorf("the log that follows %s is missing or empty", s.path(snapshotPrefix, snapshot.Index))
	}
	return r, s.replaySegments(r, numbers[first])
}

func (s *Store) replaySegments(r *replay, first uint64) (err error) {
	for number := first; number <= r.tailNumber; number++ {
		file, c := s.path(logPrefix, number), r.tail
		if number < r.tailNumber {
			if c, err = s.readSegment(number); err != nil {
				return err
			}
			if c.torn {
				return &DamageError{file, c.size, "a record is incomplete, and a later file follows"}
			}
		}
		if number == first {
			r.base = c.position
		} else if c.position != r.last() {
			return &DamageError{file, 0, fmt.Sprintf("it follows entry %d, but the file before it ends with entry %d", c.position.Index, r.last().Index)}
		}
		for _, f := range c.frames {
			if err := r.add(f.body); err != nil {
				return &DamageError{file, f.offset, err.Error()}
			}
		}
	}
	return nil
}

func (r *replay) add(body []byte) error {
	state, entries, err := decodeBatch(body)
	if err != nil {
		return err
	}
	r.state = state
	for _, e := range entries {
		if e.Index == 0 || e.Index > r.last().Index+1 {
			return fmt.Errorf("entry %d follows entry %d", e.Index, r.last().Index)
		}
		if e.Index <= r.base.Index {
			r.base = Position{Index: e.Index - 1}
		}
		r.entries = append(r.entries[:e.Index-r.base.Index-1], e)
	}
	return nil
}

// resume readies the log for Append, and returns its entries after snapshot.
func (s *Store) resume(r *replay, snapshot Position) ([]Entry, error) {
	if r.empty != "" {
		s.logger.Warn("removing an empty log file", "file", r.empty)
		if err := s.fs.Remove(r.empty); err != nil {
			return nil, err
		}
	}
	if r.tailNumber == 0 {
		return nil, nil
	}
	path := s.path(logPrefix, r.tailNumber)
	if r.tail.torn {
		s.logger.Warn("cutting off an unfinished write", "file", path, "offset", r.tail.size)
	}
	file, err := s.fs.Open(path)
	if err != nil {
		return nil, err
	}
	// What a killed process wrote may be readable and yet not on the disk.
	if err := errors.Join(file.Truncate(r.tail.size), file.Sync(), s.fs.SyncDir(s.dir)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s.tail = &segment{header: r.tail.header, file: file, number: r.tailNumber, size: r.tail.size}
	s.state, s.last = r.state, r.last()

	covered := snapshot.Index - r.base.Index
	if r.base == snapshot || covered > 0 && covered <= uint64(len(r.entries)) && r.entries[covered-1].Position == snapshot {
		return r.entries[covered:], nil
	}
	// The crash came in the middle of Install.
	return nil, s.rotate(s.state, snapshot)
}
