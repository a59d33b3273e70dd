package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gozk/gozk/internal/config"
)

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

// refuseUnreadSecurity looks for what was not read but must not be ignored.
func (s *settings) refuseUnreadSecurity(c *Config) {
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
