package recipe

import (
	"context"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/wire"
)

// An alarm rings when any watch that was set with it fires. That only means "look again".
type alarm struct {
	participant Participant
	watcher     *client.Watcher
	rang        chan wire.Event
}

func (p Participant) newAlarm() *alarm {
	a := &alarm{participant: p, rang: make(chan wire.Event, 1)}
	a.watcher = client.NewWatcher(func(event wire.Event) {
		select {
		case a.rang <- event:
		default:
		}
	})
	return a
}

// wait sleeps until the alarm rings. path is what the caller expects to change.
func (a *alarm) wait(ctx context.Context, path string) error {
	p := a.participant
	var deadline <-chan time.Time
	if !p.Deadline.IsZero() {
		if !time.Now().Before(p.Deadline) {
			return ErrTimeout
		}
		deadline = time.After(time.Until(p.Deadline))
	}
	if p.Trace.Waits != nil {
		p.Trace.Waits(path)
	}
	select {
	case event := <-a.rang:
		if p.Trace.Woken != nil {
			p.Trace.Woken(event)
		}
		return nil
	case <-deadline:
		return ErrTimeout
	case <-ctx.Done():
		return ctx.Err()
	case <-p.Client.Done():
		return p.Client.Err()
	}
}

// close takes back the watches that have not fired, which a long session would pile up.
func (a *alarm) close() {
	zk := a.participant.Client
	for _, watch := range zk.Watches(a.watcher) {
		go zk.RemoveWatches(context.Background(), watch.Path, watch.Kind, a.watcher, true) //nolint:errcheck // it may fire meanwhile
	}
}

// follow calls look now, and again after each change to what it read with the alarm.
func (p Participant) follow(ctx context.Context, path string, look func(*alarm) error) error {
	a := p.newAlarm()
	defer a.close()
	for {
		if err := look(a); err != nil {
			return err
		}
		if err := a.wait(ctx, path); err != nil {
			return err
		}
	}
}
