package nxos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/fabric/source"
)

const mostProblems = 100

// problems gathers the faults of one file, so that a user can mend them all in one pass.
type problems struct {
	found []*source.Problem
	more  int
}

func (p *problems) full() bool { return len(p.found) == mostProblems }

func (p *problems) add(at source.Position, format string, args ...any) {
	if p.full() {
		p.more++
		return
	}
	p.found = append(p.found, &source.Problem{At: at, Message: fmt.Sprintf(format, args...)})
}

// err joins the problems in line order.
func (p *problems) err() error {
	slices.SortStableFunc(p.found, func(a, b *source.Problem) int { return cmp.Compare(a.At.Line, b.At.Line) })
	var all []error
	for _, problem := range p.found {
		all = append(all, problem)
	}
	if p.more > 0 {
		all = append(all, source.Problemf(source.Position{File: p.found[0].At.File},
			"has %d more problems: mend those above and try again", p.more))
	}
	return errors.Join(all...)
}
