//go:build unix

package server

import (
	"math"
	"os"
	"syscall"
)

func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// fileFigures are lines of mntr that monitoring plugins divide, to warn before files run out.
func fileFigures() []figure {
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return nil
	}
	return []figure{
		{name: "open_file_descriptor_count", value: float64(len(open))},
		{name: "max_file_descriptor_count", value: float64(openFileLimit())},
	}
}
