package demo

import (
	"slices"
	"sync/atomic"

	"github.com/gozk/gozk/internal/recipe"
)

func lockDemo() Demo {
	return Demo{
		Name: "lock", Summary: "Four sessions queue for a mutex; each release wakes only the next",
		cast: []string{"a", "b", "c", "d"}, invariant: "one holder at a time, in the order that they asked",
		play: func(s *stage) error {
			return contend(s, "lock", []recipe.Kind{recipe.Mutex, recipe.Mutex, recipe.Mutex, recipe.Mutex}, nil)
		},
	}
}

func readWriteDemo() Demo {
	return Demo{
		Name: "rwlock", Summary: "Readers share a lock, a writer has it alone, and later readers wait for the writer",
		cast: []string{"r1", "r2", "w", "r3", "r4"}, invariant: "the writer held alone, and no reader overtook it",
		play: func(s *stage) error {
			return contend(s, "lock", []recipe.Kind{recipe.Read, recipe.Read, recipe.Write, recipe.Read, recipe.Read}, nil)
		},
	}
}

func electionDemo() Demo {
	return Demo{
		Name: "election", Summary: "Three candidates stand; the leader crashes, and its successor resigns",
		cast: []string{"a", "b", "c"}, invariant: "one leader at a time, and a successor for each that went",
		play: func(s *stage) error {
			return contend(s, "election", []recipe.Kind{recipe.Candidate, recipe.Candidate, recipe.Candidate}, s.actors[0])
		},
	}
}

// contend has each actor ask for its kind of hold in turn. The doomed one crashes with it.
func contend(s *stage, dir string, kinds []recipe.Kind, doomed *actor) error {
	var finished tally
	var allAsked atomic.Bool
	for i, a := range s.actors {
		a.cue(s.foreground, func() error {
			hold, err := a.Acquire(s.ctx, s.path(dir), kinds[i], a.name)
			if err != nil {
				return err
			}
			// That all its rivals ahead have finished shows both exclusion and order.
			for j, ahead := range s.actors[:i] {
				shares := kinds[i] == recipe.Read && kinds[j] == recipe.Read
				s.require(shares || slices.Contains(finished.all(), ahead.name), "%s did not wait for %s", a.name, ahead.name)
			}
			gains, ends := verbs(kinds[i])
			a.sayf(holding, "%s, with token %d", gains, hold.Token)
			s.until(allAsked.Load)
			s.pause(2 * beat)
			finished.add(a.name)
			if a == doomed {
				a.crash()
				return nil
			}
			a.sayf(idle, "%s", ends)
			return hold.Release()
		})
	}
	allAsked.Store(true)
	s.playing.Wait()
	return nil
}

func verbs(kind recipe.Kind) (gains, ends string) {
	switch kind {
	case recipe.Candidate:
		return "leads", "resigns"
	case recipe.Read:
		return "reads", "unlocks"
	case recipe.Write:
		return "writes", "unlocks"
	default:
		return "holds the lock", "unlocks"
	}
}
