package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"
)

func secure(ctx context.Context, conn net.Conn, host string, options Options) (net.Conn, error) {
	config := options.TLS.Clone()
	config.ServerName = cmp.Or(config.ServerName, hostName(host))
	config.InsecureSkipVerify = true // verify does it, by ZooKeeper's rule for names
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := verify(state.PeerCertificates, config, options.AnyTLSName); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	if len(config.Certificates) == 1 { // show it even to a server that trusts another CA, to get a clear refusal
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			return &config.Certificates[0], nil
		}
	}
	secured := tls.Client(conn, config)
	err := secured.HandshakeContext(ctx)
	if err == nil {
		return secured, nil
	}
	conn.Close()
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	if answered := secured.ConnectionState().CipherSuite != 0; !answered && (plain || hungUp(err)) {
		return nil, errNotTLS
	}
	return nil, err
}

// verify checks the server's chain and name. Like ZooKeeper's client and unlike Go's, it takes
// the common name of a certificate that lists no other names, which is what keytool makes.
func verify(chain []*x509.Certificate, config *tls.Config, anyName bool) error {
	leaf := chain[0] // crypto/tls refuses a server that sends none
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool(), DNSName: config.ServerName}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if anyName || len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 && strings.EqualFold(leaf.Subject.CommonName, config.ServerName) {
		options.DNSName = ""
	}
	_, err := leaf.Verify(options)
	return err
}
