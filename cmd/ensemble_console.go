package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/server"
)

// followLines reads on past the end of r, so that the ensemble can run in the background, or
// take its orders from a named pipe.
func followLines(ctx context.Context, r io.Reader) <-chan string {
	allowBackgroundReads()
	lines := make(chan string)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			for scanner := bufio.NewScanner(r); scanner.Scan(); {
				select {
				case lines <- strings.ToLower(strings.TrimSpace(scanner.Text())):
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return lines
}

func (e *localEnsemble) obey(ctx context.Context, line string) (err error) {
	switch words := strings.Fields(line); {
	case line == "":
		return nil
	case line == "status":
	case len(words) == 2 && (words[0] == "stop" || words[0] == "start"):
		err = e.control(words[0] == "start", words[1])
	default:
		return errors.New(ensembleHelp)
	}
	if err == nil {
		// Long enough for an election, or for a minority to notice that it is one.
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		waitUntil(ctx, e.settled)
		e.printStatus()
	}
	return err
}

func (e *localEnsemble) control(start bool, name string) (err error) {
	id, _ := strconv.Atoi(strings.TrimPrefix(name, "server."))
	if name == "leader" {
		id = e.leader() + 1
	}
	switch i := id - 1; {
	case i < 0 && name == "leader":
		err = errors.New("there is no leader")
	case i < 0 || i >= len(e.servers):
		err = fmt.Errorf("there is no member %q: the ids are 1 to %d", name, len(e.servers))
	case !start:
		err = e.stop(i)
	case e.servers[i] == nil:
		e.servers[i], err = server.Start(e.configs[i])
	}
	return err
}

func (e *localEnsemble) stop(i int) error {
	s := e.servers[i]
	if e.servers[i] = nil; s == nil {
		return nil
	}
	return s.Close()
}

func (e *localEnsemble) mode(i int) string {
	s := e.servers[i]
	if s == nil {
		return "stopped"
	}
	select {
	case <-s.Done():
		return fmt.Sprint("failed: ", e.stop(i))
	default:
		return cmp.Or(s.Mode(), "not serving")
	}
}

func (e *localEnsemble) leader() int {
	return slices.IndexFunc(e.servers, func(s *server.Server) bool { return s != nil && s.Mode() == "leader" })
}

// settled reports whether each running member has the mode that it will keep.
func (e *localEnsemble) settled() bool {
	voters, running := 0, 0
	for i, m := range e.configs[0].Ensemble.Members {
		if !m.Observer {
			if voters++; e.servers[i] != nil {
				running++
			}
		}
	}
	hasMajority := 2*running > voters
	for i, m := range e.configs[0].Ensemble.Members {
		if s := e.servers[i]; s != nil {
			if mode := s.Mode(); (mode != "") != hasMajority || hasMajority && (mode == "observer") != m.Observer {
				return false
			}
		}
	}
	return hasMajority == (e.leader() >= 0)
}

func (e *localEnsemble) printStatus() {
	for i, config := range e.configs {
		fmt.Fprintf(e.out, "server.%d  %s  %s\n", i+1, config.Addr, e.mode(i))
	}
}

// waitUntil reports false if ctx ended first.
func waitUntil(ctx context.Context, done func() bool) bool {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}
