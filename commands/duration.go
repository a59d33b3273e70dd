package commands

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// A duration is a flag's length of time. A bare number is seconds, as for flock and sleep.
type duration struct {
	value time.Duration
	given bool
}

func durationFlag(flags *pflag.FlagSet, name string, value time.Duration, usage string) *duration {
	d := &duration{value: value}
	flags.Var(d, name, usage)
	return d
}

func (d *duration) Set(text string) (err error) {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	if d.value, err = time.ParseDuration(text); err != nil || d.value < 0 {
		return errors.New("it needs a duration such as 500ms, 30s or 2m")
	}
	d.given = true
	return nil
}

func (d *duration) String() string {
	if d.value == 0 {
		return ""
	}
	return d.value.String()
}

func (d *duration) Type() string { return "duration" }
