package scenarios

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/traffic"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios/document"
)

type pingPongSpec struct {
	From       document.Text             `key:"from" need:"h0"`
	To         document.Text             `key:"to" need:"h1"`
	Size       setting.Value[unit.Bytes] `key:"size" bare:"B" min:"1B" max:"2GiB"`
	Iterations setting.Value[int]        `key:"iterations" min:"1" max:"10000000"`
	Every      setting.Value[unit.Time]  `key:"every" min:"1ns" max:"3600s"`
	optionsSpec
}

func (s *pingPongSpec) flows(e *entry) []traffic.Flow {
	const usualSize, usualIterations = 2 * unit.Byte, 1000 // perftest's
	e.forbid(s.Message.Origin, "message", "size is that of each message")
	e.forbid(s.Stop.Origin, "stop", "it ends after its iterations")
	e.forbid(s.QueuePairs.Origin, "qps", "one message is under way at a time")
	if s.Verb.V == traffic.Read {
		e.forbid(s.Verb.Origin, "read", "each end answers the other, so use send or write")
	}
	iterations := cmp.Or(s.Iterations.V, usualIterations)
	if s.Every.V > 0 && unit.Time(iterations-1) > (unit.MaxTime-s.Start.V)/s.Every.V {
		e.fail(s.Every.Origin.At, "the last of %d pings would start after the longest run, %s: lower every or iterations", iterations, unit.MaxTime)
	}
	if s.Size.V > largestFlow/unit.Bytes(iterations) {
		e.fail(s.Size.Origin.At, "size times iterations is above %s: lower one of the two", largestFlow)
	}
	from, hasFrom := e.nic(s.From)
	to, hasTo := e.nic(s.To)
	if !hasFrom || !hasTo || !e.joins(from, to, s.To.At) || !e.fits(2) {
		return nil
	}
	e.like.Size, e.like.Verb, e.like.Every = cmp.Or(s.Size.V, usualSize), cmp.Or(s.Verb.V, traffic.Send), s.Every.V
	e.gates += 2
	return traffic.PingPong(e.like.Between(from, to), iterations, e.gates-1)
}
