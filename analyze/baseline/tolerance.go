package baseline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/expect"
)

// A tolerance is how much worse one total may get: by its share or by its amount, whichever is more.
type tolerance struct {
	name         string // as in JSON
	moreIsBetter bool
	on           bool
	share        unit.Factor
	amount       float64 // in the unit that ends the name
}

// defaults lists the totals that can be compared. Loss of any kind may not grow at all.
func defaults() []tolerance {
	const slower, morePauses, fewPauses = 0.05, 0.10, 10
	return []tolerance{
		{name: "flows_finished", moreIsBetter: true, on: true},
		{name: "drops", on: true},
		{name: "deadlocks", on: true},
		{name: "watchdog_shutdowns", on: true},
		{name: "pause_frames", on: true, share: morePauses, amount: fewPauses},
		{name: "fct_mean_us", on: true, share: slower},
		{name: "fct_p99_us", on: true, share: slower},
		{name: "goodput_gbps", moreIsBetter: true, on: true, share: slower},
		{name: "fairness", moreIsBetter: true},
		{name: "fct_p50_us"}, {name: "fct_max_us"}, {name: "slowdown_mean"}, {name: "slowdown_p50"}, {name: "slowdown_p99"},
		{name: "paused_us"}, {name: "queue_max_bytes"}, {name: "ecn_marked"}, {name: "cnps"}, {name: "retransmitted"}, {name: "timeouts"},
	}
}

// Tolerances are the defaults until Set changes them.
type Tolerances struct{ changed []tolerance }

// IsSet reports whether any was changed.
func (ts Tolerances) IsSet() bool { return ts.changed != nil }

func (ts Tolerances) inForce() []tolerance {
	all := slices.Clone(ts.changed)
	if all == nil {
		all = defaults()
	}
	return slices.DeleteFunc(all, func(t tolerance) bool { return !t.on })
}

// Set reads NAME=10%, NAME=50us or NAME=off. A percentage alone replaces every share that is not zero.
func (ts *Tolerances) Set(text string) error {
	if ts.changed == nil {
		ts.changed = defaults()
	}
	name, value, named := strings.Cut(strings.TrimSpace(text), "=")
	if !named {
		var share unit.Factor
		if !strings.HasSuffix(name, "%") || share.UnmarshalText([]byte(name)) != nil {
			return errors.New("write a percentage, or a total and its tolerance, such as 10% or fct_p99=50us")
		}
		for i := range ts.changed {
			if t := &ts.changed[i]; t.share > 0 {
				t.share = share
			}
		}
		return nil
	}
	name = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "totals.")
	var known []string
	for i := range ts.changed {
		t := &ts.changed[i]
		if known = append(known, t.short()); name == t.name || name == t.short() {
			return t.set(strings.TrimSpace(value))
		}
	}
	return fmt.Errorf("%q is not a total that can be compared: %s", name, source.Suggest(name, known))
}

func (t *tolerance) set(text string) (err error) {
	t.on, t.share, t.amount = !strings.EqualFold(text, "off"), 0, 0
	var (
		span unit.Time
		size unit.Bytes
		rate unit.Rate
	)
	switch {
	case !t.on:
	case strings.HasSuffix(text, "%"):
		err = t.share.UnmarshalText([]byte(text))
	case t.unit() == "us":
		err = span.UnmarshalText([]byte(text))
		t.amount = float64(span) / float64(unit.Microsecond)
	case t.unit() == "bytes":
		err = size.UnmarshalText([]byte(text))
		t.amount = float64(size)
	case t.unit() == "gbps":
		err = rate.UnmarshalText([]byte(text))
		t.amount = rate.Gigabits()
	default:
		if t.amount, err = strconv.ParseFloat(text, 64); err != nil || !(t.amount >= 0) || math.IsInf(t.amount, 0) {
			err = fmt.Errorf("%q is no tolerance: write a number, a percentage or off", text)
		}
	}
	return err
}

// limit is the worst value that passes.
func (t *tolerance) limit(before float64) float64 {
	slack := max(float64(t.share)*before, t.amount)
	if t.moreIsBetter {
		return max(before-slack, 0)
	}
	return before + slack
}

func (t *tolerance) unit() string {
	if _, last, _ := strings.CutLast(t.name, "_"); slices.Contains([]string{"us", "bytes", "gbps"}, last) {
		return last
	}
	return ""
}

func (t *tolerance) short() string { return strings.TrimSuffix(t.name, "_"+t.unit()) }

func (t *tolerance) spell(n float64) string {
	const digits = 5
	switch t.unit() {
	case "us":
		return unit.Time(math.Round(unit.Significant(n, digits) * float64(unit.Microsecond))).String()
	case "bytes":
		return unit.Bytes(n).String()
	case "gbps":
		return unit.Rate(math.Round(unit.Significant(n, digits) * float64(unit.Gbps))).String()
	}
	return humanize.Commaf(math.Round(1000*n) / 1000)
}

func (t *tolerance) term(name string, value counter.Reading[float64]) expect.Term {
	term := expect.Term{Name: name, Text: "unknown", Value: value, Unit: t.unit()}
	if value.Known {
		term.Text = t.spell(value.V)
	}
	return term
}
