package server_test

import (
	"testing"
	"time"

	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server"
)

// brisk lets a session be as short as 20 ms, or so long that it never ends in a test.
var brisk = server.Config{TickTime: 10 * time.Millisecond, MaxSessionTimeout: time.Hour, SweepInterval: 10 * time.Millisecond}

func expectExpired(t *testing.T, p *peer) {
	t.Helper()
	same(t, "the handshake", p.session, wire.ConnectResponse{Password: make([]byte, wire.PasswordLength)})
	p.expectClosed()
}

func TestHandshake(t *testing.T) {
	addr := startServer(t, server.Config{}).Addr()
	for asked, granted := range map[int32]int32{-5: 4000, 1: 4000, 12_345: 12_345, longTimeout: 40_000} {
		same(t, "timeout", dialPeer(t, addr).shake(wire.ConnectRequest{TimeoutMillis: asked}).session.TimeoutMillis, granted)
	}
	for _, flag := range []wire.ReadOnlyFlag{{}, {Present: true}, {Present: true, Set: true}} {
		got := dialPeer(t, addr).shake(wire.ConnectRequest{ReadOnly: flag}).session.ReadOnly
		same(t, "read-only flag", got, wire.ReadOnlyFlag{Present: flag.Present})
	}
}

func TestResume(t *testing.T) {
	addr := startServer(t, brisk).Addr()
	first := connectPeer(t, addr)
	first.must(createOp("/mine", "", wire.Ephemeral))

	expectExpired(t, dialPeer(t, addr).shake(wire.ConnectRequest{SessionID: first.session.SessionID, Password: make([]byte, 16)}))
	expectExpired(t, dialPeer(t, addr).shake(wire.ConnectRequest{SessionID: 42, Password: first.session.Password}))
	first.must(setOp("/mine", "a wrong password cuts nobody off"))

	second := first.resume(addr)
	same(t, "session", second.session, first.session)
	first.expectClosed()
	same(t, "owner", second.must(existsOp("/mine")).Stat.EphemeralOwner, first.session.SessionID)

	second.must(wire.Request{Op: wire.OpCloseSession})
	second.expectClosed()
	expectExpired(t, first.resume(addr))
	connectPeer(t, addr).expect(wire.ErrNoNode, existsOp("/mine"))
}

func TestSilentSessionExpires(t *testing.T) {
	addr := startServer(t, brisk).Addr()
	const timeout = 1500 * time.Millisecond
	observer, silent := connectPeer(t, addr), dialPeer(t, addr).shake(wire.ConnectRequest{TimeoutMillis: int32(timeout.Milliseconds())})
	pinging := dialPeer(t, addr).shake(wire.ConnectRequest{TimeoutMillis: int32(timeout.Milliseconds())})
	pinging.must(createOp("/pinging", "", wire.Ephemeral))
	lastSpoke := time.Now()
	silent.must(createOp("/silent", "", wire.Ephemeral))
	for observer.call(watching(existsOp("/silent"))).Code == wire.OK {
		pinging.must(wire.Request{Op: wire.OpPing})
		time.Sleep(brisk.TickTime)
	}
	if lived := time.Since(lastSpoke); lived < timeout {
		t.Errorf("the session expired after %v, before its timeout", lived)
	}
	same(t, "events", observer.takeEvents(), []wire.Event{{Type: wire.EventNodeDeleted, Path: "/silent"}})
	silent.expectClosed()
	expectExpired(t, silent.resume(addr))
	pinging.must(existsOp("/pinging"))
}

func TestRestartKeepsNodesAndSessions(t *testing.T) {
	config := brisk
	config.DataDir = t.TempDir()
	s := startServer(t, config)
	before, abandoned := connectPeer(t, s.Addr()), dialPeer(t, s.Addr()).shake(wire.ConnectRequest{TimeoutMillis: 1500})
	abandoned.must(createOp("/abandoned", "", wire.Ephemeral))
	before.must(digestOp("ann:secret"))
	before.must(onlyFor("auth", "", createOp("/mine", "data", wire.Ephemeral)))
	want := before.must(getOp("/mine"))
	same(t, "Close", s.Close(), nil)

	after := before.resume(startServer(t, config).Addr())
	after.expect(wire.ErrNoAuth, getOp("/mine"))
	after.must(digestOp("ann:secret"))
	same(t, "the node", after.must(getOp("/mine")).Response, want.Response)
	after.awaitGone("/abandoned")
	if zxid := after.must(setOp("/mine", "")).Zxid; zxid <= want.Zxid {
		t.Errorf("zxid %d follows %d", zxid, want.Zxid)
	}
}

func TestClientOfServerThatRestartedEmptyStartsAfresh(t *testing.T) {
	old := connectPeer(t, startServer(t, server.Config{}).Addr())
	addr := startServer(t, server.Config{}).Addr()
	expectExpired(t, dialPeer(t, addr).shake(wire.ConnectRequest{LastZxid: 99, SessionID: old.session.SessionID, Password: old.session.Password}))
	dialPeer(t, addr).shake(wire.ConnectRequest{LastZxid: 99}).must(existsOp("/"))
}

func TestSessionNeverGoesBackInTime(t *testing.T) {
	addr := startServer(t, server.Config{}).Addr()
	p := connectPeer(t, addr)
	expectExpired(t, dialPeer(t, addr).shake(wire.ConnectRequest{LastZxid: 99, SessionID: p.session.SessionID, Password: p.session.Password}))
}

func TestContainersAndTTLNodesAreSwept(t *testing.T) {
	p := connectPeer(t, startServer(t, brisk).Addr())
	withTTL := func(path string, millis int64) wire.Request {
		request := createOp(path, "", wire.PersistentTTL)
		request.TTL = millis
		return request
	}
	p.must(createOp("/unused", "", wire.Container))
	p.must(withTTL("/lasting", 3_600_000))
	p.must(wire.Request{Op: wire.OpMulti, Ops: []wire.Request{withTTL("/parent", 1), createOp("/parent/child", "", wire.Persistent)}})
	p.must(createOp("/outer", "", wire.Container))
	p.must(createOp("/outer/inner", "", wire.Container))
	p.must(watching(existsOp("/outer")))
	p.must(withTTL("/outer/inner/brief", 1))

	p.awaitGone("/outer")
	same(t, "events", p.takeEvents(), []wire.Event{{Type: wire.EventNodeDeleted, Path: "/outer"}})
	same(t, "survivors", p.must(wire.Request{Op: wire.OpGetChildren, Path: "/"}).Names, []string{"lasting", "parent", "unused", "zookeeper"})
}
