package output

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// A Cell is one entry of a table.
type Cell struct {
	Text  string
	Style Style
	Right bool // align to the right, as for a number
}

// Header returns a table's first row.
func Header(titles ...string) []Cell {
	row := make([]Cell, len(titles))
	for i, title := range titles {
		row[i] = Cell{Text: title, Style: Faint}
	}
	return row
}

// Table writes rows in aligned columns, one line a row.
func (w *Writer) Table(rows [][]Cell) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(OneLine(cell.Text)))
		}
	}
	for _, row := range rows {
		owed := 0 // spaces are written only before text, so that none trail
		for i, cell := range row {
			text := OneLine(cell.Text)
			slack := widths[i] - runewidth.StringWidth(text)
			if cell.Right {
				owed, slack = owed+slack, 0
			}
			if text != "" {
				w.Print(strings.Repeat(" ", owed))
				w.Paint(cell.Style, text)
				owed = 0
			}
			owed += slack + 2
		}
		w.Print("\n")
	}
}
