package nic

import (
	"math/bits"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const qosQuery kind = "mlnx_qos"

type qosState struct {
	// begun is whether the output has a line that promises a PFC table, and last is its latest such line.
	begun bool
	last  source.Position
	// listed has a bit for each DSCP in priorityOf.
	priorityOf seen.Fact[[device.DSCPs]device.Priority]
	listed     uint64
	buffers    seen.Fact[[]uint64]
	queue      seen.Fact[int]
}

var qosLayouts = []layout{
	line(qosQuery, opens, `DCBX mode: (OS|Firmware) controlled`, func(r *reader, m []string) {
		r.nic().FirmwareDCBX = here(r, m[1] == "Firmware")
		beginQoS(r, m)
	}),
	line(qosQuery, stands, `Priority trust state: (pcp|dscp)`, func(r *reader, m []string) {
		r.enter(qosQuery, r.block.about, "trust")
		r.nic().TrustsDSCP = here(r, m[1] == "dscp")
	}),
	line(qosQuery, stands, `dscp2prio mapping:|PFC configuration:`, beginQoS),
	line(qosQuery, stands, `prio:([0-7]) dscp:(.*)`, readDSCPs),
	line(qosQuery, stands, `Receive buffer size \(bytes\): ?([\d, ]*).*`, func(r *reader, m []string) {
		if sizes := r.perPriority("the list of buffer sizes", strings.ReplaceAll(m[1], ",", " "), 32); sizes != nil {
			r.block.qos.buffers = here(r, sizes)
		}
	}),
	line(qosQuery, follows, `Cable len: (\d+)`, func(r *reader, m []string) {
		if metres, ok := r.number("the cable length", m[1], 16); ok {
			r.nic().CableMetres = here(r, int(metres))
		}
	}),
	line(qosQuery, follows, `enabled( [\d ]*)?`, readEnabled),
	line(qosQuery, follows, `buffer( [\d ]*)?`, readBuffers),
	line(qosQuery, stands, `tc: ([0-7]) ratelimit: .*`, func(r *reader, m []string) { r.block.qos.queue = here(r, int(priority(m[1]))) }),
	line(qosQuery, follows, `(?:priority|up): ([0-7])`, func(r *reader, m []string) {
		if queue := r.block.qos.queue; queue.Known {
			put(&r.nic().QueueOf, priority(m[1]), here(r, queue.V))
		}
	}),
}

func beginQoS(r *reader, _ []string) { r.block.qos.begun, r.block.qos.last = true, r.at }

func readDSCPs(r *reader, m []string) {
	q := &r.block.qos
	if q.last = r.at; !q.priorityOf.Known {
		q.priorityOf = here(r, q.priorityOf.V)
	}
	for digits := range strings.FieldsSeq(strings.ReplaceAll(m[2], ",", " ")) {
		if dscp, ok := r.number("a DSCP", digits, 6); ok {
			q.priorityOf.V[dscp] = priority(m[1])
			q.listed |= 1 << dscp
		}
	}
}

// perPriority reads a row of eight numbers, or returns nil.
func (r *reader) perPriority(name, row string, bits int) []uint64 {
	fields := strings.Fields(row)
	if len(fields) != device.Priorities {
		r.block.qos.begun = false // one problem is enough
		r.problem("%s has %d values, not 8, so the output is cut off or changed: save all of it", name, len(fields))
		return nil
	}
	values := make([]uint64, len(fields))
	for i, digits := range fields {
		var ok bool
		if values[i], ok = r.number("a value in "+name, digits, bits); !ok {
			return nil
		}
	}
	return values
}

func readEnabled(r *reader, m []string) {
	row := r.perPriority("the row of PFC priorities", m[1], 1)
	if row == nil {
		return
	}
	var enabled device.PrioritySet
	for p, on := range row {
		enabled |= device.PrioritySet(on << p)
	}
	r.enter(qosQuery, r.block.about, "enabled")
	r.nic().PFCPriorities = here(r, enabled)
}

func readBuffers(r *reader, m []string) {
	for p, buffer := range r.perPriority("the row of buffers", m[1], 3) {
		if sizes := r.block.qos.buffers; sizes.Known {
			put(&r.nic().BufferOf, device.Priority(p), seen.Shown(unit.Bytes(sizes.V[buffer]), sizes.At))
		}
	}
}

func (r *reader) finishQoS(b *block) {
	q := &b.qos
	whole := b.nic.PFCPriorities.Known && !r.command.filtered
	// A DSCP that has been deleted from the map is not listed, and takes priority 0.
	if bits.OnesCount64(q.listed) == device.DSCPs || whole && q.listed != 0 {
		b.nic.PriorityOf, b.shown = q.priorityOf, true
	}
	if q.begun && !whole && !r.command.filtered {
		r.problemAt(q.last, "the output of mlnx_qos ends before its row of PFC priorities, so it is cut off: save all of it")
	}
}
