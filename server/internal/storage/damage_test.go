package storage_test

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"testing"

	"github.com/gozk/gozk/server/internal/storage"
)

// withHistory leaves two snapshots and a log of several files, each with several frames.
func withHistory(t *testing.T) (dir string, words []string) {
	dir = t.TempDir()
	m := create(dir, unsynced{})
	m.SetSegmentSize(250)
	for i := range 40 {
		check(m.add(word(i)))
		if i%10 == 0 {
			check(m.snapshot(i + 1))
		}
	}
	check(m.Close())
	return dir, m.words
}

func TestEveryChangedLogByteIsReported(t *testing.T) {
	dir, _ := withHistory(t)
	logs := files(dir, "log-*")
	for _, log := range logs[len(logs)-2:] {
		for offset := range must(os.ReadFile(log)) {
			flip(log, offset)
			before := pictureOf(dir)
			_, err := open(dir, unsynced{})
			damage, ok := errors.AsType[*storage.DamageError](err)
			if !ok || damage.File != log || damage.Offset > int64(offset) || damage.Offset < int64(offset)-100 {
				t.Fatalf("byte %d of %s: %v", offset, log, err)
			}
			if !reflect.DeepEqual(pictureOf(dir), before) {
				t.Fatal("a failed start changed the directory")
			}
			flip(log, offset)
		}
	}
}

func TestEveryChangedSnapshotByteFallsBack(t *testing.T) {
	dir, words := withHistory(t)
	whole, snapshot := pictureOf(dir), newest(dir, "snapshot-*")
	for offset := range whole[snapshot] {
		flip(snapshot, offset)
		expectWords(t, dir, words)
		whole.restore(dir)
		check(os.Truncate(snapshot, int64(offset)))
		expectWords(t, dir, words)
		whole.restore(dir)
	}
}

func TestNoFallbackWithoutTheLog(t *testing.T) {
	dir := t.TempDir()
	m := create(dir, unsynced{})
	check(m.install([]string{"from", "a", "leader"}))
	check(m.Close())
	snapshot := newest(dir, "snapshot-*")
	flip(snapshot, 50)
	expectError(t, dir, snapshot+" is damaged at offset 36")
}

func TestLostFilesStopTheStart(t *testing.T) {
	dir, _ := withHistory(t)
	whole, logs := pictureOf(dir), files(dir, "log-*")
	middle := logs[len(logs)-2]
	for _, c := range []struct {
		lost []string
		want string
	}{
		{logs, "the log that follows"},
		{[]string{middle}, middle},
		{files(dir, "snapshot-*"), "the snapshot before it is missing"},
	} {
		for _, path := range c.lost {
			check(os.Remove(path))
		}
		expectError(t, dir, c.want)
		whole.restore(dir)
	}
	check(os.Truncate(middle, int64(len(whole[middle])-1)))
	expectError(t, dir, middle+" is damaged at offset")
}

func TestReadRepairsNothing(t *testing.T) {
	dir, words := withHistory(t)
	log := newest(dir, "log-*")
	check(os.WriteFile(log, append(must(os.ReadFile(log)), "torn"...), 0o600))
	flip(newest(dir, "snapshot-*"), 50)
	before := pictureOf(dir)
	entries := must(storage.Read(dir, slog.New(slog.DiscardHandler), func(io.Reader) error { return nil })).Entries
	if string(entries[len(entries)-1].Data) != words[len(words)-1] || !reflect.DeepEqual(pictureOf(dir), before) {
		t.Errorf("read %d entries, and left %q", len(entries), files(dir, "*"))
	}
}

func TestOldFilesAreRemoved(t *testing.T) {
	dir, _ := withHistory(t)
	if snapshots, logs := files(dir, "snapshot-*"), files(dir, "log-*"); len(snapshots) != 2 || len(logs) > 8 {
		t.Errorf("left with %q and %q", snapshots, logs)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir, _ := withHistory(t)
	snapshot := newest(dir, "snapshot-*")
	data := must(os.ReadFile(snapshot))
	binary.BigEndian.PutUint32(data[8:], 2)
	binary.BigEndian.PutUint32(data[32:], crc32.Checksum(data[:32], crc32.MakeTable(crc32.Castagnoli)))
	check(os.WriteFile(snapshot, data, 0o600))
	expectError(t, dir, snapshot, "format version 2")
}

func TestDirectoryIsLocked(t *testing.T) {
	dir := t.TempDir()
	m := create(dir, storage.OS{})
	expectError(t, dir, dir+" is in use", "--data-dir")
	check(m.Close())
	expectWords(t, dir, nil)
}

func TestOnlyTheOwnerMayRead(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "new", "data")
	check(create(dir, storage.OS{}).Close())
	for _, path := range append(files(dir, "*"), dir) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestApachesDirectoryIsRefused(t *testing.T) {
	dir := t.TempDir()
	inner := filepath.Join(dir, "version-2")
	check(os.Mkdir(inner, 0o700))
	check(os.WriteFile(filepath.Join(inner, "snapshot.0"), []byte("ZKSN"), 0o600))
	expectError(t, dir, "Apache", "--import "+dir)
	expectError(t, inner, "--import")
}
