package consensus

import (
	"slices"
	"strings"
	"testing"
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

func benchmarkPropose(b *testing.B, inFlight int) {
	node, err := Start(Config{Dir: b.TempDir()}, &discard{})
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
}

func BenchmarkLoneWrite(b *testing.B)       { benchmarkPropose(b, 1) }
func BenchmarkPipelinedWrites(b *testing.B) { benchmarkPropose(b, 512) }
