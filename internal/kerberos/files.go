package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
)

const maxIncludeDepth = 8

// user returns a client that holds a ticket-granting ticket.
func (a Account) user() (*krb.Client, error) {
	settings, err := readConfig(a.Config)
	if err != nil {
		return nil, err
	}
	if a.Cache != "" {
		if user, err := a.fromCache(settings); err == nil || a.Keytab == "" {
			return user, err
		}
	}
	return a.fromKeytab(settings)
}

func (a Account) fromCache(settings *config.Config) (*krb.Client, error) {
	path := strings.TrimPrefix(a.Cache, "FILE:")
	if kind, _, typed := strings.Cut(path, ":"); typed && len(kind) > 1 && kind == strings.ToUpper(kind) {
		return nil, fmt.Errorf("cannot read a %s ticket cache: set KRB5CCNAME=FILE:PATH and run kinit", kind)
	}
	var cache credentials.CCache
	if err := load(path, "ticket cache", cache.Unmarshal); err != nil {
		return nil, fmt.Errorf("%w; run kinit", err)
	}
	realm := cache.GetClientRealm()
	owner := cache.GetClientPrincipalName().PrincipalNameString() + "@" + realm
	if a.Principal != "" && a.Principal != owner && a.Principal+"@"+realm != owner {
		return nil, fmt.Errorf("the ticket in %s is for %s, not %s", path, owner, a.Principal)
	}
	if ticket, ok := cache.GetEntry(types.PrincipalName{NameString: []string{"krbtgt", realm}}); !ok || ticket.EndTime.Before(time.Now()) {
		return nil, fmt.Errorf("the ticket in %s has expired; run kinit", path)
	}
	return krb.NewFromCCache(&cache, settings, krb.DisablePAFXFAST(true))
}

func (a Account) fromKeytab(settings *config.Config) (*krb.Client, error) {
	keys := keytab.New()
	if err := load(strings.TrimPrefix(a.Keytab, "FILE:"), "keytab", keys.Unmarshal); err != nil {
		return nil, err
	}
	wantName, wantRealm, _ := strings.Cut(a.Principal, "@")
	var name, realm string
	var keyTypes []int32
	for _, entry := range keys.Entries {
		entryName, entryRealm := strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm
		if cmp.Or(name, wantName, entryName) == entryName && cmp.Or(realm, wantRealm, entryRealm) == entryRealm {
			name, realm, keyTypes = entryName, entryRealm, append(keyTypes, entry.Key.KeyType)
		}
	}
	if name == "" {
		return nil, fmt.Errorf("%s has no key for %s", a.Keytab, cmp.Or(a.Principal, "anyone"))
	}
	// The KDC may answer in any type that is offered, so offer only those that the keytab has.
	offered := &settings.LibDefaults.DefaultTktEnctypeIDs
	*offered = slices.DeleteFunc(*offered, func(id int32) bool { return !slices.Contains(keyTypes, id) })
	user := krb.NewWithKeytab(name, realm, keys, settings, krb.DisablePAFXFAST(true))
	if err := user.Login(); err != nil {
		return nil, fmt.Errorf("cannot log in as %s@%s with %s: %w", name, realm, a.Keytab, err)
	}
	return user, nil
}

// load hides gokrb5's own complaints, which quote key material, and its panics on short files.
func load(path, what string, unmarshal func([]byte) error) (err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", what, err)
	}
	damaged := fmt.Errorf("%s is not a %s, or is damaged", path, what)
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	if unmarshal(data) != nil {
		return damaged
	}
	return nil
}

// readConfig joins files and their includes section by section, since gokrb5 reads only one.
func readConfig(paths string) (*config.Config, error) {
	sections := map[string]string{"[libdefaults]": "dns_lookup_kdc = true\n"} // MIT's and Java's default
	for _, path := range slices.Backward(filepath.SplitList(paths)) {         // the first file wins
		if err := gather(sections, path, 0); err != nil {
			return nil, err
		}
	}
	var text strings.Builder
	for _, name := range []string{"[libdefaults]", "[realms]", "[domain_realm]"} {
		text.WriteString(name + "\n" + sections[name] + "\n")
	}
	settings, err := config.NewFromString(text.String())
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("%s: %w", paths, err)
	}
	return settings, nil
}

func gather(sections map[string]string, path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes nest more than %d deep", path, maxIncludeDepth)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var section string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section = line[:strings.IndexByte(line, ']')+1]
		} else if files, isInclude := included(line); !isInclude {
			sections[section] += line + "\n"
		} else {
			for _, file := range files {
				if err := gather(sections, file, depth+1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func included(line string) (files []string, isInclude bool) {
	if file, ok := strings.CutPrefix(line, "include "); ok {
		return []string{strings.TrimSpace(file)}, true
	}
	dir, ok := strings.CutPrefix(line, "includedir ")
	if !ok {
		return nil, false
	}
	files, _ = filepath.Glob(filepath.Join(strings.TrimSpace(dir), "[^.]*"))
	return slices.DeleteFunc(files, func(file string) bool { // editors' and package managers' leftovers
		return filepath.Ext(file) != ".conf" && strings.ContainsAny(filepath.Base(file), ".~#")
	}), true
}
