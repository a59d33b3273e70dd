// Package decode makes a node's value readable: it unpacks gzip, zlib and zstd, and indents
// or queries JSON.
package decode

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
)

// MaxSize is the most that one value may grow to. A megabyte of gzip can hold a gigabyte.
const MaxSize = 64 << 20

// maxZstdWindow is what zstd itself accepts without --long, so its highest levels work.
const maxZstdWindow = 128 << 20

// Value unpacks data and indents it if it is a JSON object or array. Anything else, nil
// included, comes back as it is.
func Value(data []byte) ([]byte, error) {
	data, err := Unpack(data)
	if err != nil {
		return nil, err
	}
	return indent(data), nil
}

// Unpack takes one layer of compression off data, if it has one.
func Unpack(data []byte) ([]byte, error) {
	format, open := compression(data)
	if open == nil {
		return data, nil
	}
	var unpacked []byte
	r, err := open(bytes.NewReader(data))
	if err == nil {
		defer r.Close()
		unpacked, err = io.ReadAll(io.LimitReader(r, MaxSize+1))
	}
	switch {
	case len(unpacked) > MaxSize:
		return nil, fmt.Errorf("the %s value unpacks to more than %d MiB", format, MaxSize>>20)
	case err != nil && utf8.Valid(data): // text such as "x^2" starts like zlib
		return data, nil
	case err != nil:
		return nil, fmt.Errorf("the value starts as %s but is damaged: %w", format, err)
	}
	return unpacked, nil
}

func compression(data []byte) (format string, open func(io.Reader) (io.ReadCloser, error)) {
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b\x08")):
		return "gzip", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(data, []byte("\x28\xb5\x2f\xfd")):
		return "zstd", openZstd
	case len(data) >= 2 && data[0] == 0x78 && bytes.IndexByte([]byte("\x01\x5e\x9c\xda"), data[1]) >= 0:
		return "zlib", zlib.NewReader
	default:
		return "", nil
	}
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func withoutBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\ufeff")) }

func indent(data []byte) []byte {
	text := bytes.TrimSpace(withoutBOM(data))
	if len(text) == 0 || text[0] != '{' && text[0] != '[' || indentedSize(text) > MaxSize {
		return data
	}
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "  ") != nil {
		return data
	}
	return indented.Bytes()
}

// indentedSize estimates what indenting gives, which grows with the square of the nesting.
func indentedSize(text []byte) int64 {
	size, depth, quoted := int64(len(text)), int64(0), false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
			size += 4 * depth // the closing line too
		case c == '}' || c == ']':
			depth--
		case c == ',':
			size += 2 * (depth + 1)
		}
	}
	return size
}
