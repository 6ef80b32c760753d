package report

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rocelab/rocelab/analyze/output"
)

// heatPage has a map whose top left cell alone is Hot.
func heatPage(rows, columns int, name string) *Page {
	m := HeatMap{Rows: Axis{Name: name}, Columns: Axis{Name: "xoff"}, Key: []KeyEntry{{Hot, "PFC first"}, {Calm, "ECN only"}}}
	for i := range columns {
		m.Columns.Values = append(m.Columns.Values, fmt.Sprint(i+1, "MB"))
	}
	for i := range rows {
		m.Rows.Values, m.Cells = append(m.Rows.Values, fmt.Sprint(i+1, "KB")), append(m.Cells, make([]HeatCell, columns))
		for j := range columns {
			m.Cells[i][j] = HeatCell{"ECN", Calm}
		}
	}
	m.Cells[0][0] = HeatCell{"PFC", Hot}
	return &Page{Sections: []Section{{Blocks: []Block{m}}}}
}

func TestAHeatMapFitsTheTerminalAtAnySize(t *testing.T) {
	for columns, want := range map[int]string{
		2:   "    kmin  1MB    2MB\n     1KB  # PFC  o ECN\n     2KB  o ECN  o ECN\n",
		20:  "kmin down; xoff across, from 1MB to 20MB in 20 columns\n    1KB  ###ooo",
		200: "from 183MB to 200MB in 18 columns\n    1KB  " + strings.Repeat("o", 18) + "\n",
	} {
		var text strings.Builder
		if err := heatPage(2, columns, "kmin").WriteText(&text); err != nil || !strings.Contains(text.String(), want) {
			t.Errorf("%v; want %q in\n%s", err, want, &text)
		}
		for line := range strings.SplitSeq(text.String(), "\n") {
			if utf8.RuneCountInString(line) > output.Width {
				t.Errorf("too wide: %s", line)
			}
		}
	}
}

func TestAHeatMapIsDrawnWithItsTextEscaped(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 5}, {40, 30}} {
		var page strings.Builder
		if err := heatPage(size[0], size[1], "<script>\x1b").WriteHTML(&page); err != nil {
			t.Fatal(err)
		}
		html := page.String()
		// Each colour is also once in the key.
		hot, calm := strings.Count(html, "fill:#D55E00")-1, strings.Count(html, "fill:#0072B2")-1
		if hot != 1 || calm != size[0]*size[1]-1 {
			t.Errorf("%v: %d hot and %d calm cells", size, hot, calm)
		}
		if strings.Contains(html, "<script") || strings.Contains(html, "\x1b") || !strings.Contains(html, "&lt;script&gt;") {
			t.Errorf("%v: the axis's name is not plain text", size)
		}
	}
}
