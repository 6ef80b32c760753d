// Command trial scores compare --fit blind. It plants bursts in a random fabric (draw.go), asks whether
// the counters can tell them (tell.go), and gives the fit only the capture and a scenario with the wrong
// traffic (examine.go). It is run from the project's root by make fit-trial, and is no part of rocelab.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/fit"
	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
)

type plan struct {
	seed       uint64
	cases      int
	keep, page string
}

func main() {
	var p plan
	flag.Uint64Var(&p.seed, "seed", 1, "draw the cases from this `number`; develop on those below 100")
	flag.IntVar(&p.cases, "n", 30, "draw until the counters can tell `N` cases")
	flag.StringVar(&p.keep, "keep", "", "keep each case's scenarios and capture in this `folder`")
	flag.StringVar(&p.page, "page", "", "also put the table into this Markdown `file`")
	flag.Parse()
	results, err := p.try(context.Background())
	if fmt.Print(results); results != "" && p.page != "" {
		err = errors.Join(err, manual.Update(p.page, "fit-trial-page", results))
	}
	if err != nil {
		output.WriteError(os.Stderr, err)
	}
	os.Exit(output.ExitCode(err))
}

// A trialCase is a plant and what the fit made of it.
type trialCase struct {
	plant
	answer
	tells bool
}

func (c trialCase) holds() bool {
	return c.value(fit.FanIn).holds(float64(c.fanIn())) && c.value(fit.BurstSize).holds(float64(c.size))
}

func (c trialCase) isRecovered() bool {
	return c.holds() && c.value(fit.FanIn).isNarrow() && c.value(fit.BurstSize).isNarrow()
}

func (c trialCase) isSureAndWrong() bool {
	fanIn, size := c.value(fit.FanIn), c.value(fit.BurstSize)
	return fanIn.Pinned && !fanIn.holds(float64(c.fanIn())) || size.Pinned && !size.holds(float64(c.size))
}

// try fits the cases that the counters can tell, and a third as many of the rest. It returns the table, and an error if the target was missed.
func (p plan) try(ctx context.Context) (string, error) {
	const atOnce = 16
	var cases []trialCase
	drawn, count := 0, map[bool]int{}
	for count[true] < p.cases {
		next, err := batch.Map(ctx, batch.Pool{}, atOnce, func(job *batch.Job) (c trialCase, err error) {
			c.plant = draw(rand.New(rand.NewPCG(p.seed, uint64(drawn+job.Index))))
			c.tells, err = c.canTell(ctx)
			return c, err
		})
		if err != nil {
			return "", err
		}
		for i := 0; i < atOnce && count[true] < p.cases; i, drawn = i+1, drawn+1 {
			if count[next[i].tells]++; next[i].tells || count[false] <= p.cases/3 {
				cases = append(cases, next[i])
			}
		}
	}
	_, err := batch.Each(ctx, batch.Pool{}, len(cases), func(job *batch.Job) (err error) {
		c, keep := &cases[job.Index], ""
		if p.keep != "" {
			keep = filepath.Join(p.keep, fmt.Sprint(job.Index))
		}
		if c.answer, err = c.examine(ctx, keep); err == nil && (c.tells && !c.isRecovered() || !c.holds() || !c.Matches) {
			fmt.Fprintf(os.Stderr, "%d (%s): planted %d of %d senders, %s, %d qps; fitted %s, %s; can tell %t, matches %t, %d runs\n", job.Index, c.summary,
				c.fanIn(), len(c.senders), c.size.Short(), c.qps, c.value(fit.FanIn).Range, c.value(fit.BurstSize).Range, c.tells, c.Matches, c.Runs)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return p.score(cases, drawn)
}

func (p plan) score(cases []trialCase, drawn int) (table string, missed error) {
	const target = 80 // per cent
	rows := [][]string{{"All that were drawn", "The counters can tell", fmt.Sprintf("%d of %d", p.cases, drawn), ""}}
	row := func(tells bool, what string, is func(trialCase) bool) (count, of int) {
		for _, c := range cases {
			if c.tells == tells {
				if of++; is(c) {
					count++
				}
			}
		}
		rows = append(rows, []string{map[bool]string{true: "The counters can tell", false: "They cannot"}[tells], what, fmt.Sprintf("%d of %d", count, of), ""})
		return count, of
	}
	count, of := row(true, "Fan-in and burst size in ranges no wider than a factor of 2", trialCase.isRecovered)
	if rows[1][3] = fmt.Sprintf("at least %d%%", target); 100*count < target*of {
		rows[1][3] += ": MISS"
		missed = fmt.Errorf("the target %w", output.ErrFailed)
	}
	for _, tells := range []bool{true, false} {
		row(tells, "Both in their ranges, of any width", trialCase.holds)
		row(tells, "Queue pairs in their range", func(c trialCase) bool { return c.value(fit.QueuePairs).holds(float64(c.qps)) })
		row(tells, "Fan-in or size said to be pinned down, and wrong", trialCase.isSureAndWrong)
		row(tells, "The fitted scenario agrees with the capture", func(c trialCase) bool { return c.Matches })
	}
	return manual.Table([]string{fmt.Sprint("Simulated cases of seed ", p.seed), "Measure", "Count", "Target"}, rows), missed
}
