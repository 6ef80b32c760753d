package output

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
)

// A Format is a way to print results.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	CSV  Format = "csv"
)

// An Envelope starts every JSON document: embed it first.
type Envelope struct {
	Version        int    `json:"version"` // of the format
	RocelabVersion string `json:"rocelab_version"`
	Simulated      bool   `json:"simulated,omitempty"`
}

// NewEnvelope returns the envelope of a document that does or does not hold simulated data.
func NewEnvelope(simulated bool) Envelope { return Envelope{1, Version(), simulated} }

// Version returns the module version that go build recorded, or (devel).
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// OrEmpty keeps an empty list from becoming null, which in JSON means unknown.
func OrEmpty[T any](list []T) []T { return append([]T{}, list...) }

// WriteJSON writes one indented document.
func WriteJSON[Document any](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // expectations are full of < and >
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// WriteCSV writes rows in which no cell is a spreadsheet formula: text that would start one gets a
// leading apostrophe.
func WriteCSV(w io.Writer, rows [][]string) error {
	safe := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cell = Clean(cell)
			if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
				cell = "'" + cell
			}
			safe[i] = append(safe[i], cell)
		}
	}
	return csv.NewWriter(w).WriteAll(safe)
}
