package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/gozk/gozk/server/internal/consensus"
)

// maxMembers is as many as Apache has ids for.
const maxMembers = 255

// A Member is one server of an ensemble, as a server.N line describes it.
type Member struct {
	ID       int
	PeerAddr string // where the other members connect
	Observer bool
	// ClientAddr and TLSAddr are what /zookeeper/config tells clients. Either may be empty.
	ClientAddr, TLSAddr string

	electionPort string // nothing listens on it, but Curator insists on reading one
}

// String returns the member's line in /zookeeper/config.
func (m Member) String() string {
	role := "participant"
	if m.Observer {
		role = "observer"
	}
	line := fmt.Sprintf("server.%d=%s:%s:%s;%s;%s", m.ID, m.PeerAddr, cmp.Or(m.electionPort, "3888"), role, m.ClientAddr, m.TLSAddr)
	return strings.TrimRight(line, ";")
}

const memberForm = "server.ID=HOST:PORT:PORT[:observer][;[HOST:]CLIENT_PORT]"

func parseMemberID(text string) (int, error) {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a member id, which is a number from 0 to %d", text, consensus.MaxID)
	}
	return int(id), nil
}

func parseMember(line string) (m Member, err error) {
	key, value, _ := strings.Cut(strings.Join(strings.Fields(line), ""), "=")
	id, ok := strings.CutPrefix(strings.ToLower(key), "server.")
	if !ok {
		return m, errors.New("a member is " + memberForm)
	}
	if m.ID, err = parseMemberID(id); err != nil {
		return m, err
	}
	if strings.Contains(value, "|") {
		return m, errors.New("a gozk member has one peer address, not several joined by |")
	}
	peer, clients, _ := strings.Cut(value, ";")
	if peer, role := cutLast(peer); strings.EqualFold(role, "observer") || strings.EqualFold(role, "participant") {
		m.PeerAddr, m.electionPort = cutLast(peer)
		m.Observer = strings.EqualFold(role, "observer")
	} else {
		m.PeerAddr, m.electionPort = peer, role
	}
	plain, secure, _ := strings.Cut(clients, ";")
	m.ClientAddr, m.TLSAddr = withHost(plain), withHost(secure)
	if !isPort(m.electionPort) || !isAddress(m.PeerAddr) || plain != "" && !isAddress(m.ClientAddr) || secure != "" && !isAddress(m.TLSAddr) {
		return m, errors.New("a member is " + memberForm)
	}
	return m, nil
}

func cutLast(text string) (before, after string) {
	colon := strings.LastIndexByte(text, ':')
	return text[:max(colon, 0)], text[colon+1:]
}

// withHost makes a bare port mean every interface, as it does in Apache.
func withHost(addr string) string {
	if isPort(addr) {
		return "0.0.0.0:" + addr
	}
	return addr
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

func isAddress(text string) bool {
	host, port, err := net.SplitHostPort(text)
	return err == nil && isPort(port) && host != "" && len(host) <= 255 &&
		!strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`,;=\[]`, r) })
}

// parseMembers passes over a version line.
func parseMembers(lines []string) ([]Member, error) {
	var members []Member
	for _, line := range lines {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "version=") {
			continue
		}
		m, err := parseMember(line)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", line, err)
		}
		members = append(members, m)
	}
	return members, nil
}

// formatMembers returns the data of /zookeeper/config, up to its version line.
func formatMembers(members []Member) []byte {
	var text []byte
	for _, m := range slices.SortedFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(a.ID, b.ID) }) {
		text = fmt.Appendln(text, m)
	}
	return text
}

func findMember(members []Member, id int) (Member, bool) {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.ID == id }); i >= 0 {
		return members[i], true
	}
	return Member{}, false
}

// voterIDs returns them in rising order.
func voterIDs(members []Member) []int {
	var ids []int
	for _, m := range members {
		if !m.Observer {
			ids = append(ids, m.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

func validateMembers(members []Member) error {
	if len(members) > maxMembers {
		return fmt.Errorf("an ensemble has at most %d members", maxMembers)
	}
	for i, m := range members {
		if _, err := parseMember(m.String()); err != nil {
			return fmt.Errorf("%q: %w", m, err)
		}
		for _, other := range members[:i] {
			if other.ID == m.ID || other.PeerAddr == m.PeerAddr {
				return fmt.Errorf("%q and %q have the same id or address", other, m)
			}
		}
	}
	if len(voterIDs(members)) == 0 {
		return errors.New("an ensemble needs a member that is not an observer")
	}
	return nil
}
