package output

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

type node struct{ Data }

func (n node) Text(w *Writer) { w.Data(n.Bytes()) }

func render(t *testing.T, stream Stream, data []byte, asJSON bool) string {
	t.Helper()
	text, err := stream.Render(node{DataOf(data)}, asJSON)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestData(t *testing.T) {
	for _, c := range []struct {
		data                 []byte
		pipe, terminal, json string
	}{
		{nil, "null\n", "null\n", `{"data":null}`},
		{[]byte{}, "\n", "\n", `{"data":""}`},
		{[]byte("null"), "null\n", "null\n", `{"data":"null"}`},
		{[]byte("<\x1b[2J\u202e"), "<\x1b[2J\u202e\n", `<\x1b[2J\u202e` + "\n", `{"data":"<\u001b[2J` + "\u202e" + `"}`},
		{[]byte(`{"a":[1,"}"]}`), `{"a":[1,"}"]}` + "\n", "{\n  \"a\": [\n    1,\n    \"}\"\n  ]\n}\n", `{"data":"{\"a\":[1,\"}\"]}"}`},
		{[]byte("\x00\xffhi"), "\x00\xffhi\n", "|00000000| 00 ff 68 69" + strings.Repeat(" ", 37) + "|..hi            |", `{"data_base64":"AP9oaQ=="}`},
	} {
		if got := render(t, Stream{}, c.data, false); got != c.pipe {
			t.Errorf("%q in a pipe is %q, want %q", c.data, got, c.pipe)
		}
		if got := render(t, Stream{Terminal: true}, c.data, false); !strings.Contains(got, c.terminal) {
			t.Errorf("%q at a terminal is %q, want %q", c.data, got, c.terminal)
		}
		if got := render(t, Stream{}, c.data, true); got != c.json+"\n" {
			t.Errorf("%q in JSON is %q, want %q", c.data, got, c.json)
		}
	}
}

func TestTableAlignsWideText(t *testing.T) {
	var w Writer
	w.Table([][]Cell{Header("NAME", "SIZE", "NOTE"), {{Text: "配置"}, {Text: "7", Right: true}, {}}, {{Text: "a\nb"}, {}, {Text: "x"}}})
	if want := "NAME  SIZE  NOTE\n配置     7\na\\nb        x\n"; string(w.text) != want {
		t.Errorf("got\n%swant\n%s", w.text, want)
	}
}

func TestPrinterKeepsOrderAcrossStreams(t *testing.T) {
	var both bytes.Buffer
	p := NewPrinter(Stream{Writer: &both}, Stream{Writer: &both})
	_ = p.Emit(node{DataOf([]byte("first"))}, false)
	p.Note(Bad, "second")
	p.Progress("never off a terminal")
	_ = p.Emit(node{DataOf([]byte("third"))}, false)
	if err := p.Flush(); err != nil || both.String() != "first\nsecond\nthird\n" {
		t.Errorf("got %q, %v", &both, err)
	}
}

func FuzzNoControlReachesATerminal(f *testing.F) {
	for _, data := range []string{"\x1b]0;x\a", "\u009b2J\x7f", `{"a": "\\", "b": [null]}`, "\xff", strings.Repeat("[", 99) + strings.Repeat("]", 99)} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, inJSON := render(t, Stream{Terminal: true}, data, false), render(t, Stream{Terminal: true}, data, true)
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if all := text + inJSON; !utf8.ValidString(all) || strings.ContainsFunc(all, control) || !json.Valid([]byte(inJSON)) {
			t.Errorf("%q is shown as %q and %q", data, text, inJSON)
		}
	})
}
