package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/source"
)

// mostProblems is how many faults are shown at once.
const mostProblems = 20

// problems gathers the faults and notes of one scenario, each once.
type problems struct {
	scenario      string // the file whose problems come first
	faults, notes []source.Problem
	seen          map[source.Problem]bool
	count         int // of faults, repeats included
}

func (p *problems) isNew(problem source.Problem) bool {
	seen := p.seen[problem]
	p.seen[problem] = true
	return !seen
}

// report records the faults in err, if any.
func (p *problems) report(err error) {
	for _, problem := range source.Problems(err) {
		if p.count++; p.isNew(problem) {
			p.faults = append(p.faults, problem)
		}
	}
}

// fail records a fault. One value can be wrong in the same way on a thousand ports, so only the
// first of a kind at one place is kept.
func (p *problems) fail(at source.Position, format string, args ...any) {
	if p.count++; p.isNew(source.Problem{At: at, Message: format}) {
		p.faults = append(p.faults, source.Problem{At: at, Message: fmt.Sprintf(format, args...)})
	}
}

func (p *problems) note(at source.Position, format string, args ...any) (note source.Problem, isNew bool) {
	note = source.Problem{At: at, Message: fmt.Sprintf(format, args...)}
	if isNew = p.isNew(note); isNew {
		p.notes = append(p.notes, note)
	}
	return note, isNew
}

// exhausted reports whether to stop looking for more.
func (p *problems) exhausted() bool { return len(p.faults) > mostProblems }

func (p *problems) inFileOrder(list []source.Problem) []source.Problem {
	rank := map[string]int{p.scenario: 0}
	for _, problem := range list {
		if _, seen := rank[problem.At.File]; !seen {
			rank[problem.At.File] = len(rank)
		}
	}
	slices.SortStableFunc(list, func(a, b source.Problem) int {
		return cmp.Or(rank[a.At.File]-rank[b.At.File], a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return list
}

func (p *problems) err() error {
	var errs []error
	for i, fault := range p.inFileOrder(p.faults) {
		if i == mostProblems {
			errs = append(errs, source.Problemf(source.Position{File: fault.At.File}, "there are more problems: fix these first"))
			break
		}
		errs = append(errs, &fault)
	}
	return errors.Join(errs...)
}
