package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/digestmd5"
	"github.com/gozk/gozk/internal/wire"
	"github.com/gozk/gozk/server/internal/tree"
)

// A login is how far a connection has got in saying who it is.
type login struct {
	admitted  bool   // it has what Config.RequiredSchemes asks for
	encoded   []byte // its identities, as they go in the log
	challenge *digestmd5.Challenge
}

func (c Config) validateAuth() error {
	for _, user := range c.SuperUsers {
		scheme, id, _ := strings.Cut(user, ":")
		if scheme == "digest" && !isDigestID(id) {
			return errors.New("the super digest must be USER:HASH, as `gozk exec digest USER:PASSWORD` prints it")
		}
		if id == "" || scheme != "digest" && scheme != "sasl" && scheme != "x509" {
			return errors.New("a super user must be digest:USER:HASH, sasl:USER or x509:SUBJECT")
		}
	}
	for _, scheme := range c.RequiredSchemes {
		switch {
		case scheme == "sasl" && len(c.SASLUsers) == 0:
			return errors.New("SASL is required, but there are no SASL users")
		case scheme == "x509" && (c.TLS == nil || c.TLS.ClientAuth < tls.VerifyClientCertIfGiven):
			return errors.New("x509 is required, but no port verifies client certificates")
		case !slices.Contains([]string{"digest", "ip", "sasl", "x509"}, scheme):
			return fmt.Errorf("cannot require the scheme %q: there are digest, ip, sasl and x509", scheme)
		}
	}
	return nil
}

func isDigestID(id string) bool {
	_, hash, _ := strings.Cut(id, ":")
	return len(hash) == len(wire.DigestID(""))-1 && strings.HasSuffix(hash, "=")
}

// greet gives a new connection the identities that its transport proves.
func (c *conn) greet() error {
	err := c.addIdentity(wire.Identity{Scheme: "ip", ID: c.remote.Addr().String()})
	secure, ok := c.transport.(*tls.Conn)
	if err != nil || !ok || len(secure.ConnectionState().VerifiedChains) == 0 {
		return err
	}
	subject, err := subjectName(secure.ConnectionState().PeerCertificates[0])
	if err != nil {
		return err
	}
	return c.addIdentity(wire.Identity{Scheme: "x509", ID: subject})
}

func (c *conn) addIdentity(identity wire.Identity) error {
	if slices.Contains(c.identities, identity) {
		return nil
	}
	config := &c.server.config
	identities := append(slices.Clip(c.identities), identity)
	if slices.Contains(config.SuperUsers, identity.Scheme+":"+identity.ID) && !slices.Contains(identities, tree.Super) {
		identities = append(identities, tree.Super)
	}
	encoded := wire.AppendList(nil, identities, wire.AppendIdentity)
	if len(encoded) > maxIdentityBytes {
		return fmt.Errorf("the client's identities take more than %d bytes", maxIdentityBytes)
	}
	c.login.encoded = encoded
	c.login.admitted = c.login.admitted || len(config.RequiredSchemes) == 0 || slices.Contains(config.RequiredSchemes, identity.Scheme)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identities = identities
	return nil
}

// authenticate handles auth and sasl. A failure ends the connection.
func (c *conn) authenticate(xid int32, request *wire.Request) error {
	response := wire.Response{Op: request.Op}
	var err error
	switch {
	case request.Op == wire.OpSASL:
		response.Data, err = c.stepSASL(request.Data)
	case request.Scheme == "digest":
		err = c.addIdentity(wire.Identity{Scheme: "digest", ID: wire.DigestID(string(request.Data))})
	case request.Scheme != "ip" && request.Scheme != "x509",
		!slices.ContainsFunc(c.identities, func(id wire.Identity) bool { return id.Scheme == request.Scheme }):
		// The scheme stays out of the log: a swapped argument would make it a password.
		err = errors.New("the client sent credentials of a scheme that it cannot use")
	}
	if err != nil {
		return c.refuse(xid, wire.ErrAuthFailed, err)
	}
	return c.answerUnordered(xid, wire.OK, &response)
}

// stepSASL returns the next token. Like Apache, a server without SASL users gives none.
func (c *conn) stepSASL(token []byte) ([]byte, error) {
	users, challenge := c.server.config.SASLUsers, c.login.challenge
	switch {
	case len(users) == 0:
		return nil, nil
	case challenge == nil && len(token) > 0:
		return nil, errors.New("SASL: the client uses a mechanism other than DIGEST-MD5")
	case challenge == nil:
		c.login.challenge = digestmd5.NewChallenge()
		return c.login.challenge.Token(), nil
	}
	c.login.challenge = nil
	user, proof, err := challenge.Verify(token, func(user string) (string, bool) {
		password, ok := users[user]
		return password, ok
	})
	if err != nil {
		return nil, fmt.Errorf("SASL: %w", err)
	}
	return proof, c.addIdentity(wire.Identity{Scheme: "sasl", ID: user})
}

// withoutHashes returns identities as whoAmI shows them.
func withoutHashes(identities []wire.Identity) []wire.Identity {
	shown := slices.Clone(identities)
	for i := range shown {
		if shown[i].Scheme == "digest" {
			shown[i].ID, _, _ = strings.Cut(shown[i].ID, ":")
		}
	}
	return shown
}
