// Command trial scores explain blind. It draws fabrics (fabric.go), plants a fault in each (fault.go, hosts.go),
// confirms that it shows (symptom.go), and gives explain only the capture (examine.go). It is run from
// the project's root by make trial, and is no part of rocelab.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/source"
)

// A set is some cases of one kind, and how they are scored.
type set struct {
	name, title string
	faults      []fault
	cases       int
	handicap
	score func([]answer) []figure
}

// A handicap is what explain is denied.
type handicap struct{ noNICs, misjudged bool }

func sets() []set {
	// A fifth of the handicapped cases have no fault, as a false alarm is a false cause too.
	mixed := slices.Concat(listedFaults, slices.Repeat([]fault{noFault}, len(listedFaults)/4))
	return []set{
		{"planted", "One planted cause", listedFaults, 10 * len(listedFaults), handicap{}, scorePlanted},
		{"healthy", "No fault", []fault{noFault}, 100, handicap{}, scoreHealthy},
		{"unlisted", "A fault that is on no list", unlistedFaults, 10 * len(unlistedFaults), handicap{}, scoreUnlisted},
		{"no-nics", "Nothing from the hosts", mixed, 5 * len(mixed), handicap{noNICs: true}, scoreHandicapped},
		{"misjudged", "Hidden values off by 30%", mixed, 5 * len(mixed), handicap{misjudged: true}, scoreHandicapped},
	}
}

// A plan is which cases to try, and what to keep of them.
type plan struct {
	seed       uint64
	most       int // cases of each set
	only, keep string
	page       string
}

func main() {
	var p plan
	flag.Uint64Var(&p.seed, "seed", 1, "draw the cases from this `number`; develop on those below 100")
	flag.IntVar(&p.most, "n", 0, "try only the first `N` cases of each set")
	flag.StringVar(&p.only, "only", "", "try only the cases whose name holds this `text`, such as planted, deadlock or planted-17-")
	flag.StringVar(&p.keep, "keep", "", "keep the scenario and capture of each case that was missed in this `folder`")
	flag.StringVar(&p.page, "page", "", "also put the tables into this Markdown `file`")
	flag.Parse()
	results, err := p.try(context.Background())
	if fmt.Print(results); results != "" && p.page != "" {
		err = errors.Join(err, manual.Update(p.page, "trial-page", results))
	}
	if err != nil {
		output.WriteError(os.Stderr, err)
	}
	os.Exit(output.ExitCode(err))
}

// try returns the tables, and an error if a target was missed.
func (p plan) try(ctx context.Context) (results string, missed error) {
	var rows [][]string
	var plain []answer
	for index, s := range sets() {
		cases := p.casesOf(index, s)
		if len(cases) == 0 {
			continue
		}
		answers, err := batch.Map(ctx, batch.Pool{}, len(cases), func(job *batch.Job) (answer, error) { return p.examine(ctx, cases[job.Index]) })
		if err != nil {
			return "", err
		}
		if s.handicap == (handicap{}) {
			plain = append(plain, answers...)
		}
		for _, f := range s.score(answers) {
			row := []string{s.title, f.what, fmt.Sprintf("%d of %d", f.count, f.of), fmt.Sprintf("%.1f%%", f.percent()), f.target()}
			if !f.met() {
				row[4] += ": MISS"
				missed = errors.Join(missed, fmt.Errorf("%s: %s: the target %w", s.title, strings.ToLower(f.what), output.ErrFailed))
			}
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return "", source.Problemf(source.Position{}, "no case has %q in its name", p.only)
	}
	figures := manual.Table([]string{fmt.Sprint("Simulated cases of seed ", p.seed), "Measure", "Count", "Share", "Target"}, rows)
	return figures + "\n" + confusion(plain), missed
}

// A trialCase is drawn from its own stream, so it is the same whichever others are tried.
type trialCase struct {
	name   string
	stream uint64
	*fault
	handicap
}

func (p plan) casesOf(index int, s set) (cases []trialCase) {
	for n := range s.cases {
		f := &s.faults[n%len(s.faults)]
		c := trialCase{fmt.Sprintf("%s-%d-%s", s.name, n, f.cause), uint64(index)<<32 | uint64(n), f, s.handicap}
		if strings.Contains(c.name, p.only) && (p.most == 0 || len(cases) < p.most) {
			cases = append(cases, c)
		}
	}
	return cases
}
