package server

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/gozk/gozk/internal/wire"
)

// compatibleVersion is what clients read to learn which requests they may send.
const compatibleVersion = "3.9.0-gozk"

// isWord tells a four-letter word from a frame's length, which would be far past any limit.
func isWord(start []byte) bool {
	return !slices.ContainsFunc(start, func(b byte) bool { return b < 'a' || b > 'z' })
}

// adminWord returns what writes the answer to a word, or nil.
func (s *Server) adminWord(word string) func(io.Writer) {
	return map[string]func(io.Writer){
		"ruok": func(w io.Writer) { fmt.Fprint(w, "imok") },
		"isro": s.writeIsReadOnly,
		"srvr": s.whileServing(func(w io.Writer) { s.writeSummary(w, false) }),
		"stat": s.whileServing(func(w io.Writer) { s.writeSummary(w, true) }),
		"mntr": s.whileServing(s.writeFigures),
		"conf": s.writeConfig,
		"envi": writeEnvironment,
		"dirs": s.writeDiskUsage,
		"hash": s.writeHash,
		"srst": s.resetServerStats,
		"crst": s.resetConnectionStats,
		"cons": func(w io.Writer) { s.writeConnections(w, true) },
		"dump": s.writeSessions,
		"wchs": s.writeWatchSummary,
		"wchc": s.writeWatchesBySession,
		"wchp": s.writeWatchesByPath,
	}[word]
}

func (c *conn) answerWord(word string) error {
	write := c.server.adminWord(word)
	if write == nil {
		return fmt.Errorf("unknown four-letter word %q", word)
	}
	var answer bytes.Buffer // some clients read only once
	if c.server.config.answers(word, c.listener.address().IP) {
		write(&answer)
	} else {
		fmt.Fprintf(&answer, "%s is not executed because it is not in the whitelist.\n", word)
	}
	if _, err := c.transport.Write(answer.Bytes()); err != nil {
		return err
	}
	return errFinished
}

func (c *Config) answers(word string, listensOn net.IP) bool {
	allowed := c.AdminWords
	if allowed == nil {
		return listensOn.IsLoopback() || slices.Contains([]string{"ruok", "srvr", "isro", "mntr"}, word)
	}
	return word == "srvr" || slices.Contains(allowed, word) || slices.Contains(allowed, "*")
}

// version has the form that go-zookeeper's parser insists on. The date is the commit's.
func version() string {
	built := time.Unix(0, 0)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if committed, err := time.Parse(time.RFC3339, setting.Value); err == nil && setting.Key == "vcs.time" {
				built = committed
			}
		}
	}
	return compatibleVersion + ", built on " + built.UTC().Format("01/02/2006 15:04 MST")
}

func (s *Server) writeSummary(w io.Writer, withClients bool) {
	fmt.Fprintf(w, "Zookeeper version: %s\n", version())
	if withClients {
		fmt.Fprintln(w, "Clients:")
		s.writeConnections(w, false)
	}
	h := s.health()
	fmt.Fprintf(w, "Latency min/avg/max: %d/%s/%d\n", h.least.Milliseconds(), javaDecimal(h.averageMillis()), h.most.Milliseconds())
	fmt.Fprintf(w, "Received: %d\nSent: %d\nConnections: %d\nOutstanding: %d\n", h.received, h.sent, h.connections, h.outstanding)
	fmt.Fprintf(w, "Zxid: %#x\nMode: %s\nNode count: %d\n", h.zxid, h.mode, h.nodes)
}

// javaDecimal always has a decimal point.
func javaDecimal(f float64) string {
	if f == math.Trunc(f) {
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func (s *Server) writeFigures(w io.Writer) {
	h := s.health()
	fmt.Fprintf(w, "zk_version\t%s\nzk_server_state\t%s\n", version(), h.mode)
	for _, f := range h.figures() {
		fmt.Fprintf(w, "zk_%s\t%s\n", f.name, strconv.FormatFloat(f.value, 'f', -1, 64))
	}
}

func (s *Server) writeConfig(w io.Writer) {
	port, securePort := -1, -1
	for _, l := range s.listeners {
		if l.tls == nil {
			port = l.address().Port
		} else {
			securePort = l.address().Port
		}
	}
	c := &s.config
	snapshots, logs := s.node.DiskUsage()
	fmt.Fprintf(w, "clientPort=%d\nsecureClientPort=%d\n", port, securePort)
	fmt.Fprintf(w, "dataDir=%s\ndataDirSize=%d\ndataLogDir=%[1]s\ndataLogSize=%[3]d\n", c.DataDir, snapshots, logs)
	fmt.Fprintf(w, "tickTime=%d\nmaxClientCnxns=%d\n", c.TickTime.Milliseconds(), c.MaxConnectionsPerAddress)
	fmt.Fprintf(w, "minSessionTimeout=%d\nmaxSessionTimeout=%d\n", c.MinSessionTimeout.Milliseconds(), c.MaxSessionTimeout.Milliseconds())
	fmt.Fprint(w, "clientPortListenBacklog=-1\n")
	if c.Ensemble == nil {
		fmt.Fprint(w, "serverId=0\n")
		return
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	fmt.Fprintf(w, "serverId=%d\nmembership: \n%s\n", c.Ensemble.ID, s.tree.Find(wire.ConfigPath).Data())
}

func writeEnvironment(w io.Writer) {
	host, _ := os.Hostname()
	fmt.Fprintf(w, "Environment:\nzookeeper.version=%s\nhost.name=%s\n", version(), host)
	fmt.Fprintf(w, "go.version=%s\nos.name=%s\nos.arch=%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (s *Server) writeDiskUsage(w io.Writer) {
	snapshots, logs := s.node.DiskUsage()
	fmt.Fprintf(w, "datadir_size: %d\nlogdir_size: %d\n", snapshots, logs)
}

// writeHash lets members be compared: at the same zxid they have the same hash.
func (s *Server) writeHash(w io.Writer) {
	s.mu.Lock()
	zxid, snapshot := s.tree.Zxid(), s.tree.Snapshot()
	s.mu.Unlock()
	fmt.Fprintf(w, "%x: %d\n", zxid, snapshot.Hash())
}

func (s *Server) resetServerStats(w io.Writer) {
	s.conns.each(func(*conn) {})
	s.conns.mu.Lock()
	defer s.conns.mu.Unlock()
	s.conns.traffic = traffic{}
	fmt.Fprintln(w, "Server stats reset.")
}

func (s *Server) resetConnectionStats(w io.Writer) {
	s.conns.each(func(c *conn) { c.traffic = traffic{} })
	fmt.Fprintln(w, "Connection stats reset.")
}
