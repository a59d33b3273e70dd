package apache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/wire"
)

// A file is a snapshot or a log, with the zxid in its name.
type file struct {
	path string
	zxid int64
}

// files holds each kind oldest first.
type files struct {
	snapshots, logs []file
}

func findFiles(source Source) (f files, err error) {
	info, err := os.Stat(source.Path)
	if err != nil {
		return f, err
	}
	if info.IsDir() {
		f.snapshots, err = list(source.Path, "snapshot.")
	} else if snapshot, ok := named(source.Path, "snapshot."); ok {
		f.snapshots = []file{snapshot}
	}
	switch {
	case err != nil:
		return f, err
	case len(f.snapshots) == 0:
		return f, fmt.Errorf("no snapshot.ZXID file at %s: name Apache's dataDir, or one snapshot", source.Path)
	case !info.IsDir() && source.LogDir == "":
		return f, nil
	}
	logDir := cmp.Or(source.LogDir, source.Path)
	if f.logs, err = list(logDir, "log."); err == nil && len(f.logs) == 0 {
		err = fmt.Errorf("%s has no transaction logs, which hold all changes since the last snapshot: "+
			"name Apache's dataLogDir with --import-logs, or import one snapshot file to do without them", logDir)
	}
	return f, err
}

func list(dir, prefix string) ([]file, error) {
	if inner := filepath.Join(dir, "version-2"); exists(inner) {
		dir = inner
	}
	entries, err := os.ReadDir(dir)
	var found []file
	for _, entry := range entries {
		if f, ok := named(filepath.Join(dir, entry.Name()), prefix); ok {
			found = append(found, f)
		}
	}
	slices.SortFunc(found, func(a, b file) int { return cmp.Compare(a.zxid, b.zxid) })
	return found, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func named(path, prefix string) (file, bool) {
	name, ok := strings.CutPrefix(filepath.Base(path), prefix)
	if prefix == "snapshot." {
		name = strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".snappy")
	}
	zxid, err := strconv.ParseUint(name, 16, 63)
	return file{path, int64(zxid)}, ok && err == nil
}

const (
	headerSize    = 16 // the magic, the version and a database id
	formatVersion = 2
)

func checkHeader(d *wire.Decoder, magic string) error {
	if !strings.HasPrefix(string(d.Rest()[:min(headerSize, len(d.Rest()))]), magic) {
		return errors.New("it does not start with " + magic)
	}
	if _, version, _ := d.Int32(), d.Int32(), d.Int64(); d.Err() == nil && version != formatVersion {
		return fmt.Errorf("it has format %d, and gozk reads only format %d", version, formatVersion)
	}
	return d.Err()
}
