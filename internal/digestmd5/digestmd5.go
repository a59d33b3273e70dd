// Package digestmd5 is both sides of the SASL mechanism DIGEST-MD5 (RFC 2831), as ZooKeeper
// uses it: for authentication only, with a fixed realm and service.
//
// The client sends an empty token, the server a challenge, the client a response, and the
// server a proof that it knows the password too.
package digestmd5

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	serverRealm = "zk-sasl-md5"
	serviceURI  = "zookeeper/zk-sasl-md5"
	firstUse    = "00000001"
)

// ErrRefused does not say whether the user or the password was wrong.
var ErrRefused = errors.New("wrong user or password")

// An exchange holds what both sides must agree on.
type exchange struct {
	user, password, realm string
	nonce, clientNonce    string
	uri, authorizeAs      string
}

func (e exchange) response() string { return e.digest("AUTHENTICATE") }
func (e exchange) proof() string    { return e.digest("") }

func (e exchange) digest(method string) string {
	secret := md5.Sum([]byte(latin1(e.user) + ":" + latin1(e.realm) + ":" + latin1(e.password)))
	a1 := string(secret[:]) + ":" + e.nonce + ":" + e.clientNonce
	if e.authorizeAs != "" {
		a1 += ":" + e.authorizeAs
	}
	return hexMD5(strings.Join([]string{hexMD5(a1), e.nonce, firstUse, e.clientNonce, "auth", hexMD5(method + ":" + e.uri)}, ":"))
}

// Respond answers a challenge. Pass the server's next token to verify.
func Respond(challenge []byte, user, password string) (response []byte, verify func(proof []byte) error, err error) {
	fields, err := parse(challenge)
	if err != nil {
		return nil, nil, err
	}
	if fields["nonce"] == "" {
		return nil, nil, errors.New("the DIGEST-MD5 challenge has no nonce")
	}
	if qop, ok := fields["qop"]; ok && !slices.Contains(strings.Split(strings.ReplaceAll(qop, " ", ""), ","), "auth") {
		return nil, nil, fmt.Errorf("the server wants the DIGEST-MD5 protection %q; only auth is supported", qop)
	}
	e := exchange{
		user: user, password: password, realm: fields["realm"],
		nonce: fields["nonce"], clientNonce: rand.Text(), uri: serviceURI,
	}
	response = fmt.Appendf(nil, "charset=utf-8,username=%s,realm=%s,nonce=%s,nc=%s,cnonce=%s,digest-uri=%s,response=%s,qop=auth",
		quote(user), quote(e.realm), quote(e.nonce), firstUse, quote(e.clientNonce), quote(e.uri), e.response())
	return response, func(proof []byte) error {
		if fields, err := parse(proof); err != nil || !equal(fields["rspauth"], e.proof()) {
			return errors.New("the server could not prove that it knows the password")
		}
		return nil
	}, nil
}

// A Challenge is the server's side of one login.
type Challenge struct{ nonce string }

// NewChallenge starts a login.
func NewChallenge() *Challenge { return &Challenge{nonce: rand.Text()} }

// Token returns the answer to the client's first, empty token.
func (c *Challenge) Token() []byte {
	return fmt.Appendf(nil, `realm=%s,nonce=%s,qop="auth",charset=utf-8,algorithm=md5-sess`, quote(serverRealm), quote(c.nonce))
}

// Verify checks the client's response, once. It returns who logged in and the last token to send.
func (c *Challenge) Verify(response []byte, passwordOf func(user string) (string, bool)) (user string, proof []byte, err error) {
	nonce := c.nonce
	c.nonce = ""
	fields, err := parse(response)
	if err != nil {
		return "", nil, err
	}
	e := exchange{
		user: fields["username"], realm: fields["realm"], nonce: nonce,
		clientNonce: fields["cnonce"], uri: fields["digest-uri"], authorizeAs: fields["authzid"],
	}
	switch {
	case nonce == "" || fields["nonce"] != nonce || fields["nc"] != firstUse || e.clientNonce == "":
		return "", nil, errors.New("the DIGEST-MD5 response is not for this challenge")
	case !strings.EqualFold(e.uri, serviceURI):
		return "", nil, fmt.Errorf("the DIGEST-MD5 response is for %q, not %s", e.uri, serviceURI)
	case fields["qop"] != "" && fields["qop"] != "auth":
		return "", nil, errors.New("only the DIGEST-MD5 protection auth is supported")
	case e.authorizeAs != "" && e.authorizeAs != e.user:
		return "", nil, errors.New("one user may not act as another")
	}
	var known bool
	e.password, known = passwordOf(e.user)
	if !equal(fields["response"], e.response()) || !known {
		return "", nil, ErrRefused
	}
	return e.user, []byte("rspauth=" + e.proof()), nil
}

// latin1 recodes s if it can be, as section 2.1.2.1 requires before hashing.
func latin1(s string) string {
	recoded := make([]byte, 0, len(s))
	for _, r := range s {
		if r > 0xff {
			return s
		}
		recoded = append(recoded, byte(r))
	}
	return string(recoded)
}

func hexMD5(s string) string {
	sum := md5.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
