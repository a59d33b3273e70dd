package server

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gozk/gozk/internal/config"
)

// settings is what is left of a zoo.cfg: reading a key takes it out. Keys match in any
// letter case, and with or without the "zookeeper." that they have as JVM flags.
// The first failure is kept, so callers check err once.
type settings struct {
	left map[string]setting // by canonical key
	err  error
}

type setting struct{ key, value string }

func canonical(key string) string { return strings.TrimPrefix(strings.ToLower(key), "zookeeper.") }

func newSettings(properties map[string]string) *settings {
	s := &settings{left: map[string]setting{}}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if other, ok := s.left[canonical(key)]; ok && other.value != properties[key] {
			s.fail(key, "is also given as %s, with another value", other.key)
		}
		s.left[canonical(key)] = setting{key, properties[key]}
	}
	return s
}

func (s *settings) fail(key, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s %w", key, fmt.Errorf(format, args...))
	}
}

func (s *settings) has(key string) bool {
	_, ok := s.left[canonical(key)]
	return ok
}

// keys returns, as the file spells them, the keys that are left and start with prefix.
func (s *settings) keys(prefix string) []string {
	var keys []string
	for name, entry := range s.left {
		if strings.HasPrefix(name, canonical(prefix)) {
			keys = append(keys, entry.key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (s *settings) text(key string) string {
	value := s.left[canonical(key)].value
	delete(s.left, canonical(key))
	return value
}

func (s *settings) list(key string) []string {
	var items []string
	for item := range strings.SplitSeq(s.text(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// number gives 0 for a key that is missing or -1, which both ask for the default.
func (s *settings) number(key string) int {
	text, base := s.text(key), 10
	if strings.HasPrefix(strings.ToLower(text), "0x") {
		base = 0
	}
	if text == "" || text == "-1" {
		return 0
	}
	n, err := strconv.ParseUint(text, base, 31)
	if err != nil {
		s.fail(key, "must be a whole number, not %q", text)
		return 0
	}
	return int(n)
}

func (s *settings) millis(key string) time.Duration {
	return time.Duration(s.number(key)) * time.Millisecond
}

func (s *settings) isOn(key string) bool {
	switch text := s.text(key); strings.ToLower(text) {
	case "true", "yes":
		return true
	case "false", "no", "":
	default:
		s.fail(key, "must be true or false, not %q", text)
	}
	return false
}

// isOff is for a key that is on by default. An empty value leaves it so.
func (s *settings) isOff(key string) bool {
	isEmpty := s.left[canonical(key)].value == ""
	return !s.isOn(key) && !isEmpty
}

// readValue reads a file that holds one value, such as a password.
func readValue(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(config.TextReader(file))
	return strings.TrimRight(string(text), "\r\n"), err
}
