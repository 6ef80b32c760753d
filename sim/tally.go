package sim

import (
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A tally counts frames and their bytes.
type tally struct {
	frames int64
	bytes  unit.Bytes
}

func (t *tally) add(size uint16) {
	t.frames++
	t.bytes += unit.Bytes(size)
}

// losses count what one queue or ingress dropped.
type losses struct {
	tally
	byCause counter.DropCount
}

func (l *losses) add(cause counter.DropCause, size uint16) {
	if l.byCause == nil {
		l.byCause = counter.DropCount{}
	}
	l.byCause[cause]++
	l.tally.add(size)
}

// A gauge is a level and its peak.
type gauge struct {
	level, peak unit.Bytes
	earlierPeak unit.Bytes // before the last sample
}

func (g *gauge) raise(by unit.Bytes) {
	g.level += by
	g.peak = max(g.peak, g.level)
}

func (g *gauge) highest() unit.Bytes { return max(g.peak, g.earlierPeak) }

// restart begins a new sample.
func (g *gauge) restart() { g.earlierPeak, g.peak = g.highest(), g.level }
