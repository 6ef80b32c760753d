// Package check decides whether a lab's files pass, without simulating. Start at Do. The rules are in
// analyze/audit; waiver.go sets some of their claims aside, and page.go and data.go show the rest.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/benchmark"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Request is what to check and how to show it.
type Request struct {
	Paths []string
	audit.Options
	Waivers     []string // each as on a line of a waiver file
	WaiverFiles []string
	Strict      bool // warnings and unused waivers fail too

	Format  output.Format
	Out     string // a file; empty for standard output
	JUnit   string
	Verbose bool

	report.Files
}

// An outcome is what a check found.
type outcome struct {
	lab      *collect.Lab
	strict   bool
	findings []audit.Claim
	waivers  []*waiver
	// benchmarks is nil without any.
	benchmarks *benchmark.Result
}

// Do carries out the request. Its error wraps output.ErrFailed when the check fails.
func Do(ctx context.Context, request Request, stdout, stderr io.Writer) error {
	waivers, waiverErr := readWaivers(request.WaiverFiles, request.Waivers)
	lab, err := collect.Read(ctx, request.Paths)
	if err = errors.Join(waiverErr, err); err != nil {
		return err
	}
	inputs := slices.Concat(lab.Files, request.WaiverFiles)
	if err := request.CheckOutputs(inputs, request.Out, request.JUnit); err != nil {
		return err
	}
	output.WriteNotes(stderr, slices.Concat(lab.Notes, overruled(lab, request)))
	lab.Skipped = slices.DeleteFunc(lab.Skipped, func(p source.Problem) bool { return request.expects(p.At.File) })
	found := judge(lab, request, waivers)
	if err := output.WriteTo(request.Out, stdout, func(w io.Writer) error { return found.write(w, request) }); err != nil {
		return err
	}
	if request.JUnit != "" {
		if err := output.WriteFile(request.JUnit, func(w io.Writer) error { return output.WriteJUnit(w, found.testSuites()) }); err != nil {
			return err
		}
	}
	if request.WantsReport() {
		page := found.page(true)
		page.Sections = append(page.Sections, found.cpuMaps()...)
		page.Footer.Inputs = inputs
		if err := request.WriteReport(page, stderr); err != nil {
			return err
		}
	}
	if !found.passed() {
		return fmt.Errorf("the check %w: %s", output.ErrFailed, found.reasons())
	}
	return nil
}

// overruled notes the switches whose own files name another platform than the flag.
func overruled(lab *collect.Lab, request Request) (notes []source.Problem) {
	for _, sw := range lab.Switches {
		if own := sw.Profile(); own != nil && request.Platform != nil && own.Name != request.Platform.Name {
			notes = append(notes, source.Problem{Message: fmt.Sprintf("a switch's files show that it is a %s, so --platform does not apply to it", own.Name)})
		}
	}
	return slices.Compact(notes)
}

// notFromADevice matches what any repository holds beside its configs.
var notFromADevice = regexp.MustCompile(`(?i)^(readme.*|license.*|makefile|codeowners|.*\.(md|rst|html|ya?ml|toml|sh|py|png|svg|pdf))$`)

// expects reports whether a file in a folder is known not to be a device's.
func (r Request) expects(path string) bool {
	info, err := os.Stat(path)
	return notFromADevice.MatchString(filepath.Base(path)) ||
		err == nil && slices.ContainsFunc(slices.Concat(r.WaiverFiles, []string{r.Out, r.Report, r.JUnit}), func(own string) bool {
			other, err := os.Stat(own)
			return err == nil && os.SameFile(info, other)
		})
}

func judge(lab *collect.Lab, request Request, waivers []*waiver) *outcome {
	request.Waives = func(c audit.Claim) bool {
		return slices.ContainsFunc(waivers, func(w *waiver) bool { _, stands := w.split(c); return stands == nil })
	}
	benchmarks := benchmark.Judge(lab.Hosts, request.Options)
	claims := append(audit.Judge(lab, request.Options), benchmarks.Claims()...)
	var standing []audit.Claim
	for _, claim := range claims {
		stands := &claim
		for _, w := range waivers {
			// A waiver is in use even where an earlier one covers the same claim.
			if waived, _ := w.split(claim); waived != nil {
				w.waived = append(w.waived, *waived)
			}
			if stands != nil {
				_, stands = w.split(*stands)
			}
		}
		if stands != nil {
			standing = append(standing, *stands)
		}
	}
	for _, w := range waivers {
		w.waived = audit.Merge(w.waived)
	}
	return &outcome{lab: lab, strict: request.Strict, findings: audit.Merge(standing), waivers: waivers, benchmarks: benchmarks}
}

func (o *outcome) fails(c audit.Claim) bool {
	return c.Blocks() || o.strict && c.Verdict == finding.Warn
}

// where returns the findings of one verdict that do, or do not, fail the check.
func (o *outcome) where(verdict finding.Verdict, failing bool) []audit.Claim {
	return slices.DeleteFunc(slices.Clone(o.findings), func(c audit.Claim) bool { return c.Verdict != verdict || o.fails(c) != failing })
}

func (o *outcome) unused() []*waiver {
	return slices.DeleteFunc(slices.Clone(o.waivers), func(w *waiver) bool { return len(w.waived) > 0 })
}

func (o *outcome) passed() bool {
	return !slices.ContainsFunc(o.findings, o.fails) && (!o.strict || len(o.unused()) == 0)
}

func (o *outcome) write(w io.Writer, request Request) error {
	switch request.Format {
	case output.JSON:
		return output.WriteJSON(w, o.document())
	case output.CSV:
		return output.WriteCSV(w, o.rows())
	default:
		return o.page(request.Verbose).WriteText(w)
	}
}
