package commands

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/gozk/gozk/internal/wire"
)

// A decimal is a flag in base ten. pflag's own integers would read 010 as eight.
type decimal[T int32 | int64] struct {
	value T
	given bool
}

func decimalFlag[T int32 | int64](flags *pflag.FlagSet, name, shorthand string, unset T, usage string) *decimal[T] {
	flag := &decimal[T]{value: unset}
	flags.VarP(flag, name, shorthand, usage)
	return flag
}

func versionFlag(flags *pflag.FlagSet, usage string) *decimal[int32] {
	return decimalFlag(flags, "version", "v", wire.AnyVersion, usage)
}

func (d *decimal[T]) bits() int {
	if wide := int64(1) << 32; T(wide) == 0 {
		return 32
	}
	return 64
}

func (d *decimal[T]) Set(text string) error {
	value, err := strconv.ParseInt(text, 10, d.bits())
	d.value, d.given = T(value), true
	return err
}

func (d *decimal[T]) String() string { return "" }
func (d *decimal[T]) Type() string   { return "int" + strconv.Itoa(d.bits()) }
