package storage

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

const (
	chunkSize = 256 << 10 // the largest frame body in a snapshot

	// Syncing a snapshot in pieces keeps the log's syncs from queueing behind all of it.
	snapshotSyncStep = 4 << 20
)

// EncodeSnapshot writes to w, in the format of a snapshot file, what content writes.
func EncodeSnapshot(w io.Writer, position Position, content func(io.Writer) error) error {
	chunks := &chunkWriter{header: newHeader(position), w: w, offset: headerSize}
	_, chunks.err = w.Write(chunks.encode(snapshotMagic))
	buffered := bufio.NewWriterSize(chunks, chunkSize)
	if err := content(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	chunks.writeFrame(nil) // marks the end
	return chunks.err
}

type chunkWriter struct {
	header
	w      io.Writer
	offset int64
	frame  []byte
	err    error
}

func (c *chunkWriter) Write(b []byte) (int, error) {
	for from := 0; from < len(b); from += chunkSize {
		c.writeFrame(b[from:min(from+chunkSize, len(b))])
	}
	if c.err != nil {
		return 0, c.err
	}
	return len(b), nil
}

func (c *chunkWriter) writeFrame(body []byte) {
	if c.err == nil {
		c.frame = c.seal(append(beginFrame(c.frame), body...), c.offset)
		c.offset += int64(len(c.frame))
		_, c.err = c.w.Write(c.frame)
	}
}

// DecodeSnapshot passes the content of a snapshot to restore, which sees only bytes whose
// checksum was right. It reads no further than the snapshot's end. Errors mention name.
func DecodeSnapshot(r io.Reader, name string, restore func(io.Reader) error) (_ Position, size int64, _ error) {
	h, err := readHeader(r, name, snapshotMagic)
	if err != nil {
		return Position{}, 0, err
	}
	chunks := &chunkReader{header: h, r: r, name: name, offset: headerSize}
	if err = restore(bufio.NewReaderSize(chunks, 64<<10)); err == nil {
		_, err = io.Copy(io.Discard, chunks)
	}
	if isDamage(chunks.err) {
		return Position{}, 0, chunks.err
	}
	if err != nil {
		return Position{}, 0, fmt.Errorf("%s: %w", name, err)
	}
	return h.position, chunks.offset, nil
}

type chunkReader struct {
	header
	r           io.Reader
	name        string
	offset      int64
	frame, rest []byte
	err         error
}

func (c *chunkReader) Read(b []byte) (int, error) {
	if len(c.rest) == 0 && c.err == nil {
		c.rest, c.err = c.readFrame()
	}
	n := copy(b, c.rest)
	c.rest = c.rest[n:]
	return n, c.err
}

func (c *chunkReader) readFrame() ([]byte, error) {
	c.frame = beginFrame(c.frame)
	if err := readFull(c.r, c.frame, c.name, c.offset); err != nil {
		return nil, err
	}
	size, ok := c.frameSize(c.frame, c.offset)
	if !ok || size > frameHeadSize+chunkSize+1 {
		return nil, &DamageError{c.name, c.offset, "checksum mismatch"}
	}
	c.frame = append(c.frame, make([]byte, size-frameHeadSize)...)
	if err := readFull(c.r, c.frame[frameHeadSize:], c.name, c.offset); err != nil {
		return nil, err
	}
	body, ok := frameBody(c.frame)
	if !ok {
		return nil, &DamageError{c.name, c.offset, "checksum mismatch"}
	}
	c.offset += size
	if len(body) == 0 {
		return nil, io.EOF
	}
	return body, nil
}

func readSnapshotFile(path string, restore func(io.Reader) error) (_ Position, size int64, _ error) {
	f, err := os.Open(path)
	if err != nil {
		return Position{}, 0, err
	}
	defer f.Close()
	return DecodeSnapshot(f, path, restore)
}

// A Draft is a synced snapshot that Load does not see yet.
type Draft struct {
	Position
	Size int64
	path string
}

// WriteDraft stores what content writes, as the state up to position. It calls content
// exactly once, even if the file cannot be created.
func (s *Store) WriteDraft(position Position, content func(io.Writer) error) (Draft, error) {
	path := fmt.Sprintf("%s-%08x%s", s.path(snapshotPrefix, position.Index), rand.Uint32(), tempSuffix)
	w := &draftWriter{}
	w.file, w.err = s.fs.Open(path)
	err := EncodeSnapshot(w, position, content)
	if w.file == nil {
		return Draft{}, w.err
	}
	if err == nil {
		err = w.file.Sync()
	}
	if err = errors.Join(err, w.file.Close()); err != nil {
		return Draft{}, errors.Join(err, s.fs.Remove(path))
	}
	return Draft{position, w.size, path}, nil
}

type draftWriter struct {
	file         File
	size, synced int64
	err          error
}

func (w *draftWriter) Write(b []byte) (n int, _ error) {
	if w.err == nil {
		n, w.err = w.file.WriteAt(b, w.size)
		w.size += int64(n)
	}
	if w.err == nil && w.size-w.synced >= snapshotSyncStep {
		w.synced, w.err = w.size, w.file.Sync()
	}
	return n, w.err
}

// Read passes the draft's content to restore.
func (d Draft) Read(restore func(io.Reader) error) error {
	_, _, err := readSnapshotFile(d.path, restore)
	return err
}

// Discard removes a draft.
func (s *Store) Discard(d Draft) error { return s.fs.Remove(d.path) }

// Keep makes a draft of this member's own state its newest snapshot.
func (s *Store) Keep(d Draft) error { return s.rename(d.path, s.path(snapshotPrefix, d.Index)) }

// Install makes a draft the newest snapshot, in place of the whole log.
func (s *Store) Install(d Draft, state State) error {
	if s.tail == nil {
		// A snapshot without a log means that files were lost, so the log comes first.
		s.failed = s.rotate(State{Node: state.Node}, Position{})
	}
	if s.failed == nil {
		s.failed = s.Keep(d)
	}
	if s.failed == nil {
		s.failed = s.rotate(state, d.Position)
	}
	return s.failed
}
