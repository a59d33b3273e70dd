package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
)

var (
	errNotZooKeeper = errors.New("not a ZooKeeper server: its answer is in another protocol")
	errTLSExpected  = errors.New("the port expects TLS: add --tls")
	errNotTLS       = errors.New("the server does not speak TLS on this port: leave out --tls, or use its secureClientPort")
	errReadOnly     = errors.New("the server has no quorum and is read-only: add --read-only to use it")
	errNotServing   = errors.New("the server is not serving: it is starting, or has no quorum")
	errNoSession    = errors.New("the server hung up without giving a session: it may be starting, " +
		"have no quorum, or be at its connection limit")
	errNoTLSSession = errors.New("the server hung up without giving a session: it may be at its connection limit, " +
		"or want a client certificate that it trusts (--tls-cert, --tls-key)")
)

func gaveNoSession(err error) bool {
	return errors.Is(err, errNoSession) || errors.Is(err, errNoTLSSession)
}

// describe words a network failure for an operator, without Go's chain of operations.
func describe(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot resolve the name: " + dns.Err
	}
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
			return "bad certificate: the server's is signed by an unknown authority; name its CA with --tls-ca"
		}
		if name, wrong := errors.AsType[x509.HostnameError](err); wrong {
			return fmt.Sprintf("bad certificate: the server's is for %q, not %s; see --tls-server-name", namesIn(name.Certificate), name.Host)
		}
		return "bad certificate: " + bad.Err.Error()
	}
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "timed out"
	case isOp && op.Op == "remote error":
		return "the server refused the TLS handshake (" + op.Err.Error() + "); check --tls-cert and --tls-key"
	case hungUp(err):
		return "the server closed the connection"
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok && isOp {
		return call.Err.Error()
	}
	return err.Error()
}

func namesIn(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, ip := range certificate.IPAddresses {
		names = append(names, ip.String())
	}
	return cmp.Or(strings.Join(names, ", "), certificate.Subject.CommonName)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}
