package server

import (
	"context"
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
)

const minSecretLength = 16

// secretTLS turns a shared secret into a key pair that all members hold. TLS then does the
// proving, and encrypts the traffic too.
func secretTLS(secret string) (*tls.Config, error) {
	seed, err := pbkdf2.Key(sha256.New, secret, []byte("gozk peer key"), 100_000, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key, template := ed25519.NewKeyFromSeed(seed), &x509.Certificate{}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		Certificates:       []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true, // the key is checked below; there is no chain
		VerifyConnection: func(state tls.ConnectionState) error {
			if !key.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("it does not have the same shared secret")
			}
			return nil
		},
	}, nil
}

// quorumTLS reads the ssl.quorum keys, for both ends of a connection between members.
func (s *settings) quorumTLS(members []Member) *tls.Config {
	const prefix = "ssl.quorum."
	checksNames := !s.isOff(prefix + "hostnameVerification")
	c := s.tlsConfig(prefix)
	c.RootCAs = c.ClientCAs
	if !checksNames {
		c.InsecureSkipVerify = true // that is, all but the chain
		return alsoVerifying(c, func(chain []*x509.Certificate) error {
			options := x509.VerifyOptions{Roots: c.RootCAs, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
			for _, certificate := range chain[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := chain[0].Verify(options)
			return err
		})
	}
	accepting := c.Clone()
	c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		return alsoVerifying(accepting, func(chain []*x509.Certificate) error {
			return verifyCaller(hello.Context(), chain[0], hello.Conn.RemoteAddr(), members)
		}), nil
	}
	return c
}

func alsoVerifying(c *tls.Config, verify func(chain []*x509.Certificate) error) *tls.Config {
	stricter := c.Clone()
	stricter.VerifyConnection = func(state tls.ConnectionState) error {
		if c.VerifyConnection != nil {
			if err := c.VerifyConnection(state); err != nil {
				return err
			}
		}
		return verify(state.PeerCertificates)
	}
	return stricter
}

// verifyCaller keeps out those who have a certificate from the same authority for some other
// purpose. It must name a member's host or, as in Apache, the one that is calling.
func verifyCaller(ctx context.Context, certificate *x509.Certificate, caller net.Addr, members []Member) error {
	names := func(host string) bool { return certificate.VerifyHostname(host) == nil }
	ip, _, _ := net.SplitHostPort(caller.String())
	if names(ip) || slices.ContainsFunc(members, func(m Member) bool {
		host, _, _ := net.SplitHostPort(m.PeerAddr)
		return names(host)
	}) {
		return nil
	}
	if hosts, _ := net.DefaultResolver.LookupAddr(ctx, ip); slices.ContainsFunc(hosts, names) {
		return nil
	}
	return fmt.Errorf("its certificate names neither %s nor a member's host", ip)
}
