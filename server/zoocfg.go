package server

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"slices"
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

const jaasKey = "java.security.auth.login.config"

func (s *settings) readAuth(c *Config) {
	if path := s.text(jaasKey); path != "" {
		c.SASLUsers = s.saslUsers(path, cmp.Or(s.text("sasl.serverconfig"), "Server"))
		c.SuperUsers = append(c.SuperUsers, "sasl:"+cmp.Or(s.text("superUser"), "super"))
	}
	for _, key := range s.keys("authProvider.") {
		switch class := s.text(key); strings.TrimPrefix(class, "org.apache.zookeeper.server.auth.") {
		case "X509AuthenticationProvider", "DigestAuthenticationProvider", "IPAuthenticationProvider":
		case "SASLAuthenticationProvider":
			if c.SASLUsers == nil {
				s.fail(key, "turns on SASL: name the JAAS file in a line %s=FILE", jaasKey)
			}
		default:
			s.fail(key, "names %s, and gozk cannot run Java classes", class)
		}
	}
	if id := s.text("DigestAuthenticationProvider.superDigest"); id != "" {
		c.SuperUsers = append(c.SuperUsers, "digest:"+id)
	}
	if subject := s.text("X509AuthenticationProvider.superUser"); subject != "" {
		c.SuperUsers = append(c.SuperUsers, "x509:"+subject)
	}

	c.RequiredSchemes = s.list("requireClientAuthScheme")
	if schemes := s.list("enforce.auth.schemes"); s.isOn("enforce.auth.enabled") {
		if c.RequiredSchemes = schemes; len(schemes) == 0 {
			s.fail("enforce.auth.enabled", "needs enforce.auth.schemes")
		}
	}
	if s.isOn("sessionRequireClientSASLAuth") {
		c.RequiredSchemes = []string{"sasl"}
	}
}

func (s *settings) saslUsers(path, section string) map[string]string {
	jaas, err := config.ReadJAAS(path)
	if err != nil {
		s.fail(jaasKey, "cannot be read: %w", err)
	}
	users := map[string]string{}
	for _, module := range jaas[section] {
		if strings.HasSuffix(module.Class, "Krb5LoginModule") {
			s.fail(jaasKey, "asks for Kerberos, and gozk's server offers only DIGEST-MD5")
		}
		for option, password := range module.Options {
			if user, ok := strings.CutPrefix(option, "user_"); ok {
				users[user] = password
			}
		}
	}
	if len(users) == 0 {
		s.fail(jaasKey, `names %s, which has no user_NAME="PASSWORD" in a section %s`, path, section)
	}
	return users
}

// checkComplete looks for what is missing, and for what was not read but must not be ignored.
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
	for _, key := range s.keys("") {
		name, value := canonical(key), strings.ToLower(s.left[canonical(key)].value)
		switch {
		case !bearsOnSecurity(name) || asksForWhatWeDo(name, value):
		case strings.HasPrefix(name, "ssl.") && c.TLSAddr == "":
			s.fail(key, "is set, but secureClientPort is not, so no client would use TLS")
		default:
			s.fail(key, "is a security setting that gozk cannot honour; remove it to run without")
		}
	}
}

func bearsOnSecurity(name string) bool {
	return !strings.HasPrefix(name, "admin.") && // Apache's HTTP server, which gozk does not open
		slices.ContainsFunc([]string{"ssl", "tls", "sasl", "auth", "kerberos", "secure", "x509", "acl", "audit", "fips", "superuser", "portunification"},
			func(word string) bool { return strings.Contains(name, word) }) && name != "jaasloginrenew"
}

// asksForWhatWeDo reports whether a security setting only spells out how gozk behaves anyway.
func asksForWhatWeDo(name, value string) bool {
	switch name {
	case "digestauthenticationprovider.enabled":
		return value == "true"
	case "digestauthenticationprovider.digestalg":
		return value == "sha1" || value == "sha-1"
	}
	return value == "" || value == "false" || value == "no"
}
