package stream

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/gozk/gozk/internal/wire"
)

// A dribble reads in pieces of random size.
type dribble struct {
	io.Reader
	random *rand.Rand
}

func (d dribble) Read(b []byte) (int, error) {
	return d.Reader.Read(b[:min(len(b), 1+d.random.IntN(1<<d.random.IntN(18)))])
}

// reframe reads all frames and encodes them again.
func reframe(input []byte, seed uint64, limit int) (output []byte, _ error) {
	r := NewReader(dribble{bytes.NewReader(input), rand.New(rand.NewPCG(seed, 0))}, NewBudget(1<<30).NewAccount())
	for {
		frame, err := r.Next(limit)
		if frame != nil {
			output = wire.AppendBuffer(output, frame)
		} else if err == nil {
			err = r.Fill()
		}
		if err != nil {
			return output, err
		}
	}
}

func TestFramesSurviveAnyCut(t *testing.T) {
	for seed := range uint64(50) {
		source := rand.NewChaCha8([32]byte{byte(seed)})
		random := rand.New(source)
		var input []byte
		for range 100 {
			body := make([]byte, random.IntN(1<<random.IntN(19)))
			_, _ = source.Read(body)
			input = wire.AppendBuffer(input, body)
		}
		if output, err := reframe(input, seed, wire.MaxRequest); !errors.Is(err, io.EOF) || !bytes.Equal(output, input) {
			t.Fatalf("seed %d: %d of %d bytes, then %v", seed, len(output), len(input), err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x01a\x00\x00\x00\x00\xff\xff\xff\xff"), uint64(1))
	f.Fuzz(func(t *testing.T, input []byte, seed uint64) {
		output, err := reframe(input, seed, 1000)
		if !bytes.HasPrefix(input, output) || !errors.Is(err, io.EOF) && !errors.Is(err, ErrTooLarge) {
			t.Errorf("read %x, then %v", output, err)
		}
	})
}

func TestSplicedRepliesAreOrdinaryFrames(t *testing.T) {
	batch := NewBatch(NewBudget(1 << 30).NewAccount())
	var want []byte
	for _, size := range []int{spliceSize, 0, spliceSize - 1, 3 * spliceSize, spliceSize} {
		header := wire.ReplyHeader{Xid: int32(size)}
		response := &wire.Response{Op: wire.OpGetData, Data: bytes.Repeat([]byte{'x'}, size), Stat: wire.Stat{Pzxid: 9}}
		batch.Reply(header, response)
		want = wire.AppendBuffer(want, wire.AppendResponse(wire.AppendReplyHeader(nil, header), response))
	}
	var got bytes.Buffer
	if length := batch.Len(); batch.Send(&got) != nil || length != len(want) || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("sent %d bytes and counted %d, want %d", got.Len(), length, len(want))
	}
}

func TestBufferGrowsOnlyWhileThereIsRoom(t *testing.T) {
	budget := NewBudget(1 << 20)
	hoarder := budget.NewAccount()
	hoarder.add(2 << 20)
	r := NewReader(bytes.NewReader([]byte("more")), budget.NewAccount())
	r.borrowed = new(make([]byte, borrowedSize))
	r.buffer, r.unread, r.busy = *r.borrowed, *r.borrowed, true
	time.AfterFunc(20*time.Millisecond, hoarder.Close)
	if err := r.Fill(); err != nil || budget.used.Load() != borrowedSize {
		t.Errorf("the buffers hold %d bytes, error %v", budget.used.Load(), err)
	}
}
