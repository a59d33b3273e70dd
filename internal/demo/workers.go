package demo

import (
	"slices"

	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/wire"
)

func workersDemo() Demo {
	return Demo{
		Name: "workers", Summary: "A master hands tasks to two workers; one crashes, and its task goes to the other",
		cast: []string{"m", "w1", "w2"}, invariant: "every task was finished exactly once, despite the crash",
		play: playWorkers,
	}
}

func playWorkers(s *stage) error {
	for _, a := range s.actors {
		a.Trace.Request = a.showWrite
	}
	s.actors[0].Trace.Waits, s.actors[0].Trace.Woken = nil, nil // its lane shows that it leads
	tasks := []string{"task1", "task2", "task3"}
	m := &master{actor: s.actors[0], backlog: slices.Clone(tasks), assigned: map[string]string{}, news: make(chan func())}
	lead, err := m.Acquire(s.ctx, s.path("master"), recipe.Candidate, m.name)
	if err != nil {
		return err
	}
	m.sayf(holding, "is the master")
	var finished tally
	for _, a := range s.actors[1:] {
		a.cue(s.background, func() error { return work(a, &finished, a == s.actors[2]) })
	}
	if err := m.manage(); err != nil {
		return err
	}
	s.require(slices.Equal(slices.Sorted(slices.Values(finished.all())), tasks), "the tasks finished were %v", finished.all())
	m.sayf(idle, "has all the results, and resigns")
	return lead.Release()
}

// showWrite leaves out the reads, which would bury this story and which the other demos show.
func (a *actor) showWrite(request wire.Request, response wire.Response) {
	if response.Code == wire.OK && !slices.Contains([]wire.Op{wire.OpGetChildren, wire.OpGetData, wire.OpExists}, request.Op) {
		a.showRequest(request, response)
	}
}

// work registers a worker, which then does what comes to its own queue.
func work(a *actor, finished *tally, doomed bool) error {
	s := a.stage
	if _, err := a.Join(s.ctx, s.path("workers"), a.name, nil); err != nil {
		return err
	}
	for {
		task, err := a.Take(s.ctx, s.path("inbox-"+a.name))
		if err != nil {
			return err
		}
		a.sayf(holding, "works on %s", task.Data)
		if s.pause(beat); doomed {
			a.crash()
			return nil
		}
		s.pause(beat)
		finished.add(string(task.Data))
		a.sayf(idle, "has done %s", task.Data)
		if _, err := a.Put(s.ctx, s.path("done"), []byte(a.name)); err != nil {
			return err
		}
	}
}

// A master remembers who has which task, since a queue forgets an item once it is taken.
type master struct {
	*actor
	backlog  []string
	free     []string          // workers
	assigned map[string]string // from worker to task
	news     chan func()       // changes to the above, which only manage applies
}

func (m *master) manage() error {
	s := m.stage
	s.background(m.followWorkers)
	s.background(m.collectResults)
	for len(m.backlog)+len(m.assigned) > 0 {
		select {
		case apply := <-m.news:
			apply()
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
		for len(m.backlog) > 0 && len(m.free) > 0 {
			task, worker := m.backlog[0], m.free[0]
			m.backlog, m.free, m.assigned[worker] = m.backlog[1:], m.free[1:], task
			m.sayf(holding, "gives %s to %s", task, worker)
			if _, err := m.Put(s.ctx, s.path("inbox-"+worker), []byte(task)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *master) followWorkers() error {
	return m.FollowMembers(m.stage.ctx, m.stage.path("workers"), func(change recipe.Change, worker recipe.Node) error {
		return m.report(func() {
			if change == recipe.Joined {
				m.free = append(m.free, worker.Name)
			} else if task, busy := m.assigned[worker.Name]; busy {
				m.sayf(holding, "sees that %s has gone, and takes %s back", worker.Name, task)
				delete(m.assigned, worker.Name)
				m.backlog = slices.Insert(m.backlog, 0, task)
			}
		})
	})
}

func (m *master) collectResults() error {
	for {
		result, err := m.Take(m.stage.ctx, m.stage.path("done"))
		if err == nil {
			err = m.report(func() {
				delete(m.assigned, string(result.Data))
				m.free = append(m.free, string(result.Data))
			})
		}
		if err != nil {
			return err
		}
	}
}

func (m *master) report(change func()) error {
	select {
	case m.news <- change:
		return nil
	case <-m.stage.ctx.Done():
		return m.stage.ctx.Err()
	}
}
