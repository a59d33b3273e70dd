package server

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"

	"github.com/gozk/gozk/internal/config"
)

// ReadConfig reads Apache's zoo.cfg. It also returns the keys that have no effect here.
// A key that bears on security is never among them: if it cannot be honoured, that is an error.
func ReadConfig(path string) (_ Config, ignored []string, _ error) {
	properties, err := config.ReadProperties(path)
	if err != nil {
		return Config{}, nil, err
	}
	s := newSettings(properties)
	c := Config{
		DataDir:           s.text("dataDir"),
		Addr:              s.address("clientPortAddress", "clientPort"),
		TLSAddr:           s.address("secureClientPortAddress", "secureClientPort"),
		MetricsAddr:       s.metricsAddress(),
		TickTime:          s.millis("tickTime"),
		MinSessionTimeout: s.millis("minSessionTimeout"),
		MaxSessionTimeout: s.millis("maxSessionTimeout"),
		SweepInterval:     s.millis("znode.container.checkIntervalMs"),
		EnforceQuota:      s.isOn("enforceQuota"),
		MaxRequestBytes:   s.number("jute.maxbuffer"),
		MaxConnections:    s.number("maxCnxns"),
		MaxBufferedBytes:  s.number("maxBufferedBytes"),
	}
	if s.has("maxClientCnxns") {
		c.MaxConnectionsPerAddress = cmp.Or(s.number("maxClientCnxns"), math.MaxInt32)
	}
	if s.has("4lw.commands.whitelist") {
		c.AdminWords = append([]string{}, s.list("4lw.commands.whitelist")...)
		for i, word := range c.AdminWords {
			if c.AdminWords[i] = strings.ToLower(word); word != "*" && len(word) != 4 {
				s.fail("4lw.commands.whitelist", "must be four-letter words between commas, not %q", word)
			}
		}
	}
	s.readEnsemble(&c)
	if c.TLSAddr != "" {
		c.TLS = s.tlsConfig("ssl.")
	}
	s.readAuth(&c)
	s.checkComplete(&c)
	s.refuseUnreadSecurity(&c)
	if err := cmp.Or(s.err, c.withDefaults().validate()); err != nil {
		return Config{}, nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, s.keys(""), nil
}

// address joins a host and a port. As in Apache, no host means every interface.
func (s *settings) address(hostKey, portKey string) string {
	host, port := strings.Trim(s.text(hostKey), "[]"), s.text(portKey)
	if port == "" {
		if host != "" {
			s.fail(hostKey, "is set, but %s is not", portKey)
		}
		return ""
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		s.fail(portKey, "must be a port number, not %q", port)
	}
	return net.JoinHostPort(host, port)
}

func (s *settings) metricsAddress() string {
	const provider, port = "metricsProvider.className", "metricsProvider.httpPort"
	if !strings.HasSuffix(s.left[canonical(provider)].value, "PrometheusMetricsProvider") {
		return ""
	}
	s.text(provider)
	if !s.has(port) {
		s.left[canonical(port)] = setting{port, "7000"}
	}
	return s.address("metricsProvider.httpHost", port)
}

func (s *settings) checkComplete(c *Config) {
	if c.DataDir == "" {
		s.fail("dataDir", "is not set")
	}
	if strings.Contains(c.DataDir, " #") || strings.IndexAny(c.DataDir, `"'`) == 0 {
		s.fail("dataDir", "is %s; in this file, quotes and a comment after a value would be part of the name", c.DataDir)
	}
	if c.Addr == "" && c.TLSAddr == "" {
		s.fail("clientPort", "is not set")
	}
}
