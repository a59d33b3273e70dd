package server

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/config"
)

// tlsConfig reads the keys that start with prefix, for the accepting side of a connection.
func (s *settings) tlsConfig(prefix string) *tls.Config {
	c := &tls.Config{MinVersion: tls.VersionTLS12}
	if certificate, ok := loadStore(s, prefix+"keyStore", config.LoadKeyStore); ok {
		c.Certificates = []tls.Certificate{certificate}
	} else {
		s.fail(prefix+"keyStore.location", "is not set, and TLS needs a certificate")
	}
	c.ClientCAs, _ = loadStore(s, prefix+"trustStore", config.LoadTrustStore)

	switch mode := s.text(prefix + "clientAuth"); strings.ToLower(mode) {
	case "need", "":
		c.ClientAuth = tls.RequireAndVerifyClientCert
	case "want":
		c.ClientAuth = tls.VerifyClientCertIfGiven
	case "none":
	default:
		s.fail(prefix+"clientAuth", "must be need, want or none, not %q", mode)
	}
	if c.ClientAuth != tls.NoClientCert && c.ClientCAs == nil {
		s.fail(prefix+"trustStore.location", "is needed to verify clients, unless %sclientAuth=none", prefix)
	}
	s.text(prefix + "hostnameVerification") // concerns the side that dials
	s.limitVersions(c, prefix)
	s.limitCipherSuites(c, prefix+"ciphersuites")
	return c
}

func loadStore[T any](s *settings, name string, load func(path, password string) (T, error)) (store T, isSet bool) {
	path, password := s.text(name+".location"), s.text(name+".password")
	s.text(name + ".type") // the content tells
	if file := s.text(name + ".passwordPath"); file != "" {
		var err error
		if password, err = readValue(file); err != nil {
			s.fail(name+".passwordPath", "cannot be read: %w", err)
		}
	}
	if path == "" {
		return store, false
	}
	store, err := load(path, password)
	if err != nil {
		s.fail(name+".location", "cannot be used: %w", err)
	}
	return store, true
}

func (s *settings) limitVersions(c *tls.Config, prefix string) {
	key, protocol := prefix+"enabledProtocols", s.text(prefix+"protocol")
	names := s.list(key)
	if len(names) == 0 && protocol != "" && !strings.EqualFold(protocol, "TLS") {
		key, names = prefix+"protocol", []string{protocol}
	}
	has := func(version string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, version) })
	}
	switch has12, has13 := has("TLSv1.2"), has("TLSv1.3"); {
	case has12 && !has13:
		c.MaxVersion = tls.VersionTLS12
	case has13 && !has12:
		c.MinVersion = tls.VersionTLS13
	case !has12 && len(names) > 0:
		s.fail(key, "must allow TLSv1.2 or TLSv1.3")
	}
}

// limitCipherSuites skips the names that Go lacks or holds to be unsafe, which only narrows
// the choice. Go cannot be told which suites of TLS 1.3 to offer, so those are checked after.
func (s *settings) limitCipherSuites(c *tls.Config, key string) {
	names := s.list(key)
	if len(names) == 0 {
		return
	}
	var allowed []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(names, suite.Name) {
			allowed = append(allowed, suite.ID)
			if slices.Contains(suite.SupportedVersions, tls.VersionTLS12) {
				c.CipherSuites = append(c.CipherSuites, suite.ID)
			}
		}
	}
	if len(c.CipherSuites) == 0 {
		c.MinVersion = tls.VersionTLS13
	}
	if !slices.Contains(allowed, tls.TLS_AES_128_GCM_SHA256) {
		c.MaxVersion = tls.VersionTLS12
	}
	if c.MaxVersion != 0 && c.MaxVersion < c.MinVersion {
		s.fail(key, "leaves no suite that gozk can use; TLS 1.3 needs TLS_AES_128_GCM_SHA256 among them")
	}
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if !slices.Contains(allowed, state.CipherSuite) {
			return fmt.Errorf("%s is not in %s", tls.CipherSuiteName(state.CipherSuite), key)
		}
		return nil
	}
}
