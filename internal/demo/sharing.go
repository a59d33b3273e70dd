package demo

import (
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/recipe"
	"github.com/gozk/gozk/internal/wire"
)

func queueDemo() Demo {
	return Demo{
		Name: "queue", Summary: "A producer puts four jobs, and two consumers race for each",
		cast: []string{"p", "c1", "c2"}, invariant: "each job was taken once, and each consumer got its jobs in order",
		play: playQueue,
	}
}

func playQueue(s *stage) error {
	producer, dir, jobs := s.actors[0], s.path("jobs"), []string{"job1", "job2", "job3", "job4"}
	var taken tally
	for _, a := range s.actors[1:] {
		a.cue(s.background, func() error {
			for last := ""; ; {
				item, err := a.Take(s.ctx, dir)
				if err != nil {
					return err
				}
				job := string(item.Data)
				s.require(job > last, "%s got %s after %s", a.name, job, last)
				a.sayf(holding, "works on %s", job)
				s.pause(2 * beat)
				a.sayf(idle, "has done %s", job)
				last = job
				taken.add(job)
			}
		})
	}
	for _, job := range jobs {
		producer.sayf(idle, "puts %s", job)
		if _, err := producer.Put(s.ctx, dir, []byte(job)); err != nil {
			return err
		}
		s.pause(beat / 2)
	}
	s.until(func() bool { return len(taken.all()) >= len(jobs) })
	s.require(slices.Equal(slices.Sorted(slices.Values(taken.all())), jobs), "the jobs taken were %v", taken.all())
	return nil
}

func barrierDemo() Demo {
	return Demo{
		Name: "barrier", Summary: "Three sessions arrive one by one, and the last lets all of them go",
		cast: []string{"a", "b", "c"}, invariant: "nobody passed before all three had arrived",
		play: playBarrier,
	}
}

func playBarrier(s *stage) error {
	var arrived tally
	for _, a := range s.actors {
		s.pause(beat)
		a.cue(s.foreground, func() error {
			a.sayf(idle, "arrives")
			arrived.add(a.name)
			if err := a.Barrier(s.ctx, s.path("barrier"), len(s.actors)); err != nil {
				return err
			}
			s.require(len(arrived.all()) == len(s.actors), "%s passed with only %v there", a.name, arrived.all())
			a.sayf(holding, "passes")
			return nil
		})
	}
	s.playing.Wait()
	return nil
}

func configDemo() Demo {
	return Demo{
		Name: "config", Summary: "A publisher changes a setting, and two subscribers follow it",
		cast: []string{"pub", "s1", "s2"}, invariant: "no subscriber went back to an older value, and both ended on the last",
		play: playConfig,
	}
}

func playConfig(s *stage) error {
	const last = 50
	publisher, subscribers, dir := s.actors[0], s.actors[1:], s.path("config")
	setting := wire.Join(dir, "limit")
	for _, request := range []wire.Request{client.CreateOptions{}.Request(dir, nil), client.CreateOptions{}.Request(setting, []byte("10"))} {
		if err := publisher.do(request); err != nil {
			return err
		}
	}
	var upToDate atomic.Int32
	for _, a := range subscribers {
		limit := 0
		a.cue(s.background, func() error {
			return a.FollowMembers(s.ctx, dir, func(_ recipe.Change, node recipe.Node) error {
				next, err := strconv.Atoi(string(node.Data))
				s.require(next > limit, "%s went from %d to %d", a.name, limit, next)
				a.sayf(holding, "applies limit=%d", next)
				if limit = next; limit == last {
					upToDate.Add(1)
				}
				return err
			})
		})
	}
	for _, burst := range [][]int{{20}, {30, 40, last}} {
		s.pause(2 * beat)
		publisher.sayf(idle, "publishes %v; a subscriber may skip values, but never the last", burst)
		for _, limit := range burst {
			if err := publisher.do(wire.Request{Op: wire.OpSetData, Path: setting, Data: fmt.Append(nil, limit), Version: wire.AnyVersion}); err != nil {
				return err
			}
		}
	}
	s.until(func() bool { return int(upToDate.Load()) == len(subscribers) })
	return nil
}

func namingDemo() Demo {
	return Demo{
		Name: "naming", Summary: "Three sessions draw names at the same time",
		cast: []string{"a", "b", "c"}, invariant: "no name was given twice, and each session's names rose",
		play: playNaming,
	}
}

func playNaming(s *stage) error {
	var drawn tally
	for _, a := range s.actors {
		s.foreground(func() error {
			last := ""
			for range 2 {
				id, err := a.NextID(s.ctx, s.path("names"))
				if err != nil {
					return err
				}
				s.require(id > last, "%s drew %s after %s", a.name, id, last)
				drawn.add(id)
				a.sayf(holding, "has the name %s", id)
				s.pause(beat)
				last = id
			}
			return nil
		})
	}
	s.playing.Wait()
	names := slices.Sorted(slices.Values(drawn.all()))
	s.require(len(names) == len(slices.Compact(names)), "the names were %v", drawn.all())
	return nil
}
