package syntax

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                            {},
		" \t# a comment, it's fine":   {},
		"get\t /a \r":                 {"get", "/a"},
		`set /a "two  spaces" ''`:     {"set", "/a", "two  spaces", ""},
		`{"a":1} o'clock k="v"`:       {`{"a":1}`, "o'clock", `k="v"`},
		`a\nb "C:\dir\"`:              {`a\nb`, `C:\dir\`},
		`x #ff $HOME * a|b;c`:         {"x", "#ff", "$HOME", "*", "a|b;c"},
		"'one\ntwo'":                  {"one\ntwo"},
		`$'a\nb\x00\xff\'"\"\\\e\0é'`: {"a\nb\x00\xff'\"\"\\\x1b\x00é"},
		`$'\u00e9\101'`:               {"éA"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestSplitRefuses(t *testing.T) {
	for line, want := range map[string]Error{
		`"`:                {1, "Unclosed quote", true},
		`set /é "open`:     {8, "Unclosed quote", true},
		`set /a $'open\'`:  {8, "Unclosed quote", true},
		`"a \"b\" c"`:      {6, "Text follows a closing quote", false},
		`set 'it's here'`:  {9, "Text follows a closing quote", false},
		`$'\q'`:            {3, "Unknown escape", false},
		`$'\01'`:           {3, "Unknown escape", false},
		`'stuck'x "opened`: {8, "Text follows a closing quote", false},
	} {
		_, err := Split(line)
		if got, ok := errors.AsType[*Error](err); !ok || *got != want {
			t.Errorf("Split(%q) fails with %#v, want %#v", line, err, want)
		}
	}
}

func FuzzQuote(f *testing.F) {
	for _, text := range []string{"", "plain", "a b", `it's "b"`, "#x", "$'", "\x00\xff\n", `\`, "你好"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		line := Join([]string{first, second})
		if got, err := Split(line); err != nil || !slices.Equal(got, []string{first, second}) || strings.Contains(line, "\n") {
			t.Errorf("%q and %q join as %q, which splits into %q, %v", first, second, line, got, err)
		}
	})
}

func FuzzScan(f *testing.F) {
	for _, line := range []string{`set /a "b c"`, `$'\x4`, `'a'b "`, `$'\`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words, _ := Scan(line)
		end := 0
		for _, word := range words {
			if word.Start < end || word.End <= word.Start || strings.Trim(line[end:word.Start], blanks) != "" {
				t.Fatalf("%q: word %+v does not follow offset %d", line, word, end)
			}
			end = word.End
		}
		if len(words) > 0 && strings.Trim(line[end:], blanks) != "" {
			t.Errorf("%q: the text after offset %d is in no word", line, end)
		}
	})
}
