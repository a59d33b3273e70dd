package storage

import (
	"bytes"
	"encoding/binary"
)

// sectorSize is the smallest piece that a disk writes whole or not at all.
const sectorSize = 512

// contents is what one segment file holds.
type contents struct {
	header
	frames []frame
	size   int64 // up to the end of the last whole frame
	torn   bool  // an unfinished write follows
}

type frame struct {
	offset int64
	body   []byte
}

func parseSegment(file string, data []byte) (contents, error) {
	written := int64(len(bytes.TrimRight(data, "\x00")))
	if written < headerSize {
		return contents{torn: true}, nil
	}
	h, err := readHeader(bytes.NewReader(data), file, logMagic)
	if err != nil {
		return contents{}, err
	}
	c := contents{header: h, size: headerSize}
	for c.size < written {
		body, ok := h.frameAt(data, c.size)
		if !ok {
			if c.torn = h.isTorn(data, c.size, written); !c.torn {
				return c, &DamageError{file, c.size, "checksum mismatch"}
			}
			break
		}
		c.frames = append(c.frames, frame{c.size, body})
		c.size += frameHeadSize + int64(len(body)) + 1
	}
	return c, nil
}

func (h header) frameAt(data []byte, offset int64) (body []byte, ok bool) {
	size, ok := h.frameSize(data[offset:], offset)
	if !ok || offset+size > int64(len(data)) {
		return nil, false
	}
	return frameBody(data[offset : offset+size])
}

// isTorn tells a write that a crash cut short, which nobody was told of, from damage to a
// finished one. The bad frame starts at offset, and only zeros follow written.
func (h header) isTorn(data []byte, offset, written int64) bool {
	if size, ok := h.frameSize(data[offset:], offset); ok {
		end := offset + size
		return written < end || written == end && hasBlankSector(data[:end], offset)
	}
	for later := offset + 1; later < written; later++ {
		if _, ok := h.frameAt(data, later); ok {
			return false
		}
	}
	rest := data[offset:written]
	if len(rest) <= frameHeadSize || hasBlankSector(data[:written], offset) {
		return true
	}
	// A whole frame with a damaged head still has its length or its checksum right.
	_, intact := frameBody(rest)
	return !intact && int(binary.BigEndian.Uint32(rest)) != len(rest)-frameHeadSize-1
}

// hasBlankSector reports whether some sector's share of data[from:] never reached the disk.
func hasBlankSector(data []byte, from int64) bool {
	for from < int64(len(data)) {
		to := min(from-from%sectorSize+sectorSize, int64(len(data)))
		if len(bytes.TrimRight(data[from:to], "\x00")) == 0 {
			return true
		}
		from = to
	}
	return false
}
