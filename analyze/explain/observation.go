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
	// Reason is set when the simulation lacks what the observation names.
	Reason string `json:"reason,omitempty"`
}

// observationsOf leaves out a table with no port in the topology, which any simulation would fit.
func observationsOf(s *scenarios.Scenario) (all []observation) {
	for _, o := range s.Observed {
		added := observation{Observation: o}
		if o.Saw == nil {
			added.rows = slices.DeleteFunc(slices.Clone(o.Counters), isOutside)
			if len(added.rows) == 0 {
				continue
			}
			if o.Name == filepath.Base(o.File) { // the user gave it no name
				added.Name = nameOfPattern(s, &o)
			}
		}
		all = append(all, added)
	}
	return all
}

func sentPauses(p counter.Port) bool     { return p.PauseTx.V > 0 }
func receivedPauses(p counter.Port) bool { return p.PauseRx.V > 0 }

func isOutside(p counter.Port) bool { return p.Node == "" }

// pausedOutside is true of a row whose pauses no simulation of the scenario can show.
func pausedOutside(p counter.Port) bool { return isOutside(p) && (sentPauses(p) || receivedPauses(p)) }

func nameOfPattern(s *scenarios.Scenario, table *scenarios.Observation) string {
	switch rows := table.Counters; {
	case pausesOnlyHosts(s, rows):
		return "pauses on host ports only"
	case !slices.ContainsFunc(rows, sentPauses) && !slices.ContainsFunc(rows, receivedPauses):
		return "no pauses"
	}
	return "pauses as in " + filepath.Base(table.File)
}

// pausesOnlyHosts reports whether there are pauses, and all were sent to hosts.
func pausesOnlyHosts(s *scenarios.Scenario, rows []counter.Port) bool {
	return slices.ContainsFunc(rows, sentPauses) && !slices.ContainsFunc(rows, func(row counter.Port) bool {
		return receivedPauses(row) || sentPauses(row) && (isOutside(row) || !facesHost(s, row))
	})
}

func facesHost(s *scenarios.Scenario, row counter.Port) bool {
	return s.Fabric.NICs[portID(s, row.Node, row.Port).Peer()] != nil
}

func (o *observation) match(run *result.Run) Match {
	if o.Saw == nil {
		return o.matchPattern(run)
	}
	outcome := o.Saw.Check(run)
	match := Match{Observation: o.Name, Reproduced: outcome.Passed, Measured: outcome.Reason, Reason: outcome.Reason}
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
	agrees := true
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
	pauses, received := o.pausesIn(run)
	if !slices.ContainsFunc(o.rows, sentPauses) && (pauses == 0 || slices.ContainsFunc(o.rows, receivedPauses)) {
		pauses = received
	}
	return Match{Observation: o.Name, Reproduced: agrees, Measured: output.Count(pauses)}
}

// pausesIn adds up what a run counted on the table's ports.
func (o *observation) pausesIn(run *result.Run) (sent, received int64) {
	for _, row := range o.rows {
		port := portIn(run, row.Node, row.Port)
		sent, received = sent+port.PauseTx.V, received+port.PauseRx.V
	}
	return sent, received
}
