package result

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
)

func (r *Run) portOf(q Queue) *counter.Port {
	return &r.Ports[slices.IndexFunc(r.Ports, func(p counter.Port) bool { return p.Node == q.Node && p.Port == q.Port })]
}

// ClassAt returns the counters of the switch queue that is root. For a NIC all of them are unknown.
func (r *Run) ClassAt(root PauseRoot) *counter.Class {
	// Two groups may share the priority; the one that backed up is meant.
	classes, deepest := r.portOf(root.Queue).Priorities, &counter.Class{}
	for i := range classes {
		if c := &classes[i]; c.Priority == root.Priority && c.Group.Known && c.QueueMax.V >= deepest.QueueMax.V {
			deepest = c
		}
	}
	return deepest
}

// MarksFirst reports whether root had marked a packet by the time that it first caused a pause.
// The totals cannot tell, as another queue may have marked long before.
func (r *Run) MarksFirst(root PauseRoot) bool {
	mark := r.ClassAt(root).FirstMark
	return mark.Known && mark.V <= root.FirstPause
}

// Matters is false of a root with under a tenth of the pauses, which is not what the user is asking about.
func (r *Run) Matters(root PauseRoot) bool { return 10*root.PauseFrames >= r.Totals.PauseFrames }

// SendsIntoDeadLink is true of a queue whose marks are lost with its frames, so that they say nothing of its senders.
func (r *Run) SendsIntoDeadLink(root PauseRoot) bool {
	port := r.portOf(root.Queue)
	return 2*port.DropsBy[counter.DropLink] > port.TxPackets.V
}
