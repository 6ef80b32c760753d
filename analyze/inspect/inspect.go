// Package inspect shows what was understood from a lab's files, and judges nothing. Start at Do.
// switch.go, host.go and pcap.go each lay out one kind of thing, and trace.go follows a job's class.
package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/pcap"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Request is what to read and how to show it.
type Request struct {
	Paths    []string
	Format   output.Format
	Out      string // empty for standard output
	Verbose  bool
	Captures pcap.Options
}

// A Document is the JSON form.
type Document struct {
	output.Envelope
	Files    []string        `json:"files"`
	Skipped  []Remark        `json:"skipped"`
	Notes    []Remark        `json:"notes"`
	Switches []Switch        `json:"switches"`
	Hosts    []*seen.Host    `json:"hosts"`
	Cluster  seen.Cluster    `json:"cluster"`
	Links    []collect.Link  `json:"links"`
	Classes  []Trace         `json:"job_classes"`
	Captures []*pcap.Summary `json:"captures"`
}

// A Switch is what it shows, and the QoS lines of its config.
type Switch struct {
	*seen.Switch
	ConfigLines []nxos.Line `json:"config_lines"`
}

// A Remark is something said of a place in a file.
type Remark struct {
	At      source.Position `json:"source"`
	Message string          `json:"message"`
}

// Do carries out the request. What it finds is never an error.
func Do(ctx context.Context, request Request, stdout io.Writer) error {
	lab, err := collect.ReadWith(ctx, request.Captures, request.Paths)
	if err != nil {
		return err
	}
	if err := output.CheckFiles(lab.Files, request.Out); err != nil {
		return err
	}
	return output.WriteTo(request.Out, stdout, func(w io.Writer) error {
		if request.Format == output.JSON {
			return output.WriteJSON(w, document(lab))
		}
		return view{lab, request.Verbose}.page().WriteText(w)
	})
}

func document(lab *collect.Lab) *Document {
	d := &Document{
		Envelope: output.NewEnvelope(lab.Simulated()), Files: lab.Files, Skipped: remarks(lab.Skipped), Notes: remarks(lab.Notes),
		Switches: []Switch{}, Hosts: output.OrEmpty(lab.Hosts), Cluster: lab.Cluster, Links: output.OrEmpty(lab.Links), Classes: output.OrEmpty(traces(lab)), Captures: output.OrEmpty(lab.Captures),
	}
	for _, s := range lab.Switches {
		d.Switches = append(d.Switches, Switch{&s.Switch, output.OrEmpty(cmp.Or(s.Config, &nxos.Config{}).Lines)})
	}
	return d
}

func remarks(problems []source.Problem) []Remark {
	list := []Remark{}
	for _, p := range problems {
		list = append(list, Remark{p.At, p.Message})
	}
	return list
}

type view struct {
	*collect.Lab
	verbose bool
}

func (v view) page() *report.Page {
	page := &report.Page{Title: v.title()}
	add := func(heading string, blocks ...report.Block) {
		if len(blocks) > 0 {
			page.Sections = append(page.Sections, report.Section{Heading: heading, Blocks: blocks})
		}
	}
	for _, s := range v.Switches {
		add(switchHeading(s), v.switchBlocks(s)...)
	}
	for _, h := range v.Hosts {
		add("Host "+cmp.Or(h.Name.V, noName), v.hostBlocks(h)...)
	}
	add("Cluster", v.clusterBlocks()...)
	add("Links", v.table(v.linkTable())...)
	add("The class that jobs use", v.traceBlocks()...)
	for _, capture := range v.Captures {
		page.Sections = append(page.Sections, pcapSections(capture)...)
	}
	add("Notes", v.problemList(v.Notes)...)
	add("Skipped", v.problemList(v.Skipped)...)
	return page
}

const noName = "(no name given)"

func (v view) title() string {
	var found []string
	for _, kind := range []struct {
		count     int
		one, many string
	}{{len(v.Switches), "switch", "switches"}, {len(v.Hosts), "host", "hosts"}, {len(v.Links), "link", "links"}, {len(v.Captures), "capture", "captures"},
		{len(v.Cluster.Profiles), "profile", "profiles"}, {len(v.Cluster.Pods), "pod", "pods"}, {len(v.Cluster.Pools), "pool", "pools"}} {
		if kind.count == 1 {
			found = append(found, "1 "+kind.one)
		} else if kind.count > 1 {
			found = append(found, output.Count(kind.count)+" "+kind.many)
		}
	}
	return fmt.Sprintf("Read %s: %s.", output.Plural(len(v.Files), "file")+either(" with simulated data", "")(v.Simulated()), cmp.Or(strings.Join(found, ", "), "no device"))
}

func (v view) linkTable() report.Table {
	table := report.Table{Header: []string{"From", "To", "Speed", "Channel", "Source"}}
	for _, link := range v.Links {
		speed, at := "", ""
		if v.verbose {
			at = link.At.Short()
		}
		if link.Rate > 0 {
			speed = link.Rate.Short()
		}
		table.Rows = append(table.Rows, report.Row(link.Ends[0].String(), link.Ends[1].String(), speed, link.Channel, at))
	}
	return table
}

// first returns as many of the items as are shown, and a block that counts the rest.
func first[T any](v view, items []T) ([]T, []report.Block) {
	const most = 16
	if v.verbose || len(items) <= most+1 {
		return items, nil
	}
	return items[:most], []report.Block{report.Paragraph(fmt.Sprintf("%s more: --verbose lists them.", output.Count(len(items)-most)))}
}

// table leaves out the columns that are empty, and all of it if only the first is left.
func (v view) table(t report.Table) []report.Block {
	for column := len(t.Header) - 1; column > 0; column-- {
		isEmpty := !slices.ContainsFunc(t.Rows, func(row []report.Cell) bool { return row[column].Text != "" })
		for i, row := range t.Rows {
			if row[column].Text = cmp.Or(row[column].Text, output.Absent); isEmpty {
				t.Rows[i] = slices.Delete(row, column, column+1)
			}
		}
		if isEmpty {
			t.Header = slices.Delete(t.Header, column, column+1)
		}
	}
	if len(t.Header) < 2 {
		return nil
	}
	var rest []report.Block
	t.Rows, rest = first(v, t.Rows)
	return append([]report.Block{t}, rest...)
}

func (v view) list(items []string) []report.Block {
	if len(items) == 0 {
		return nil
	}
	shown, rest := first(v, items)
	return append([]report.Block{report.List(shown)}, rest...)
}

func (v view) problemList(problems []source.Problem) []report.Block {
	var items []string
	for _, p := range problems {
		items = append(items, p.Error())
	}
	return v.list(items)
}

// sectionBlocks says which files were taken for a device's, which commands were read, and which were not.
func (v view) sectionBlocks(sections []seen.Section, config []source.Position) (blocks []report.Block) {
	var kinds, files, skipped []string
	listed := map[string]bool{}
	add := func(list *[]string, item string) {
		if !listed[item] {
			*list, listed[item] = append(*list, item), true
		}
	}
	for _, at := range config {
		add(&kinds, "config")
		add(&files, at.File)
	}
	for _, s := range sections {
		if add(&files, s.At.File); s.Skipped != "" {
			skipped = append(skipped, fmt.Sprintf("%s: %s was not read: %s", s.At.Short(), s.Kind, s.Skipped))
		} else {
			add(&kinds, s.Kind)
		}
	}
	for i, file := range files {
		if !v.verbose {
			files[i] = filepath.Base(file)
		}
	}
	from := nxos.ListPorts(files)
	if v.verbose {
		from = strings.Join(files, ", ")
	}
	if len(kinds) > 0 {
		blocks = append(blocks, report.Paragraph("From "+from+": "+strings.Join(kinds, "; ")+"."))
	}
	return append(blocks, v.list(skipped)...)
}

func either(yes, no string) func(bool) string {
	return func(b bool) string {
		if b {
			return yes
		}
		return no
	}
}
