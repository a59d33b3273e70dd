package server

import (
	"cmp"
	"net"
	"path/filepath"
	"strings"

	"github.com/gozk/gozk/internal/config"
)

const (
	secretKey          = "quorumSecretFile"
	unauthenticatedKey = "quorumAllowUnauthenticated"
)

// readEnsemble reads the server.N lines and what goes with them.
func (s *settings) readEnsemble(c *Config) {
	members := s.members()
	if len(members) == 0 || s.err != nil {
		return
	}
	self := members[0]
	// As in Apache, one line makes an ensemble only on request.
	if mayBeAlone := !s.isOff("standaloneEnabled"); len(members) > 1 || !mayBeAlone {
		c.Ensemble = s.ensemble(c.DataDir, members)
		self, _ = findMember(members, c.Ensemble.ID)
	}
	c.Addr = s.agreedAddress("clientPort", c.Addr, self.ClientAddr)
	c.TLSAddr = s.agreedAddress("secureClientPort", c.TLSAddr, self.TLSAddr)

	// Apache too goes by the line when the two differ. The key is then named as ignored.
	if role := s.left[canonical("peerType")].value; strings.EqualFold(role, "observer") == self.Observer {
		s.text("peerType")
	}
}

func (s *settings) members() []Member {
	if path := s.text("dynamicConfigFile"); path != "" {
		properties, err := config.ReadProperties(path)
		if err != nil {
			s.fail("dynamicConfigFile", "cannot be read: %w", err)
		}
		delete(properties, "version")
		for key, value := range properties {
			if s.has(key) {
				s.fail(key, "is also in %s", path)
			}
			s.left[canonical(key)] = setting{key, value}
		}
	}
	for _, key := range append(s.keys("group."), s.keys("weight.")...) {
		s.fail(key, "asks for weighted votes, and gozk counts plain majorities")
	}
	var members []Member
	for _, key := range s.keys("server.") {
		m, err := parseMember(canonical(key) + "=" + s.text(key))
		if err != nil {
			s.fail(key, "cannot be read: %w", err)
		}
		members = append(members, m)
	}
	return members
}

func (s *settings) ensemble(dataDir string, members []Member) *Ensemble {
	e := &Ensemble{
		Members:              members,
		ListenOnAllIPs:       s.isOn("quorumListenOnAllIPs"),
		AllowUnauthenticated: s.isOn(unauthenticatedKey),
		Reconfig:             s.isOn("reconfigEnabled"),
		ReadOnly:             s.isOn("readonlymode.enabled"),
		Heartbeat:            s.millis("quorumHeartbeat"),
	}
	if dataDir == "" {
		s.fail("dataDir", "is not set")
	}
	myid := filepath.Join(dataDir, "myid")
	text, err := readValue(myid)
	if err == nil {
		e.ID, err = parseMemberID(text)
	}
	if err != nil {
		s.fail(myid, "must hold the N of this member's server.N line: %w", err)
	}
	if s.isOn("sslQuorum") {
		e.TLS = s.quorumTLS(members)
	}
	for _, key := range s.keys("ssl.quorum.") {
		if e.TLS == nil && !asksForWhatWeDo(canonical(key), strings.ToLower(s.text(key))) {
			s.fail(key, "is set, but sslQuorum is not true, so members would not use TLS")
		}
	}
	if s.has(secretKey) {
		secret, err := readValue(s.text(secretKey))
		if e.Secret = strings.TrimSpace(secret); err != nil {
			s.fail(secretKey, "cannot be read: %w", err)
		} else if e.Secret == "" {
			s.fail(secretKey, "names an empty file")
		}
	}
	return e
}

// agreedAddress joins what a key and this member's line say about one port.
func (s *settings) agreedAddress(key, fromKey, fromLine string) string {
	if fromKey == "" || fromLine == "" {
		return cmp.Or(fromKey, fromLine)
	}
	keyHost, keyPort, _ := net.SplitHostPort(fromKey)
	lineHost, linePort, _ := net.SplitHostPort(fromLine)
	isAny := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	if keyPort != linePort || keyHost != lineHost && !isAny(keyHost) && !isAny(lineHost) {
		s.fail(key, "gives %s, but this member's server.N line gives %s", fromKey, fromLine)
	}
	if isAny(keyHost) {
		return fromLine
	}
	return fromKey
}
