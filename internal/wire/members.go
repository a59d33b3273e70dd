package wire

import (
	"net"
	"strings"
)

// A Membership is the data of /zookeeper/config, as far as a client needs it.
type Membership struct {
	Version string // in hex
	Members []Member
}

// A Member is one line of the form server.1=HOST:PORT:PORT[:ROLE][;[HOST:]PORT].
type Member struct {
	ID       string
	Host     string // where its peers reach it
	Observer bool
	Client   string // the host and port for clients, if the line gives them
}

// ParseMembership reads the data of /zookeeper/config, which a standalone server leaves empty.
func ParseMembership(data []byte) Membership {
	var membership Membership
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if id, ok := strings.CutPrefix(key, "server."); ok {
			membership.Members = append(membership.Members, parseMember(id, value))
		} else if key == "version" {
			membership.Version = value
		}
	}
	return membership
}

func parseMember(id, addresses string) Member {
	peer, client, _ := strings.Cut(addresses, ";")
	client, _, _ = strings.Cut(client, ";") // a secure port may follow
	member := Member{ID: id, Observer: strings.HasSuffix(peer, ":observer")}
	member.Host, _, _ = strings.Cut(peer, ":")
	if bracketed, ok := strings.CutPrefix(peer, "["); ok {
		member.Host, _, _ = strings.Cut(bracketed, "]")
	}
	if client == "" {
		return member
	}
	host, port, err := net.SplitHostPort(client)
	if err != nil {
		port = client
	}
	// A member that listens everywhere is reached where its peers reach it.
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = member.Host
	}
	member.Client = net.JoinHostPort(host, port)
	return member
}
