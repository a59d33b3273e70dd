package storage

import (
	"errors"
	"os"
	"syscall"
)

// Reserve ignores failure: on a full disk the write that needs the space fails too.
func (f osFile) Reserve(size int64) { _ = syscall.Fallocate(int(f.Fd()), 0, 0, size) }

// Sync leaves out the file's times, which saves a journal commit.
func (f osFile) Sync() error {
	for {
		err := syscall.Fdatasync(int(f.Fd()))
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return &os.PathError{Op: "sync", Path: f.Name(), Err: err}
		}
	}
}
