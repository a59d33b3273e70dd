package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/crash"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// An Ensemble is the servers behind a connect string. It remembers their membership, which
// cannot be read while there is no quorum.
type Ensemble struct {
	Options client.Options
	// Session returns a client. Four-letter words need none, so it may fail.
	Session func(context.Context) (*client.Client, error)

	members []wire.Member
}

// A Survey is all members at one moment.
type Survey struct {
	Members []Member
	Gaps    []string // what could not be learned, and why
}

// Survey asks each server of the connect string, and each other member that those know of.
func (e *Ensemble) Survey(ctx context.Context) (Survey, error) {
	hosts, err := e.Options.Hosts()
	if err != nil {
		return Survey{}, &client.ConnectError{Err: err}
	}
	var s Survey
	listed := forEach(hosts, func(host string) Member { return probe(ctx, e.Options, host) })
	if err := e.discover(ctx, listed); err != nil && e.members == nil {
		s.Gaps = append(s.Gaps, "Members that --server does not list are unknown: "+err.Error())
	}
	s.Members = e.match(ctx, listed)
	e.measureLag(ctx, s)
	return s, ctx.Err()
}

// forEach calls f for all items at once.
func forEach[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	var calls sync.WaitGroup
	for i, item := range items {
		calls.Go(func() {
			defer crash.Guard()
			results[i] = f(item)
		})
	}
	calls.Wait()
	return results
}

func (e *Ensemble) discover(ctx context.Context, listed []Member) error {
	switch {
	case !slices.ContainsFunc(listed, func(m Member) bool { return m.Role != Standalone }):
		e.members = nil
		return nil
	case !slices.ContainsFunc(listed, func(m Member) bool { return m.Role != NotServing && m.Role != Unreachable }):
		return errors.New("no listed server is serving")
	}
	ctx, cancel := context.WithTimeout(ctx, patience(e.Options))
	defer cancel()
	var config []byte
	zk, err := e.Session(ctx)
	if err == nil {
		config, _, err = zk.Config(ctx, nil)
	}
	if err == nil {
		e.members = wire.ParseMembership(config).Members
	}
	return err
}

// match returns a row for each member, and one for each listed server that may be none of them.
func (e *Ensemble) match(ctx context.Context, listed []Member) []Member {
	if len(e.members) == 0 {
		return listed
	}
	addresses := e.addresses(listed[0].Address)
	listed = forEach(listed, func(m Member) Member {
		m.ID = e.identify(ctx, m, addresses)
		return m
	})
	rows := forEach(e.members, func(member wire.Member) Member {
		err := fmt.Errorf("the client port of server.%s is unknown: list it in --server, and allow conf", member.ID)
		row := Member{Role: Unknown, Problem: err.Error(), err: err}
		if i := slices.IndexFunc(listed, func(m Member) bool { return m.ID == member.ID }); i >= 0 {
			row = listed[i]
		} else if address := addresses[member.ID]; address != "" {
			row = probe(ctx, e.Options, address)
		}
		row.ID = member.ID
		return row
	})
	allAnswer := !slices.ContainsFunc(rows, func(m Member) bool { return m.Problem != "" })
	for _, m := range listed {
		if m.ID == "" && !(allAnswer && m.Role.Healthy() && m.Role != Standalone) {
			rows = append(rows, m)
		}
	}
	return rows
}

// addresses returns where each member takes clients. A configuration often leaves that out,
// or gives only the plain port; members on separate hosts are then taken to use the same one.
func (e *Ensemble) addresses(example string) map[string]string {
	_, port, _ := net.SplitHostPort(example)
	addresses := map[string]string{}
	for _, member := range e.members {
		sharesHost := slices.ContainsFunc(e.members, func(other wire.Member) bool { return other.Host == member.Host && other.ID != member.ID })
		if member.Client != "" && e.Options.TLS == nil {
			addresses[member.ID] = member.Client
		} else if !sharesHost {
			addresses[member.ID] = net.JoinHostPort(member.Host, port)
		}
	}
	return addresses
}

// identify returns the id of a listed server, which may go by another name in the configuration.
func (e *Ensemble) identify(ctx context.Context, m Member, addresses map[string]string) string {
	for id, address := range addresses {
		if address == m.Address {
			return id
		}
	}
	if m.Problem != "" || m.Role == Standalone {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience(e.Options))
	defer cancel()
	answer, _ := Ask(ctx, e.Options, m.Address, "conf") // without it, the server gets a row of its own
	id := parseFields(answer, "\n", "=")["serverId"]
	if !slices.ContainsFunc(e.members, func(member wire.Member) bool { return member.ID == id }) {
		return ""
	}
	return id
}

// measureLag asks again those who seem behind, as they may have been asked before the leader.
func (e *Ensemble) measureLag(ctx context.Context, s Survey) {
	leader := s.leader()
	if leader == nil {
		return
	}
	copy(s.Members, forEach(s.Members, func(m Member) Member {
		if m.Zxid != nil && m.Role != Standalone && lagBehind(*leader, *m.Zxid) > 0 {
			id := m.ID
			m = probe(ctx, e.Options, m.Address)
			m.ID = id
		}
		if m.Zxid != nil && m.Role != Standalone {
			m.Lag = new(lagBehind(*leader, *m.Zxid))
		}
		return m
	}))
}

// leader returns the leader's zxid, or nil.
func (s Survey) leader() *output.Hex {
	if i := slices.IndexFunc(s.Members, func(m Member) bool { return m.Role == Leader }); i >= 0 {
		return s.Members[i].Zxid
	}
	return nil
}

// Reach is Survey, but fails with a *client.ConnectError if no member was reached.
func (e *Ensemble) Reach(ctx context.Context) (Survey, error) {
	s, err := e.Survey(ctx)
	if err != nil || s.count(Unreachable) < len(s.Members) {
		return s, err
	}
	failed := new(client.ConnectError)
	for _, m := range s.Members {
		host, _ := errors.AsType[client.HostError](m.err)
		failed.Hosts = append(failed.Hosts, client.HostError{Host: m.Address, Err: cmp.Or(host.Err, m.err)})
	}
	return s, failed
}

// MissingFigures says which members gave no figures, or only some.
func (s Survey) MissingFigures() []string {
	var lines []string
	for _, m := range s.Members {
		if m.Problem != "" {
			lines = append(lines, m.Problem)
		}
	}
	return slices.Concat(lines, s.mntrGaps("Watches are not counted"), s.Gaps)
}

func (s Survey) mntrGaps(consequence string) []string {
	var errs []error
	for _, m := range s.Members {
		errs = append(errs, m.mntrErr)
	}
	return gaps(consequence, errs)
}
