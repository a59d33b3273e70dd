package commands

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/config"
	"github.com/gozk/gozk/internal/output"
	"github.com/gozk/gozk/internal/wire"
)

// A Terminal is the prompt, as commands see it.
type Terminal interface {
	// Announce prints finished lines above the line being typed. It never blocks.
	Announce(lines string)
	// Refresh redraws the prompt, as the connection's state has changed. It never blocks.
	Refresh()
	// Confirm asks a question and reports whether the answer is yes.
	Confirm(ctx context.Context, question string) (bool, error)
	// Password reads a line without showing it.
	Password(ctx context.Context, prompt string) (string, error)
	// Lend puts the terminal back in its usual mode while run uses it.
	Lend(run func() error) error
}

// Settings is what a Session needs from outside.
type Settings struct {
	Target   config.Target
	Printer  *output.Printer
	Stdin    io.Reader // what --file - reads; nil where stdin brings the commands themselves
	Terminal Terminal  // nil except at the prompt
	JSON     bool      // as if every command had --json
}

// A Session runs one user's commands, one at a time, and keeps what lasts between them.
// Target, Dir, Current and Announce may be called from any goroutine.
type Session struct {
	Table   Table
	Printer *output.Printer

	stdin    io.Reader
	terminal Terminal
	json     bool

	mu     sync.Mutex
	target config.Target
	dir    string
	link   *link // nil until a command needs the server

	linking sync.Mutex // held while a session on the server starts or ends
	closed  bool       // by the user, so that no command may start another

	previousDir string
	history     history
	queue       queue
	txn         *transaction // nil unless one is open
	journal     journal

	roles      roles
	stopScript context.CancelCauseFunc // nil unless a script is running

	watcher      *client.Watcher
	background   []backgroundWatch
	watching     bool // a watch has been set, so events may come between results
	eventsMuted  atomic.Bool
	eventsAsJSON atomic.Bool
}

// NewSession returns a session that connects when a command first needs the server.
func NewSession(settings Settings) *Session {
	s := &Session{
		Table: NewTable(), Printer: settings.Printer,
		stdin: settings.Stdin, terminal: settings.Terminal, json: settings.JSON,
		target: settings.Target, dir: "/", previousDir: "/",
	}
	s.watcher = client.NewWatcher(func(event wire.Event) {
		if !s.eventsMuted.Load() {
			s.Announce(output.EventOf(event), s.eventsAsJSON.Load())
		}
	})
	return s
}

// AtPrompt reports whether a person is typing the commands.
func (s *Session) AtPrompt() bool { return s.terminal != nil }

// Target returns what the session connects to.
func (s *Session) Target() config.Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.target
}

// Dir returns the directory that relative paths start from.
func (s *Session) Dir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}

func (s *Session) setDir(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
}

// Announce prints something that happened by itself: above the prompt, or among a script's results.
func (s *Session) Announce(value output.Value, asJSON bool) {
	if !s.AtPrompt() {
		_ = s.Printer.Emit(value, asJSON) // the next command meets a failed stream too
	} else if text, err := s.Printer.Out.Render(value, asJSON); err == nil {
		s.terminal.Announce(string(text))
	}
}

// Report prints a command's error.
func (s *Session) Report(err error) { Report(s.Printer, err) }

// Close ends the session on the server, so that its ephemeral nodes go at once.
func (s *Session) Close() error {
	abandoned := s.abandonTxn()
	s.disconnect()
	return cmp.Or(s.Printer.Flush(), abandoned)
}
