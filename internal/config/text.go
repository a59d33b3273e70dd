package config

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is the limit on a settings file or key store.
const maxFile = 16 << 20

// TextReader reads a user's text file: it drops a byte order mark, and decodes UTF-16 if the
// mark says so. Other bytes pass unchanged, and no line is held back for want of the next.
func TextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, &lineByLine{Transformer: unicode.BOMOverride(transform.Nop)})
}

// lineByLine keeps BOMOverride from waiting for a third byte after a shorter first line.
type lineByLine struct {
	transform.Transformer
	started bool
}

func (l *lineByLine) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	shortLine := !l.started && 0 < len(src) && len(src) < 3 && src[len(src)-1] == '\n'
	nDst, nSrc, err = l.Transformer.Transform(dst, src, atEOF || shortLine)
	l.started = l.started || nSrc > 0
	return nDst, nSrc, err
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a settings file", path, maxFile>>20)
	}
	return data, err
}

func readText(path string) (string, error) {
	data, err := readFile(path)
	return asText(data), err
}

// asText ends every line with \n.
func asText(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it replaces bad input
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n")
}
