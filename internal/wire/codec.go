// Package wire is ZooKeeper's client protocol, shared by gozk's client and server:
// opcodes, error codes, records and path rules.
//
// Everything is big-endian. A frame is an int32 length and a body. Strings, buffers and
// lists start with an int32 count, where -1 means null, which is not the same as empty.
package wire

import (
	"encoding/binary"
	"errors"
)

// MaxRequest is the largest frame body that a server accepts by default (jute.maxbuffer).
const MaxRequest = 0xfffff

// ErrMalformed reports a record that ends early or declares more than it holds.
var ErrMalformed = errors.New("malformed ZooKeeper record")

// AppendInt32 appends v.
func AppendInt32[T ~int32](b []byte, v T) []byte {
	return binary.BigEndian.AppendUint32(b, uint32(v))
}

// AppendInt64 appends v.
func AppendInt64(b []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(v))
}

// AppendBool appends v as one byte.
func AppendBool(b []byte, v bool) []byte {
	if v {
		return append(b, 1)
	}
	return append(b, 0)
}

// AppendString appends s with its length.
func AppendString(b []byte, s string) []byte {
	return append(AppendInt32(b, int32(len(s))), s...)
}

// AppendBuffer appends data with its length. A nil slice is written as null.
func AppendBuffer(b, data []byte) []byte {
	if data == nil {
		return AppendInt32(b, int32(-1))
	}
	return append(AppendInt32(b, int32(len(data))), data...)
}

// AppendList appends a count and then each item.
func AppendList[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = AppendInt32(b, int32(len(items)))
	for _, item := range items {
		b = appendItem(b, item)
	}
	return b
}

// BeginFrame reserves a frame's length. Append the body, then call EndFrame with start.
func BeginFrame(b []byte) (_ []byte, start int) {
	return append(b, 0, 0, 0, 0), len(b)
}

// EndFrame fills in the length of the frame that begins at start.
func EndFrame(b []byte, start int) []byte {
	binary.BigEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	return b
}

// A Decoder reads fields from one record. After the first failure every read returns a
// zero value, so callers check Err once, at the end.
type Decoder struct {
	rest []byte
	err  error
}

// NewDecoder reads from b, which it does not copy.
func NewDecoder(b []byte) *Decoder { return &Decoder{rest: b} }

// Err returns the first failure.
func (d *Decoder) Err() error { return d.err }

// Rest returns the bytes that are not read yet.
func (d *Decoder) Rest() []byte { return d.rest }

// Fail stops the decoder with err, unless it has failed already.
func (d *Decoder) Fail(err error) {
	if d.err == nil {
		d.rest, d.err = nil, err
	}
}

func (d *Decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.Fail(ErrMalformed)
		return nil
	}
	field := d.rest[:n:n]
	d.rest = d.rest[n:]
	return field
}

// Int32 reads an int32.
func (d *Decoder) Int32() int32 {
	if field := d.take(4); field != nil {
		return int32(binary.BigEndian.Uint32(field))
	}
	return 0
}

// Int64 reads an int64.
func (d *Decoder) Int64() int64 {
	if field := d.take(8); field != nil {
		return int64(binary.BigEndian.Uint64(field))
	}
	return 0
}

// Bool reads one byte.
func (d *Decoder) Bool() bool {
	field := d.take(1)
	return field != nil && field[0] != 0
}

// Buffer reads bytes, or nil for null. The result points into the decoder's input.
func (d *Decoder) Buffer() []byte {
	n := d.Int32()
	if n == -1 {
		return nil
	}
	return d.take(int(n))
}

// Text reads a string. Null reads as empty.
func (d *Decoder) Text() string { return string(d.Buffer()) }

// List reads a count and then that many items, each of which takes at least four bytes.
// A count that the input cannot hold fails before anything is allocated.
func List[T any](d *Decoder, item func(*Decoder) T) []T {
	n := int(d.Int32())
	if n < -1 || n > len(d.rest)/4 {
		d.Fail(ErrMalformed)
	}
	if n == -1 || d.err != nil {
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = item(d)
	}
	return items
}
