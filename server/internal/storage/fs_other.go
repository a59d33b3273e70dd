//go:build !linux

package storage

func (osFile) Reserve(int64) {}
