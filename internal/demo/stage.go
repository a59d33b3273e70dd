package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/timing"
	"github.com/gozk/gozk/internal/wire"
)

// A stage is one run of a demo.
type stage struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	root    string
	actors  []*actor
	playing sync.WaitGroup // the parts in the foreground
	extras  sync.WaitGroup // and in the background
	started time.Time

	mu   sync.Mutex // keeps the timeline in order, and guards each actor's state
	show func(output.Value) error
}

// An actor is a session, and a lane of the timeline.
type actor struct {
	recipe.Participant
	stage   *stage
	name    string
	state   state
	settled chan struct{} // has a value once the actor has begun to wait or hold
}

var errCurtain = errors.New("the demo is over")

func (s *stage) addActor(name string, zk *client.Client) {
	a := &actor{stage: s, name: name, state: idle, settled: make(chan struct{}, 1)}
	a.Participant = recipe.Participant{Client: zk, Trace: recipe.Trace{
		Request: a.showRequest,
		Waits:   func(path string) { a.sayf(waiting, "waits, watching %s", path) },
		Woken:   func(event wire.Event) { a.sayf(woken, "is woken: %s %s", event.Type, event.Path) },
	}}
	s.actors = append(s.actors, a)
}

func (s *stage) strike() {
	s.fail(errCurtain)
	s.playing.Wait()
	s.extras.Wait()
	for _, a := range s.actors {
		a.Client.Close()
	}
}

func (s *stage) path(name string) string { return wire.Join(s.root, name) }

// foreground runs a part that the play will wait for.
func (s *stage) foreground(part func() error) { s.playing.Go(func() { s.perform(part) }) }

// background runs a part that goes on until the play is over.
func (s *stage) background(part func() error) { s.extras.Go(func() { s.perform(part) }) }

func (s *stage) perform(part func() error) {
	defer crash.Guard()
	s.check(part())
}

func (s *stage) check(err error) {
	if err != nil {
		s.fail(err)
	}
}

// cue launches an actor's part, and returns once the actor waits or holds. So the actors enter
// in a known order, and all that follows is up to the recipe.
func (a *actor) cue(launch func(part func() error), part func() error) {
	launch(part)
	select {
	case <-a.settled:
	case <-a.stage.ctx.Done():
	}
}

func (s *stage) pause(length time.Duration) {
	_ = timing.Sleep(s.ctx, length) // the next request fails too
}

// until waits for something that the actors bring about.
func (s *stage) until(happened func() bool) {
	for !happened() && s.ctx.Err() == nil {
		s.pause(time.Millisecond)
	}
}

// require fails the demo unless its invariant holds.
func (s *stage) require(holds bool, format string, args ...any) {
	if !holds {
		s.fail(fmt.Errorf("The invariant is broken: "+format, args...))
	}
}

// sayf adds a row that puts the actor in a new state.
func (a *actor) sayf(now state, format string, args ...any) {
	a.stage.addRow(a, now, row{Event: fmt.Sprintf(format, args...)})
	if now == waiting || now == holding {
		select {
		case a.settled <- struct{}{}:
		default:
		}
	}
}

func (a *actor) showRequest(request wire.Request, response wire.Response) {
	a.stage.addRow(a, "", row{Command: describe(&request), Result: result(&request, &response)})
}

func (s *stage) addRow(a *actor, now state, r row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	if now != "" {
		a.state = now
	}
	r.Millis, r.Session, r.State = time.Since(s.started).Milliseconds(), a.name, a.state
	for _, text := range []*string{&r.Event, &r.Command, &r.Result} {
		*text = shorten(strings.ReplaceAll(*text, s.root+"/", ""))
	}
	for _, other := range s.actors {
		r.lanes = append(r.lanes, lane{other.name, other.state})
	}
	if a.state == woken {
		a.state = idle
	}
	s.check(s.show(r))
}

// do makes a request that is no part of a recipe.
func (a *actor) do(request wire.Request) error {
	response, err := a.Client.Do(a.stage.ctx, request)
	if err == nil {
		a.showRequest(request, response)
	}
	return err
}

// crash ends the session without letting go of anything. Closing it does at once what the
// server would do after the session timeout.
func (a *actor) crash() {
	a.sayf(crashed, "crashes; its session ends, and its ephemeral nodes go")
	a.Client.Close()
}

// A tally collects what actors report, for checking an invariant.
type tally struct {
	mu    sync.Mutex
	items []string
}

func (t *tally) add(item string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.items = append(t.items, item)
}

func (t *tally) all() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.items)
}
