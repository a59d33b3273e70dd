package apache

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/adler32"
	"io"
	"iter"
	"log/slog"
	"os"

	"github.com/gozk/gozk/internal/wire"
)

// A log is a header, records, and zeros. A record is a checksum, a length, a transaction and endMark.
const (
	recordHeadSize = 12
	endMark        = 0x42
)

// errTorn is what a crash leaves. No client was told of such a transaction.
var errTorn = errors.New("the last record was not written to its end")

// A transaction's body is valid only until the next is read.
type transaction struct {
	session, zxid, time int64
	op                  wire.Op
	body                []byte
}

// transactions reads on from the log that holds the transaction after zxid.
func (f files) transactions(zxid int64, logger *slog.Logger) iter.Seq2[transaction, error] {
	logs := f.logs
	for len(logs) > 1 && logs[1].zxid <= zxid+1 {
		logs = logs[1:]
	}
	return func(yield func(transaction, error) bool) {
		for _, log := range logs {
			for t, err := range readLog(log.path) {
				if errors.Is(err, errTorn) {
					logger.Warn("left out an unfinished transaction at the end of a log", "log", log.path)
				} else if !yield(t, err) {
					return
				}
			}
		}
	}
}

// readLog yields a log's transactions, and last an error unless the log ends well.
func readLog(path string) iter.Seq2[transaction, error] {
	return func(yield func(transaction, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(transaction{}, err)
			return
		}
		defer file.Close()
		if err := scanLog(file, func(t transaction) bool { return yield(t, nil) }); err != nil {
			yield(transaction{}, fmt.Errorf("%s is damaged: %w", path, err))
		}
	}
}

func scanLog(file io.Reader, visit func(transaction) bool) error {
	r := logReader{Reader: bufio.NewReaderSize(file, 256<<10)}
	header, err := r.take(headerSize)
	if err != nil || isZero(header) && r.onlyZerosLeft() { // a server died just as it made the file
		return err
	}
	if err := checkHeader(wire.NewDecoder(header), "ZKLG"); err != nil {
		return err
	}
	for {
		payload, err := r.record()
		if payload == nil {
			return err
		}
		d := wire.NewDecoder(payload)
		session, _ := d.Int64(), d.Int32() // the client's own number for the request
		t := transaction{session: session, zxid: d.Int64(), time: d.Int64(), op: wire.Op(d.Int32())}
		if t.body = d.Rest(); d.Err() != nil || !visit(t) {
			return d.Err()
		}
	}
}

type logReader struct {
	*bufio.Reader
	buffer bytes.Buffer
}

// take returns the next n bytes, or as many as there are.
func (r *logReader) take(n int64) ([]byte, error) {
	r.buffer.Reset()
	_, err := r.buffer.ReadFrom(io.LimitReader(r.Reader, n))
	return r.buffer.Bytes(), err
}

// record returns the next transaction's bytes, or nil at the end.
func (r *logReader) record() ([]byte, error) {
	head, err := r.take(recordHeadSize)
	if err != nil || isZero(head) && r.onlyZerosLeft() {
		return nil, err
	}
	d := wire.NewDecoder(head)
	sum, length := d.Int64(), int64(d.Int32())
	content, err := r.take(length + 1)
	whole := length > 0 && int64(len(content)) > length && content[length] == endMark
	switch {
	case err != nil:
		return nil, err
	case whole && int64(adler32.Checksum(content[:length])) == sum:
		return content[:length], nil
	case whole:
		return nil, errors.New("a record's checksum is wrong")
	case length < 0 || endsSooner(content, sum) || !r.onlyZerosLeft():
		return nil, errors.New("a record's length is wrong")
	default:
		return nil, errTorn
	}
}

// endsSooner tells a whole record whose length was damaged, which hides all that follow it,
// from one that was cut short.
func endsSooner(content []byte, sum int64) bool {
	hash := adler32.New()
	for {
		end := bytes.IndexByte(content, endMark)
		if end < 0 {
			return false
		}
		if hash.Write(content[:end]); int64(hash.Sum32()) == sum {
			return true
		}
		hash.Write(content[end : end+1])
		content = content[end+1:]
	}
}

func (r *logReader) onlyZerosLeft() bool {
	for {
		block, err := r.Peek(r.Size())
		if zero := isZero(block); !zero || err != nil {
			return zero && errors.Is(err, io.EOF)
		}
		_, _ = r.Discard(len(block)) // they are buffered
	}
}

func isZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }
