package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A row sets one of our figures beside its reference.
type row struct {
	subject, measure string
	ours, reference  float64
	spell            func(float64) string
	tolerance
}

// A tolerance is the range that our figure must lie in. The zero tolerance judges nothing.
type tolerance struct {
	words       string
	least, most float64
}

func within(share unit.Fraction, of float64) tolerance {
	return tolerance{"±" + share.Short(), of * float64(1-share), of * float64(1+share)}
}

func withinFactor(factor, of float64) tolerance {
	return tolerance{fmt.Sprintf("factor of %g", factor), of / factor, of * factor}
}

func atLeast(least float64, spell func(float64) string) tolerance {
	return tolerance{"at least " + spell(least), least, math.Inf(1)}
}

func atMost(most float64, spell func(float64) string) tolerance {
	return tolerance{"at most " + spell(most), math.Inf(-1), most}
}

type verdict string

const (
	pass  verdict = "pass"
	miss  verdict = "MISS"
	shown verdict = "shown"
)

// verdict counts a figure that is not a number as a miss.
func (r row) verdict() verdict {
	switch {
	case r.tolerance == tolerance{} && !math.IsNaN(r.ours):
		return shown
	case r.least <= r.ours && r.ours <= r.most:
		return pass
	default:
		return miss
	}
}

func (r row) difference() string {
	if r.reference == 0 {
		return output.Absent
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100*(r.ours/r.reference-1)), "-0.0", "+0.0", 1)
}

// Spellings of figures, each from its base unit.
func microseconds(ns float64) string { return humanize.FormatFloat("#,###.#", ns/1e3) + " us" }
func kilobytes(bytes float64) string { return humanize.FormatFloat("#,###.#", bytes/1e3) + " KB" }
func gigabits(gbps float64) string   { return fmt.Sprintf("%.1f Gb/s", gbps) }
func count(n float64) string         { return humanize.Commaf(math.Round(10*n) / 10) }
func percent(share float64) string   { return unit.Fraction(share).Short() }
func ratio(x float64) string         { return fmt.Sprintf("%.2f", x) }

func tally(rows []row) map[verdict]int {
	verdicts := map[verdict]int{}
	for _, r := range rows {
		verdicts[r.verdict()]++
	}
	return verdicts
}

func judge(rows []row) error {
	if misses := tally(rows)[miss]; misses > 0 {
		return fmt.Errorf("%s %w", output.Plural(misses, "row"), output.ErrFailed)
	}
	return nil
}

func markdown(rows []row) string {
	var cells [][]string
	for _, r := range rows {
		cells = append(cells, []string{r.subject, r.measure, r.spell(r.ours), r.spell(r.reference), r.difference(), r.words, string(r.verdict())})
	}
	table, verdicts := manual.Table([]string{"Case", "Measure", "Ours", "Reference", "Off by", "Tolerance", "Verdict"}, cells), tally(rows)
	return fmt.Sprintf("%s\n%d pass, %d miss, %d only shown.\n", table, verdicts[pass], verdicts[miss], verdicts[shown])
}
