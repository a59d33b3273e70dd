package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"slices"
	"strings"
)

func (r *resolver) secure() error {
	// Naming a TLS file asks for TLS, unless a source at least as strong turns it off.
	wanted, implied := r.either("tls", "zookeeper.client.secure"), r.values.strongest("tls-ca", "tls-cert", "tls-key", "tls-server-name")
	on, err := wanted.boolean(false)
	if err != nil || !on && wanted.source <= implied.source {
		return err
	}
	config := &tls.Config{ServerName: r.values.get("tls-server-name").text}
	r.target.Options.TLS = config
	checkName, err := r.java.get("zookeeper.ssl.hostnameVerification").boolean(true)
	r.target.Options.AnyTLSName = !checkName && config.ServerName == ""
	return cmp.Or(err, r.refuseRevocation(), r.protocols(config), r.ciphers(config), r.trustStore(config), r.keyStore(config))
}

func (r *resolver) trustStore(config *tls.Config) error {
	return r.openStore(r.either("tls-ca", "zookeeper.ssl.trustStore.location"), "trustStore", func(path, password string) (err error) {
		config.RootCAs, err = LoadTrustStore(path, password)
		return err
	})
}

func (r *resolver) keyStore(config *tls.Config) error {
	cert, key := r.either("tls-cert", "zookeeper.ssl.keyStore.location"), r.values.get("tls-key")
	if key.given() && !cert.given() {
		return key.errorf("a key needs its certificate: add --tls-cert")
	}
	if key.source > cert.source { // that key belongs to a certificate that was overridden
		key = cert
	}
	return r.openStore(cert, "keyStore", func(path, password string) error {
		pair, err := loadKeyPair(path, key.text, password)
		config.Certificates = []tls.Certificate{pair}
		return err
	})
}

// openStore calls load with the store's password, and asks for one only if the file needs it.
func (r *resolver) openStore(file value, store string, load func(path, password string) error) error {
	if !file.given() {
		return nil
	}
	password, err := r.storePassword(file, "zookeeper.ssl."+store)
	if err != nil {
		return err
	}
	if err = load(file.text, password); errors.Is(err, errStorePassword) && password == "" {
		if password, err = r.password(file, file.text, "set GOZK_TLS_PASSWORD"); err != nil {
			return err
		}
		err = load(file.text, password)
	}
	if err != nil {
		return file.errorf("%w", err)
	}
	return nil
}

func (r *resolver) storePassword(file value, prefix string) (string, error) {
	if file.source == fromJava {
		if path := r.java.get(prefix + ".passwordPath"); path.given() {
			text, err := readText(path.text)
			if err != nil {
				return "", path.errorf("%w", err)
			}
			return strings.TrimSuffix(text, "\n"), nil
		}
		if password := r.java.get(prefix + ".password"); password.given() {
			return password.text, nil
		}
	}
	return r.values.get("tls-password").text, nil
}

// refuseRevocation fails rather than check less than the user asked for.
func (r *resolver) refuseRevocation() error {
	for _, check := range []value{r.java.get("zookeeper.ssl.crl"), r.java.get("zookeeper.ssl.ocsp")} {
		if on, err := check.boolean(false); on || err != nil {
			return cmp.Or(err, check.errorf("gozk does not check whether certificates are revoked"))
		}
	}
	return nil
}

func (r *resolver) protocols(config *tls.Config) error {
	list := r.java.get("zookeeper.ssl.enabledProtocols")
	if !list.given() {
		return nil
	}
	names := splitList(list.text)
	old, current := slices.Contains(names, "TLSV1.2"), slices.Contains(names, "TLSV1.3")
	switch {
	case !old && !current:
		return list.errorf("gozk needs TLSv1.2 or TLSv1.3")
	case !old:
		config.MinVersion = tls.VersionTLS13
	case !current:
		config.MaxVersion = tls.VersionTLS12
	}
	return nil
}

func (r *resolver) ciphers(config *tls.Config) error {
	list := r.java.get("zookeeper.ssl.ciphersuites")
	if !list.given() {
		return nil
	}
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(splitList(list.text), suite.Name) {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	if len(config.CipherSuites) == 0 {
		return list.errorf("gozk supports none of these cipher suites")
	}
	return nil
}

func splitList(list string) []string {
	return strings.Fields(strings.ToUpper(strings.ReplaceAll(list, ",", " ")))
}
