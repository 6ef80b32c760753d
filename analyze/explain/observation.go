package explain

import (
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim/result"
)

// An observation is something seen on the real fabric, which a simulation may or may not reproduce.
type observation struct {
	scenarios.Observation
	rows []counter.Port // those of a counter table that are ports of the scenario
}

// A Match is how one simulation fared against one observation.
type Match struct {
	Observation string `json:"observation"`
	Reproduced  bool   `json:"reproduced"`
	// Measured is the simulated figure that decides it; empty when its condition never arose.
	Measured string `json:"measured"`
	Workload string `json:"workload,omitempty"`
}

func observationsOf(s *scenarios.Scenario) (all []observation) {
	for _, o := range s.Observed {
		added := observation{Observation: o}
		if o.Saw == nil {
			added.rows = slices.DeleteFunc(slices.Clone(o.Counters), func(p counter.Port) bool { return p.Node == "" })
			added.Name = nameOfPattern(s, added.rows, o.File)
		} else if o.Name == "" {
			added.Name = o.Saw.Text
		}
		all = append(all, added)
	}
	return all
}

func sentPauses(p counter.Port) bool     { return p.PauseTx.V > 0 }
func receivedPauses(p counter.Port) bool { return p.PauseRx.V > 0 }

func nameOfPattern(s *scenarios.Scenario, rows []counter.Port, file string) string {
	switch {
	case slices.ContainsFunc(rows, receivedPauses):
	case !slices.ContainsFunc(rows, sentPauses):
		return "no pauses"
	case pausesOnlyHosts(s, rows):
		return "pauses on host ports only"
	}
	return "pauses as in " + filepath.Base(file)
}

func pausesOnlyHosts(s *scenarios.Scenario, rows []counter.Port) bool {
	return !slices.ContainsFunc(rows, func(row counter.Port) bool { return sentPauses(row) && !facesHost(s, row) })
}

func facesHost(s *scenarios.Scenario, row counter.Port) bool {
	return s.Fabric.NICs[portID(s, row.Node, row.Port).Peer()] != nil
}

func (o *observation) match(run *result.Run) Match {
	if o.Saw == nil {
		return o.matchPattern(run)
	}
	outcome := o.Saw.Check(run)
	match := Match{Observation: o.Name, Reproduced: outcome.Passed, Measured: outcome.Reason}
	if len(outcome.Measured) > 0 {
		term := outcome.Measured[0]
		match.Measured = term.Text
		if term.Value.Known {
			match.Measured = shortTerm(term)
		}
	}
	return match
}

// matchPattern compares which ports paused, not how often: a table's counts add up runs of unknown
// length and direction. A silent port must stay silent, and some port that paused must pause.
func (o *observation) matchPattern(run *result.Run) Match {
	agrees, pauses := true, int64(0)
	for _, count := range []func(*counter.Port) counter.Count{
		func(p *counter.Port) counter.Count { return p.PauseTx },
		func(p *counter.Port) counter.Count { return p.PauseRx },
	} {
		var seen, echoed bool
		for i := range o.rows {
			row := &o.rows[i]
			shown, simulated := count(row), count(portIn(run, row.Node, row.Port)).V
			seen, echoed = seen || shown.V > 0, echoed || shown.V > 0 && simulated > 0
			agrees = agrees && (shown != counter.Of[int64](0) || simulated == 0)
		}
		agrees = agrees && seen == echoed
	}
	for _, row := range o.rows {
		pauses += portIn(run, row.Node, row.Port).PauseTx.V
	}
	return Match{Observation: o.Name, Reproduced: agrees, Measured: output.Count(pauses)}
}
