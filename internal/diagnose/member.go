package diagnose

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/output"
)

// A Role is what a member is doing: a mode that srvr gives, or why there is none.
type Role string

// The roles.
const (
	Leader      Role = "leader"
	Follower    Role = "follower"
	Observer    Role = "observer"
	Standalone  Role = "standalone"
	ReadOnly    Role = "read-only"
	NotServing  Role = "not-serving"
	Unreachable Role = "unreachable"
	Unknown     Role = "unknown" // it has no known address, or does not answer srvr
)

// Healthy reports whether the member takes writes, which proves a quorum.
func (r Role) Healthy() bool { return r == Leader || r == Follower || r == Observer || r == Standalone }

// A Member is one server. A figure that it did not give is nil.
type Member struct {
	ID          string      `json:"id,omitempty"`
	Address     string      `json:"address"`
	Role        Role        `json:"role"`
	Zxid        *output.Hex `json:"zxid"`
	Lag         *int64      `json:"lag"` // in transactions
	Latency     *Latency    `json:"latency_ms"`
	Outstanding *int64      `json:"outstanding"`
	Connections *int64      `json:"connections"`
	Nodes       *int64      `json:"nodes"`
	Watches     *int64      `json:"watches"`
	Version     string      `json:"version,omitempty"`
	Problem     string      `json:"problem,omitempty"` // why there are no figures

	err, mntrErr        error
	openFiles, maxFiles *int64
}

// A Latency is the time that a member takes over a request, in milliseconds.
type Latency struct {
	Average float64 `json:"avg"`
	Max     float64 `json:"max"`
}

func probe(ctx context.Context, options client.Options, address string) Member {
	ctx, cancel := context.WithTimeout(ctx, patience(options))
	defer cancel()
	answer, err := Ask(ctx, options, address, "srvr")
	m := parseSummary(address, answer)
	if err == nil && m.Role == "" {
		err = &WordError{address, "srvr", errors.New("its answer is not ZooKeeper's")}
	}
	if err != nil {
		m = Member{Address: address, Role: Unreachable, Problem: err.Error(), err: err}
		if errors.Is(err, ErrNotServing) {
			m.Role, m.Problem = NotServing, address+": "+ErrNotServing.Error()
		} else if _, reached := errors.AsType[*WordError](err); reached {
			m.Role = Unknown
		}
		return m
	}
	answer, m.mntrErr = Ask(ctx, options, address, "mntr")
	f := parseFields(answer, "\n", "\t")
	m.Watches, m.openFiles, m.maxFiles = f.number("zk_watch_count"), f.number("zk_open_file_descriptor_count"), f.number("zk_max_file_descriptor_count")
	return m
}

// Ask sends the member a four-letter word, unless it could not be reached just now.
func (m Member) Ask(ctx context.Context, options client.Options, word string) (string, error) {
	if m.Address == "" || m.Role == Unreachable {
		return "", m.err
	}
	return Ask(ctx, options, m.Address, word)
}

// parseSummary reads the answer to srvr.
func parseSummary(address, answer string) Member {
	f := parseFields(answer, "\n", ": ")
	m := Member{
		Address: address, Role: Role(f["Mode"]), Zxid: (*output.Hex)(f.number("Zxid")),
		Outstanding: f.number("Outstanding"), Connections: f.number("Connections"), Nodes: f.number("Node count"),
	}
	m.Version, _, _ = strings.Cut(f["Zookeeper version"], ",")
	if number, rest, _ := strings.Cut(m.Version, "-"); rest != "gozk" { // Apache adds its commit
		m.Version = number
	}
	if figures := strings.Split(f["Latency min/avg/max"], "/"); len(figures) == 3 {
		var latency Latency // read as JSON, which has no NaN to fail on later
		if json.Unmarshal([]byte(figures[1]), &latency.Average) == nil && json.Unmarshal([]byte(figures[2]), &latency.Max) == nil {
			m.Latency = &latency
		}
	}
	return m
}

// lagBehind counts the transactions up to the leader's zxid that a member lacks. The upper half
// of a zxid is an epoch; an idle follower shows the old one until the new leader's first write.
func lagBehind(leader, member output.Hex) int64 {
	if leader>>32 > member>>32 {
		return int64(uint32(leader))
	}
	return max(0, int64(leader-member))
}
