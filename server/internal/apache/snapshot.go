package apache

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/snappy/xerial"

	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server/internal/tree"
)

func readSnapshot(f file) (*state, error) {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	var s *state
	if content, err = unpack(content, filepath.Ext(f.path)); err == nil {
		s, err = parseSnapshot(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path, err)
	}
	s.snapshot, s.zxid = f.path, f.zxid
	return s, nil
}

func unpack(content []byte, extension string) ([]byte, error) {
	switch extension {
	case ".gz":
		r, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	case ".snappy":
		return xerial.Decode(content)
	default:
		return content, nil
	}
}

// parseSnapshot reads the header, sessions, ACLs, nodes, and a checksum of them all.
func parseSnapshot(content []byte) (*state, error) {
	d := wire.NewDecoder(content)
	if err := checkHeader(d, "ZKSN"); err != nil {
		return nil, err
	}
	s := newState()
	for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
		id := d.Int64()
		s.timeouts[id] = d.Int32()
	}
	acls := map[int64][]wire.ACL{-1: wire.OpenACL()}
	for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
		key := d.Int64()
		acls[key] = d.ACL()
	}
	for path := d.Text(); path != "/" && d.Err() == nil; path = d.Text() {
		node := &tree.Record{
			Data: d.Buffer(), ACL: acls[d.Int64()],
			Czxid: d.Int64(), Mzxid: d.Int64(), Ctime: d.Int64(), Mtime: d.Int64(),
			Version: d.Int32(), Created: d.Int32(), Aversion: d.Int32(), Owner: tree.Owner(d.Int64()), Pzxid: d.Int64(),
		}
		s.put(cmp.Or(path, "/"), node)
		s.reach = max(s.reach, node.Czxid, node.Mzxid, node.Pzxid)
	}
	sum := adler32.Checksum(content[:len(content)-len(d.Rest())])
	switch stored, _ := d.Int64(), d.Text(); {
	case d.Err() != nil:
		return nil, errors.New("it ends early")
	case stored != int64(sum):
		return nil, errors.New("its checksum is wrong")
	}
	// Since 3.6, the last zxid that was applied when the writing ended comes next.
	s.reach = max(s.reach, d.Int64())
	return s, nil
}
