package text

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/fabric/source"
)

// A Table is CSV as people and spreadsheets save it, read up to a row.
type Table struct {
	Header []string
	name   string
	rows   *csv.Reader
}

// OpenTable finds the header below any title rows, and with it the separator.
func OpenTable(file File, isHeader func(row []string) bool) (*Table, bool) {
	const mostTitleRows = 100
	for _, separator := range ",;\t|" {
		rows := csv.NewReader(strings.NewReader(file.Text))
		rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
		for range mostTitleRows {
			row, err := rows.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil && isHeader(row) {
				rows.ReuseRecord = true
				return &Table{row, file.Name, rows}, true
			}
		}
	}
	return nil, false
}

// Next returns the next row that is neither empty nor a comment, or nil at the end. The row is valid
// until the next call.
func (t *Table) Next() ([]string, *source.Problem) {
	for {
		row, err := t.rows.Read()
		if fault, isFaulty := errors.AsType[*csv.ParseError](err); isFaulty {
			return nil, &source.Problem{
				At:      source.Position{File: t.name, Line: fault.StartLine},
				Message: fault.Err.Error() + ": check the quotes in this row",
			}
		}
		if len(row) == 0 {
			return nil, nil
		}
		if first := strings.TrimSpace(row[0]); !strings.HasPrefix(first, "#") && (first != "" || !isBlank(row)) {
			return row, nil
		}
	}
}

// Overflows reports whether a row has more filled cells than the header.
func (t *Table) Overflows(row []string) bool {
	return len(row) > len(t.Header) && !isBlank(row[len(t.Header):])
}

func isBlank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// At returns the place of a cell in the row that was read last.
func (t *Table) At(index int) source.Position {
	line, column := t.rows.FieldPos(index)
	return source.Position{File: t.name, Line: line, Column: column}
}

// Thousands matches a mark before exactly three digits, which may stand for thousands or for decimals.
var Thousands = regexp.MustCompile(`^[1-9]\d{0,2}[,.]\d{3}(\D|$)`)

// Quantity spells a cell with a decimal point, and with bareUnit if it has no unit of its own.
func (t *Table) Quantity(row []string, index int, bareUnit string) (string, *source.Problem) {
	value := strings.TrimSpace(row[index])
	if strings.TrimRight(value, "0123456789.") != value {
		value += bareUnit
	}
	// Semicolons come with decimal commas, and so with points for thousands.
	if (t.rows.Comma == ';' || strings.Contains(value, ",")) && Thousands.MatchString(value) {
		return "", &source.Problem{At: t.At(index), Message: fmt.Sprintf(
			"%.40q could have a decimal mark or a thousands separator: write no separator, and more or fewer than three decimals", value)}
	}
	return strings.Replace(value, ",", ".", 1), nil
}

var headingBreaks = regexp.MustCompile(`[\s\x{a0}_()（）\[\]/-]+`)

// Heading spells a column's name with underscores between its words, as in size_KB.
func Heading(cell string) string {
	return strings.Trim(headingBreaks.ReplaceAllString(cell, "_"), "_#")
}
