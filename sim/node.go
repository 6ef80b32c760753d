package sim

import (
	"github.com/rocelab/rocelab/fabric"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A node is a switch or one NIC. While it runs it touches only its own state and the wires of its
// links. Events at the same instant go in this order: alarms, departures, then arrivals, each by port.
type node struct {
	model  model
	worker *worker  // the thread that is running it
	routes []target // of the whole fabric
	alarms alarms

	colour, place int32 // in the engine
	fabric        *fabric.Fabric
	blames        map[[2]queueID]*blame
}

// A model is what a switch and a NIC do differently.
type model interface {
	// run handles the events before horizon and returns the time of the next.
	run(horizon unit.Time) unit.Time
	prefetch(stage int) word
	// moving reports whether a frame is arriving or will be sent.
	moving() bool
	obeys(p *port, priority device.Priority) bool
	onPauseChange(now unit.Time, p *port)
	// reviewPauses lets a buffer release p's peer, or blame another root, before the pause is refreshed.
	reviewPauses(now unit.Time, p *port, priority device.Priority)
}

// blameFor returns the node's record for b's root and sender, which is b if there was none.
func (n *node) blameFor(b blame) *blame {
	key := [2]queueID{b.root, b.sender}
	if n.blames[key] == nil {
		if n.blames == nil {
			n.blames = map[[2]queueID]*blame{}
		}
		n.blames[key] = new(b)
	}
	return n.blames[key]
}
