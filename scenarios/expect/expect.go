// Package expect checks claims about a run, such as totals.fct_p99 < 2ms. Start at Compile.
//
// expr-lang/expr parses the text (parse.go). Its own checker and machine know nothing of units or of
// unknown values, so one walk over its tree checks both and returns a function for each node
// (compile.go, with names.go, parts.go, operators.go and lists.go).
package expect

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/sim/result"
)

// An Expectation is a checked claim. It is safe for concurrent use.
type Expectation struct {
	Text string // as written
	At   source.Position
	// Windows are the spans that a run must sum up for it.
	Windows []result.Span
	claim   operand
	terms   []term
	names   []string
}

// An Outcome is how a claim fared in one run.
type Outcome struct {
	Text     string `json:"text"`
	Passed   bool   `json:"passed"`
	Measured []Term `json:"measured"`
	// Reason is set when the claim failed for want of data.
	Reason string `json:"reason,omitempty"`
}

// A Term is one thing that a claim measures.
type Term struct {
	Name string `json:"name"` // such as totals.fct_p99
	Text string `json:"text"` // such as 1.234ms, "3 of 4" or unknown
	// Value is in Unit: us, bytes, gbps or none. Only a single number has one.
	Value counter.Reading[float64] `json:"value"`
	Unit  string                   `json:"unit,omitempty"`
}

// Compile checks a claim whose text starts at the given position. The error is a *source.Problem.
func Compile(text string, at source.Position) (*Expectation, error) {
	c := &compiler{text: text, at: at}
	tree, err := c.parse()
	if err != nil {
		return nil, err
	}
	claim, err := c.compile(tree)
	switch {
	case err != nil:
		return nil, err
	case claim.kind != truth:
		return nil, source.Problemf(at, "%s is %s, not a claim: compare it with something, as in totals.drops == 0",
			claim.text, claim.noun())
	case len(c.names) == 0:
		return nil, source.Problemf(at, "%s measures nothing: name a result, as in totals.drops == 0", claim.text)
	}
	return &Expectation{strings.TrimSpace(text), at, c.windows, claim, c.terms, c.names}, nil
}

// Check tests the claim on a run. A claim that needs a value which the run lacks fails.
func (e *Expectation) Check(run *result.Run) Outcome {
	outcome := Outcome{Text: e.Text, Measured: e.Terms(run)}
	if v, err := e.claim.eval(scope{run: run}); err != nil {
		outcome.Reason = err.Error()
	} else {
		outcome.Passed = v.truth
	}
	return outcome
}

// Terms returns what the claim measures, in the order written.
func (e *Expectation) Terms(run *result.Run) []Term {
	measured := make([]Term, len(e.terms))
	for i, t := range e.terms {
		measured[i] = t.measure(scope{run: run})
	}
	return measured
}

// Names reports whether the claim reads a field with this JSON name, such as end_reason.
func (e *Expectation) Names(field string) bool { return slices.Contains(e.names, field) }

// Summary puts the measured terms on one line, after the reason for having no data if there is one.
func (o Outcome) Summary() string {
	if o.Reason != "" {
		return "no data: " + o.Reason
	}
	parts := make([]string, len(o.Measured))
	for i, t := range o.Measured {
		parts[i] = t.Name + " = " + t.Text
	}
	return strings.Join(parts, ", ")
}

// A scope is what names refer to: the run, and inside a function over a list, the current item.
type scope struct {
	run  *result.Run
	item value
}

// A value has the one field set that its operand's kind calls for.
type value struct {
	number float64 // picoseconds, bytes or bits a second; exact up to 2^53, which is past unit.MaxTime
	truth  bool
	word   string
	record reflect.Value // or a list of the run's, which may be too long to copy
	items  []value       // a list that was worked out
}

func (v value) length() int {
	if v.record.IsValid() {
		return v.record.Len()
	}
	return len(v.items)
}

func (v value) item(i int) value {
	if v.record.IsValid() {
		return valueOf(v.record.Index(i))
	}
	return v.items[i]
}
