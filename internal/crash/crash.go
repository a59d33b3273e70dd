// Package crash tidies up after a panic in a background goroutine, which would otherwise end the
// process without running anybody else's deferred calls.
package crash

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// patience bounds the tidying, which may need a lock that the failed goroutine held.
const patience = 2 * time.Second

var tidiers sync.Map // of *func()

// OnPanic has tidy called after such a panic, on a goroutine of its own, until forget is called.
func OnPanic(tidy func()) (forget func()) {
	tidiers.Store(&tidy, nil)
	return func() { tidiers.Delete(&tidy) }
}

// Guard is deferred at the top of a goroutine. After a panic it reports it, tidies up, and exits
// with the runtime's status.
func Guard() {
	cause := recover()
	if cause == nil {
		return
	}
	fmt.Fprintf(os.Stderr, "\npanic: %v\n\n%s", cause, debug.Stack())
	exit := func() { os.Exit(2) }
	time.AfterFunc(patience, exit)
	var tidying sync.WaitGroup
	for tidy := range tidiers.Range {
		tidying.Go(*tidy.(*func()))
	}
	tidying.Wait()
	exit()
}

// Go runs f on a guarded goroutine.
func Go(f func()) { go guarded(f) }

// AfterFunc is time.AfterFunc with a guard.
func AfterFunc(delay time.Duration, f func()) *time.Timer {
	return time.AfterFunc(delay, func() { guarded(f) })
}

func guarded(f func()) {
	defer Guard()
	f()
}
