package server_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server"
)

func TestPipelinedReadsSeeExactlyTheEarlierWrites(t *testing.T) {
	addr := startServer(t, server.Config{DataDir: t.TempDir()}).Addr()
	for client := range 3 {
		t.Run(strconv.Itoa(client), func(t *testing.T) {
			t.Parallel()
			p, path := connectPeer(t, addr), "/"+strconv.Itoa(client)
			value := func(i int) string { return strconv.Itoa(i) + strings.Repeat("x", i%7*1000) }
			requests := []wire.Request{createOp(path, "", wire.Persistent)}
			for i := range 3000 {
				requests = append(requests, setOp(path, value(i)), getOp(path))
				if i%1500 == 0 {
					requests = append(requests, wire.Request{Op: wire.OpSync, Path: path}, wire.Request{Op: wire.OpGetChildren2, Path: path})
				}
			}
			go p.Write(p.encode(requests...)) //nolint:errcheck // a failure shows as missing replies

			writes, zxid := 0, int64(0)
			for i, request := range requests {
				a := p.receive(request.Op)
				if a.Code != wire.OK || a.Xid != int32(i+1) || a.Zxid < zxid {
					t.Fatalf("reply %d, after zxid %d, is %+v", i+1, zxid, a.ReplyHeader)
				}
				switch zxid = a.Zxid; request.Op {
				case wire.OpSetData:
					writes++
				case wire.OpGetData:
					same(t, "data", string(a.Data), value(writes-1))
				case wire.OpGetChildren2:
					same(t, "version", a.Stat.Version, int32(writes))
				}
			}
		})
	}
}

func TestEventFallsBetweenTheWatchAndTheChange(t *testing.T) {
	addr := startServer(t, server.Config{}).Addr()
	writer, reader := connectPeer(t, addr), connectPeer(t, addr)
	writer.must(createOp("/n", "", wire.Persistent))
	var writing sync.WaitGroup
	writing.Go(func() {
		for request := writer.encode(setOp("/n", "")); ; {
			_, _ = writer.Write(request)
			if _, err := writer.read(); err != nil {
				return
			}
		}
	})
	defer writing.Wait()
	defer writer.Close()

	for range 300 {
		watched := reader.must(watching(getOp("/n"))).Stat.Version
		same(t, "events before the reply that set the watch", len(reader.events), 0)
		for reader.must(getOp("/n")).Stat.Version == watched {
			same(t, "events before the change", len(reader.events), 0)
		}
		same(t, "events before a reply that shows the change", len(reader.events), 1)
		reader.events = nil
	}
}

func TestWatchesComeBackAfterReconnect(t *testing.T) {
	addr := startServer(t, server.Config{}).Addr()
	p := connectPeer(t, addr)
	var since int64
	for _, path := range []string{"/same", "/set", "/gone", "/parent", "/tree"} {
		since = p.must(createOp(path, "", wire.Persistent)).Zxid
	}
	p.must(setOp("/set", ""))
	p.must(deleteOp("/gone"))
	p.must(createOp("/parent/new", "", wire.Persistent))

	p = p.resume(addr)
	p.must(wire.Request{Op: wire.OpSetWatches2, Watches: &wire.Watches{
		Since: since, Data: []string{"/same", "/set", "/gone"}, Exist: []string{"/parent/new", "/later"},
		Children: []string{"/same", "/parent"}, Persistent: []string{"/set"}, Recursive: []string{"/tree"},
	}})
	same(t, "missed events", p.takeEvents(), []wire.Event{
		{Type: wire.EventNodeDataChanged, Path: "/set"}, {Type: wire.EventNodeDeleted, Path: "/gone"},
		{Type: wire.EventNodeCreated, Path: "/parent/new"}, {Type: wire.EventNodeChildrenChanged, Path: "/parent"},
	})

	for _, path := range []string{"/later", "/same/child", "/tree/child"} {
		p.must(createOp(path, "", wire.Persistent))
	}
	p.must(setOp("/same", ""))
	p.must(setOp("/set", ""))
	same(t, "later events", p.takeEvents(), []wire.Event{
		{Type: wire.EventNodeCreated, Path: "/later"}, {Type: wire.EventNodeChildrenChanged, Path: "/same"},
		{Type: wire.EventNodeCreated, Path: "/tree/child"},
		{Type: wire.EventNodeDataChanged, Path: "/same"}, {Type: wire.EventNodeDataChanged, Path: "/set"},
	})
}

func TestCheckWatchesSeesOnlyTheCallersOwn(t *testing.T) {
	addr := startServer(t, server.Config{}).Addr()
	p, other := connectPeer(t, addr), connectPeer(t, addr)
	p.must(watching(getOp("/")))
	check := wire.Request{Op: wire.OpCheckWatches, Path: "/", WatchKind: wire.WatchData}
	p.must(check)
	p.must(check)
	other.expect(wire.ErrNoWatcher, check)
}

func TestCreate2InMultiHasItsStat(t *testing.T) {
	create := createOp("/n", "abc", wire.Persistent)
	create.Op = wire.OpCreate2
	result := connectPeer(t, startServer(t, server.Config{}).Addr()).must(wire.Request{Op: wire.OpMulti, Ops: []wire.Request{create}}).Results[0]
	same(t, "op", result.Op, wire.OpCreate2)
	same(t, "data length", result.Stat.DataLength, 3)
}
