package digestmd5

import (
	"bytes"
	"errors"
	"testing"
)

func TestExampleFromTheRFC(t *testing.T) {
	e := exchange{
		user: "chris", password: "secret", realm: "elwood.innosoft.com",
		nonce: "OA6MG9tEQGm2hh", clientNonce: "OA6MHXh6VqTrRk", uri: "imap/elwood.innosoft.com",
	}
	if e.response() != "d388dad90d4bbd760a152321f2143af7" || e.proof() != "ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("got the response %s and the proof %s", e.response(), e.proof())
	}
}

const user = `zo"ë,\`

func passwordOf(name string) (string, bool) {
	if name != user {
		return "", false
	}
	return "secret", true
}

func TestLogin(t *testing.T) {
	challenge := NewChallenge()
	response, verify, err := Respond(challenge.Token(), user, "secret")
	if err != nil {
		t.Fatal(err)
	}
	who, proof, err := challenge.Verify(response, passwordOf)
	if who != user || err != nil || verify(proof) != nil {
		t.Fatalf("got %q, %v, %v", who, err, verify(proof))
	}
	if verify(nil) == nil || verify(bytes.ToUpper(proof)) == nil {
		t.Error("a wrong proof passed")
	}
	for _, other := range []*Challenge{challenge, NewChallenge()} {
		if _, _, err := other.Verify(response, passwordOf); err == nil {
			t.Error("a response was accepted twice")
		}
	}
}

func TestRefusals(t *testing.T) {
	for name, password := range map[string]string{user: "guess", "nobody": ""} {
		challenge := NewChallenge()
		response, _, _ := Respond(challenge.Token(), name, password)
		if _, _, err := challenge.Verify(response, passwordOf); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, challenge := range []string{"", `nonce="a`, `nonce=a,nonce=b`, `nonce=a,qop="auth-conf"`} {
		if _, _, err := Respond([]byte(challenge), user, "secret"); err == nil {
			t.Errorf("answered %q", challenge)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(NewChallenge().Token())
	f.Fuzz(func(t *testing.T, token []byte) {
		fields, _ := parse(token)
		for _, value := range fields {
			if again, err := parse([]byte("a=" + quote(value))); len(value) < maxToken/3 && (err != nil || again["a"] != value) {
				t.Errorf("%q came back as %q, %v", value, again["a"], err)
			}
		}
	})
}
