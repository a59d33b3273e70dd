package storagetest

import "github.com/gozk/gozk/server/internal/storage"

// A SlowDisk is the real disk, with a call to Pause before each sync of a file.
type SlowDisk struct {
	storage.OS
	Pause func()
}

type slowFile struct {
	storage.File
	pause func()
}

// Open implements storage.FS.
func (d SlowDisk) Open(path string) (storage.File, error) {
	file, err := d.OS.Open(path)
	return slowFile{file, d.Pause}, err
}

func (f slowFile) Sync() error {
	f.pause()
	return f.File.Sync()
}
