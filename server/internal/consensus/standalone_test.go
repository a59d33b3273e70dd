package consensus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gozk/gozk/server/internal/storage"
	"github.com/gozk/gozk/server/internal/storage/storagetest"
)

func TestStandaloneKeepsWritesAcrossRestarts(t *testing.T) {
	config := Config{Dir: t.TempDir(), SnapshotAfter: 4 << 10}
	var want []string
	for _, prefix := range []string{"a", "b", "c"} {
		j := start(t, config)
		if status := j.Status(); !status.Serving || status.Role != Standalone {
			t.Fatalf("status after Start: %+v", status)
		}
		if got := j.all(); !slices.Equal(got, want) {
			t.Fatalf("restarted with %d lines, want %d", len(got), len(want))
		}
		for _, line := range numbered(prefix, 200) {
			await(t, line, j.propose(line))
			want = append(want, line)
		}
		if err := j.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestInMemory(t *testing.T) {
	j := start(t, Config{})
	want := numbered(strings.Repeat("x", 1000), 5000)
	j.write(t, want...)
	j.SendToLeader([]byte("hello"))
	if !slices.Equal(j.sync(t), want) || !slices.Equal(j.notes, []string{"hello"}) {
		t.Errorf("got %d lines and notes %q", len(j.lines), j.notes)
	}
}

func TestSeedOnlyFillsAnEmptyDirectory(t *testing.T) {
	j := &journal{}
	config := Config{Dir: t.TempDir(), Seed: func() error { j.lines = []string{"imported"}; return nil }}
	j.start(t, config).Close()
	if _, err := Start(config, &journal{}); err == nil || !strings.Contains(err.Error(), "already holds data") {
		t.Errorf("second import: %v", err)
	}
	if got := start(t, Config{Dir: config.Dir}).all(); !slices.Equal(got, []string{"imported"}) {
		t.Errorf("got %q", got)
	}
}

type discard struct{ journal }

func (*discard) Apply(entries []Entry) error {
	for _, e := range entries {
		e.Tag.(chan struct{}) <- struct{}{}
	}
	return nil
}

// BenchmarkGroupCommit shows how many writes share a sync.
func BenchmarkGroupCommit(b *testing.B) {
	spinning := storagetest.SlowDisk{Pause: func() { time.Sleep(5 * time.Millisecond) }}
	for name, disk := range map[string]storage.FS{"real-disk": storage.OS{}, "5ms-sync": spinning} {
		for _, inFlight := range []int{1, 512} {
			b.Run(fmt.Sprint(name, "/", inFlight), func(b *testing.B) { benchmarkPropose(b, disk, inFlight) })
		}
	}
}

func benchmarkPropose(b *testing.B, disk storage.FS, inFlight int) {
	node, err := Start(Config{Dir: b.TempDir(), FS: disk}, &discard{})
	if err != nil {
		b.Fatal(err)
	}
	defer node.Close()
	room, data := make(chan struct{}, inFlight), make([]byte, 150)
	for range inFlight {
		room <- struct{}{}
	}
	for b.Loop() {
		<-room
		node.Propose(data, room)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "writes/s")
}
