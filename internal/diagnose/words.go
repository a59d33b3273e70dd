// Package diagnose finds out how an ensemble and its data stand, from four-letter words and
// from the tree. What it cannot learn, it says.
package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/client"
)

// Why a server that was reached gave no answer to a four-letter word.
var (
	ErrBlocked    = errors.New("it is not in 4lw.commands.whitelist")
	ErrNotServing = errors.New("the server is not serving requests: it is starting, or has no quorum")
	ErrNoAnswer   = errors.New("the server hung up: it may not know the word, be at its connection limit, or expect TLS")
)

// A WordError is a four-letter word that a server did not answer.
type WordError struct {
	Address, Word string
	Err           error
}

func (e *WordError) Error() string {
	return fmt.Sprintf("%s does not answer %s: %v", e.Address, e.Word, e.Err)
}

func (e *WordError) Unwrap() error { return e.Err }

// Ask returns a server's answer to a four-letter word. A refusal is a *WordError.
func Ask(ctx context.Context, options client.Options, address, word string) (string, error) {
	answer, err := client.AdminWord(ctx, options, address, word)
	_, unreached := errors.AsType[*client.ConnectError](err)
	broken, _ := errors.AsType[*net.OpError](err)
	switch {
	case err != nil && (unreached || broken == nil):
		return "", err
	case answer == "" || answer[0] == tlsAlert:
		err = ErrNoAnswer
	case strings.HasPrefix(answer, word+" is not executed"):
		err = ErrBlocked
	case strings.HasPrefix(answer, "This ZooKeeper instance is not currently serving"):
		err = ErrNotServing
	default:
		return answer, nil
	}
	return "", &WordError{address, word, err}
}

const tlsAlert = 0x15

// patience is how long a member has for a short answer, unless the user has said. One that
// hangs must not hold up the news about the others.
func patience(options client.Options) time.Duration {
	return cmp.Or(options.ConnectTimeout, 3*time.Second)
}

// fields maps keys to values.
type fields map[string]string

// parseFields splits text into items at between, and each of those at its first separator.
func parseFields(text, between, separator string) fields {
	f := fields{}
	for item := range strings.SplitSeq(text, between) {
		if key, value, ok := strings.Cut(item, separator); ok {
			f[key] = strings.TrimSpace(value)
		}
	}
	return f
}

// number returns nil if the field is missing or not a whole number.
func (f fields) number(key string) *int64 {
	if n, ok := ParseID(f[key]); ok {
		return &n
	}
	return nil
}

// ParseID reads a session id or zxid: hex after 0x, or else decimal, signed or not.
func ParseID(text string) (int64, bool) {
	if digits, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		id, err := strconv.ParseUint(digits, 16, 64)
		return int64(id), err == nil
	}
	if id, err := strconv.ParseUint(text, 10, 64); err == nil {
		return int64(id), true
	}
	id, err := strconv.ParseInt(text, 10, 64)
	return id, err == nil
}

// gaps groups the words that went unanswered, so that each gets one line however many members refused it.
func gaps(consequence string, errs []error) []string {
	var lines, blocked []string
	var word string
	for _, err := range errs {
		if refusal, ok := errors.AsType[*WordError](err); ok && errors.Is(err, ErrBlocked) {
			blocked, word = append(blocked, refusal.Address), refusal.Word
		} else if err != nil {
			lines = append(lines, consequence+": "+err.Error())
		}
	}
	if len(blocked) > 0 {
		lines = append(lines, fmt.Sprintf("%s: %s is not in 4lw.commands.whitelist on %s", consequence, word, strings.Join(blocked, ", ")))
	}
	return lines
}
