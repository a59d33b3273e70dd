package consensus

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/gozk/gozk/server/internal/storage"
)

func (n *Node) boot() error {
	n.outbox.nextID, n.barriers.nextID = rand.Uint64()|1, rand.Uint64()>>1
	loaded, err := n.load()
	if err != nil {
		return err
	}
	if err := n.adoptIdentity(loaded.State); err != nil {
		return err
	}
	if err := n.seed(); err != nil {
		return err
	}
	n.snapshots.lastSize = loaded.SnapshotSize
	if err := n.startRaft(loaded.Snapshot, loaded.Entries); err != nil {
		return err
	}
	if ensemble := n.config.Ensemble; ensemble != nil {
		return n.join(ensemble)
	}
	if n.group.cluster == 0 {
		return n.found([]uint64{n.state.Node}, nil)
	}
	return n.campaign()
}

func (n *Node) load() (loaded storage.Loaded, err error) {
	if n.config.Dir == "" {
		return loaded, nil
	}
	if n.store, err = storage.Open(n.config.Dir, cmp.Or[storage.FS](n.config.FS, storage.OS{}), n.logger); err != nil {
		return loaded, err
	}
	return n.store.Load(n.restore)
}

func (n *Node) adoptIdentity(stored storage.State) error {
	id := standaloneID
	if n.config.Ensemble != nil {
		id = n.config.Ensemble.ID
	}
	n.state = stored
	if stored.Node == 0 {
		n.state.Node = newNodeID(id)
	} else if memberOf(stored.Node) != id {
		return fmt.Errorf("data directory %s belongs to %s, and cannot be used by %s", n.config.Dir, describe(memberOf(stored.Node)), describe(id))
	}
	return nil
}

func (n *Node) seed() error {
	switch ensemble := n.config.Ensemble; {
	case n.config.Seed == nil:
		return nil
	case n.group.cluster != 0:
		return fmt.Errorf("data directory %s already holds data: import into an empty one, or start without importing", n.config.Dir)
	case ensemble != nil && founder(ensemble.Members()) != ensemble.ID:
		return fmt.Errorf("import on %s only: the other members get the data from it", describe(founder(ensemble.Members())))
	}
	return n.config.Seed()
}

// startRaft starts raft on a state machine that is at snapshot, and replays what is known
// to be committed.
func (n *Node) startRaft(snapshot storage.Position, entries []storage.Entry) (err error) {
	if n.state.Term < snapshot.Term {
		n.state.Term, n.state.Vote = snapshot.Term, raft.None
	}
	n.state.Commit = min(max(n.state.Commit, snapshot.Index), snapshot.Index+uint64(len(entries)))
	n.applied = snapshot
	if n.log, err = newMemoryLog(n, snapshot, entries); err != nil {
		return err
	}
	n.raft, err = raft.NewRawNode(&raft.Config{
		ID:                       n.state.Node,
		ElectionTick:             electionTicks,
		HeartbeatTick:            1,
		Storage:                  n.log,
		Applied:                  snapshot.Index,
		MaxSizePerMsg:            batchSize,
		MaxCommittedSizePerReady: 4 * batchSize,
		MaxInflightMsgs:          512,
		MaxInflightBytes:         windowSize,
		CheckQuorum:              true,
		PreVote:                  true,
		StepDownOnRemoval:        true,
		Logger:                   raftLogger{n.logger},
	})
	if err != nil {
		return err
	}
	return n.advance()
}

func (n *Node) join(ensemble *Ensemble) error {
	if n.group.cluster == 0 {
		// Peers may build on this identity as soon as they hear of it.
		if err := n.persist(nil); err != nil {
			return err
		}
	}
	n.tick = cmp.Or(ensemble.Tick, 50*time.Millisecond)
	n.transport = newTransport(n)
	if len(n.group.voters) == 1 {
		if err := n.campaign(); err != nil {
			return err
		}
	}
	return n.tendMembers()
}

// found makes the state machine, as it is, the first snapshot of a new group.
func (n *Node) found(voters, learners []uint64) error {
	n.setGroup(group{cluster: rand.Uint64() | 1, voters: voters, learners: learners})
	first := storage.Position{Index: 1, Term: n.state.Term + 1}
	n.state = storage.State{Node: n.state.Node, Term: first.Term, Commit: first.Index}
	if n.store != nil {
		draft, err := n.store.WriteDraft(first, n.capture())
		if err != nil {
			return err
		}
		if err := n.store.Install(draft, n.state); err != nil {
			return err
		}
		n.snapshots.lastSize = draft.Size
	}
	if err := n.startRaft(first, nil); err != nil {
		return err
	}
	return n.campaign()
}

func (n *Node) campaign() error {
	if err := n.raft.Campaign(); err != nil {
		return err
	}
	return n.advance()
}
