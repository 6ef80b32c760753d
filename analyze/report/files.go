package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

// Files is what --report, --plots and --plot-format ask for. A command embeds it in its request,
// calls CheckOutputs before its work, and WriteReport after it if WantsReport.
type Files struct {
	Report     string     // an HTML file
	Plots      string     // a folder
	PlotFormat PlotFormat // empty for SVG
	Command    []string   // for the footer
}

// WantsReport reports whether a page will be written, whole or as plots.
func (f Files) WantsReport() bool { return f.Report != "" || f.Plots != "" }

func (f Files) extension() string { return "." + string(cmp.Or(f.PlotFormat, SVG)) }

// CheckOutputs is output.CheckFiles for these files together with a command's other outputs.
func (f Files) CheckOutputs(inputs []string, others ...string) error {
	outputs := append(slices.Clip(others), f.Report)
	if fault := f.plotsFault(slices.Concat(inputs, outputs)); fault != "" {
		return source.Problemf(source.Position{File: f.Plots}, "%s", fault)
	}
	if _, err := os.Stat(f.Plots); f.Plots != "" && err != nil {
		outputs = append(outputs, filepath.Clean(f.Plots)) // it must be a name that is free
	}
	return output.CheckFiles(inputs, outputs...)
}

func (f Files) plotsFault(taken []string) string {
	folder, err := os.Stat(f.Plots)
	switch {
	case f.Plots == "" && f.PlotFormat != "":
		return "--plot-format is the format of --plots: add --plots DIR"
	case err != nil:
		return ""
	case !folder.IsDir():
		return "this is a file: name a folder for the plots"
	}
	for _, path := range taken {
		if parent, err := os.Stat(filepath.Dir(path)); err == nil && os.SameFile(parent, folder) && strings.EqualFold(filepath.Ext(path), f.extension()) {
			return fmt.Sprintf("a plot could replace %s: choose another folder", path)
		}
	}
	return ""
}

// WriteReport writes the page and its plots, each file wholly or not at all.
func (f Files) WriteReport(page *Page, stderr io.Writer) (err error) {
	page.Footer.Command = f.Command
	if f.Report != "" {
		err = output.WriteFile(f.Report, page.WriteHTML)
	}
	if f.Plots != "" {
		err = errors.Join(err, f.writePlots(page, stderr))
	}
	return err
}

func (f Files) writePlots(page *Page, stderr io.Writer) error {
	if err := os.MkdirAll(f.Plots, os.ModePerm); err != nil {
		return err
	}
	written := map[string]int{}
	for _, section := range page.Sections {
		for _, each := range figuresIn(section.Blocks, page.Title+" · "+section.Heading) {
			d, err := each.drawing()
			if err != nil {
				return err
			}
			name := d.name
			if written[d.name]++; written[d.name] > 1 {
				name += fmt.Sprint("-", written[d.name])
			}
			if err := output.WriteFile(filepath.Join(f.Plots, name+f.extension()), func(w io.Writer) error {
				return d.writeAlone(w, f.PlotFormat, "rocelab · "+each.place)
			}); err != nil {
				return err
			}
		}
	}
	if len(written) == 0 {
		output.WriteNotes(stderr, []source.Problem{{Message: "this report has no charts, so no plot was written"}})
	}
	return nil
}

// A placedFigure knows the headings that it stands under.
type placedFigure struct {
	figure
	place string
}

func figuresIn(blocks []Block, place string) (found []placedFigure) {
	for _, block := range blocks {
		switch b := block.(type) {
		case figure:
			found = append(found, placedFigure{b, place})
		case Charts:
			for _, chart := range b {
				found = append(found, placedFigure{chart, place})
			}
		case Folded:
			found = append(found, figuresIn(b.Blocks, place+" · "+b.Summary)...)
		}
	}
	return found
}
