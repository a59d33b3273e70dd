package editor

import (
	"strings"
	"unicode"

	prompt "github.com/c-bata/go-prompt"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A line is the text being edited, split at the cursor. It may hold line feeds.
type line struct {
	before, after string
}

func lineOf(document *prompt.Document) line {
	return line{document.TextBeforeCursor(), document.TextAfterCursor()}
}

func (l line) text() string { return l.before + l.after }

func (l line) buffer() *prompt.Buffer {
	buffer := prompt.NewBuffer()
	buffer.InsertText(l.after, false, false)
	buffer.InsertText(l.before, false, true)
	return buffer
}

// through returns the line after one of go-prompt's editing functions.
func (l line) through(edit prompt.KeyBindFunc) line {
	buffer := l.buffer()
	edit(buffer)
	return lineOf(buffer.Document())
}

// A motion returns a distance from the cursor in bytes, negative to the left.
type motion func(line) int

func (l line) move(by motion) line {
	text, cursor := l.text(), len(l.before)+by(l)
	return line{text[:cursor], text[cursor:]}
}

// cut removes the text that a motion passes over.
func (l line) cut(by motion) (rest line, removed string) {
	n := by(l)
	if n >= 0 {
		return line{l.before, l.after[n:]}, l.after[:n]
	}
	start := len(l.before) + n
	return line{l.before[:start], l.after}, l.before[start:]
}

// transpose swaps the characters around the cursor, or the last two at the end of the line.
func (l line) transpose() line {
	swapped := l
	if l.after == "" {
		swapped = l.move(characterLeft)
	}
	swapped, first := swapped.cut(characterLeft)
	if first == "" {
		return l
	}
	swapped = swapped.move(characterRight)
	return line{swapped.before + first, swapped.after}
}

// A character is what a reader takes for one, so an accent or a joined emoji moves as a whole.
func characterLeft(l line) int {
	const enough = 256 // bytes in which to find where the last character starts
	last := ""
	for clusters := graphemes.FromString(l.before[max(0, len(l.before)-enough):]); clusters.Next(); {
		last = clusters.Value()
	}
	return -len(last)
}

func characterRight(l line) int { return len(graphemes.FromString(l.after).First()) }

// A word is letters and digits, so that each name in a path is one.
func inWord(r rune) bool  { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
func notWord(r rune) bool { return !inWord(r) }

func wordLeft(l line) int {
	return len(strings.TrimRightFunc(strings.TrimRightFunc(l.before, notWord), inWord)) - len(l.before)
}

func wordRight(l line) int {
	return len(l.after) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(l.after, notWord), inWord))
}

func argumentLeft(l line) int {
	return strings.LastIndexAny(strings.TrimRight(l.before, " \t\n"), " \t\n") + 1 - len(l.before)
}

func lineStart(l line) int { return strings.LastIndexByte(l.before, '\n') + 1 - len(l.before) }

// lineEnd passes over the line feed if it is next, so that Ctrl-K can join lines.
func lineEnd(l line) int {
	if end := strings.IndexByte(l.after, '\n'); end >= 0 {
		return max(end, 1)
	}
	return len(l.after)
}
