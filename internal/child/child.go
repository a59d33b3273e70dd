// Package child runs a program that must not outlive the right to run it.
//
// The program gets a process group of its own, so that its children can be stopped with it.
// That takes it out of the terminal's job control, for which this package then stands in.
package child

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// pollInterval is for what no event announces: an empty group, or the terminal becoming ours.
const pollInterval = 10 * time.Millisecond

// A Guard says when a program must stop.
type Guard struct {
	Stop  <-chan struct{}
	Grace time.Duration // from the request to stop until the kill
}

// An ending is how the program's first process ended.
type ending struct {
	status    int
	signalled bool
}

// Run runs cmd, whose streams must be files or nil, and returns its status as a shell would.
// It passes on the signals that gozk gets meanwhile, so ctx only keeps cmd from starting.
// A program that was stopped or signalled leaves none of its group behind.
func (g Guard) Run(ctx context.Context, cmd *exec.Cmd) (status int, err error) {
	signals := make(chan os.Signal, 8)
	for _, s := range caughtSignals {
		if !signal.Ignored(s) { // as under nohup, which the program should inherit
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	group, err := start(cmd)
	if err != nil {
		return 0, err
	}
	defer group.close()
	return g.supervise(group, signals), nil
}

func (g Guard) supervise(group *group, signals <-chan os.Signal) int {
	var end *ending
	var kill, poll <-chan time.Time
	stop, disturbed := g.Stop, false
	terminate := func() {
		if kill == nil {
			group.signal(syscall.SIGTERM)
			kill, stop, disturbed = time.After(g.Grace), nil, true
		}
	}
	for end == nil || disturbed && group.alive() {
		select {
		case s := <-signals:
			disturbed = group.forward(s) || disturbed
		case <-stop:
			terminate()
		case <-kill:
			group.signal(syscall.SIGKILL)
			if end == nil {
				return (<-group.ended).status
			}
			return end.status
		case ended := <-group.ended:
			if end = &ended; disturbed || ended.signalled {
				terminate()
				poll = time.Tick(pollInterval)
			}
		case <-poll:
		}
	}
	if disturbed {
		group.signal(syscall.SIGKILL) // for any that was born while the group was being counted
	}
	return end.status
}
