package counter

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Registers are what the hardware of one simulated port could count or sense, and nothing that only a
// simulation knows. Port is the account that a run gives.
type Registers struct {
	Down bool
	// Queues are by group on a switch, and by priority on a NIC.
	Queues [device.Groups]Queue
	Pauses [device.Priorities]Pauses
	// Damaged frames arrived with a bad checksum. Lost ones were sent into a link that had failed.
	Damaged, Lost Traffic
	RDMA          RDMA // zero on a switch
}

// Traffic is a number of frames and their size, from the Ethernet header to the FCS.
type Traffic struct {
	Packets int64
	Bytes   unit.Bytes
}

// Plus returns the sum.
func (t Traffic) Plus(u Traffic) Traffic { return Traffic{t.Packets + u.Packets, t.Bytes + u.Bytes} }

// A Queue holds the registers of one class of a port.
type Queue struct {
	Sent                                     Traffic
	Marked                                   int64
	IngressDrops, EgressDrops, WatchdogDrops int64
	Shutdowns, Restores                      int64
	Depth                                    unit.Bytes // now
}

// Pauses are those of one priority. Resumes are counted apart.
type Pauses struct {
	Sent, Received, ResumesSent int64
	Asked, Obeyed               unit.Time // how long it told its peer to wait, and waited itself
}

// RDMA holds the counts of a NIC's transport and congestion control.
type RDMA struct {
	MarksReceived, CNPsSent, CNPsHandled, CNPsIgnored int64
	OutOfSequence, NAKsReceived, Duplicates           int64
	NoReceiveBuffer, RNRNAKsReceived                  int64
	Timeouts, RetriesExceeded                         int64
}

// A Pool is the use of the shared part of one slice of a buffer.
type Pool struct{ Size, Used, Peak unit.Bytes }

// A CPUTime is what a kernel counts for one control group. Its times are in microseconds.
type CPUTime struct {
	Used, Throttled    int64 // summed over CPUs
	Waited             int64 // by its average thread
	Periods, Throttles int64
}

// A Readout is all that a simulated fabric's hardware could tell at one instant.
type Readout struct {
	At    unit.Time
	Ports []Registers // by topology.PortID
	Pools [][]Pool    // by topology.NodeID, then slice
	// CPUs holds, by topology.NodeID, a host's application and then each of its neighbours. It is nil if none is modelled.
	CPUs [][]CPUTime
}

// Add counts an earlier run in r as well, so many times. What is sensed, not counted, stays as it is.
func (r *Readout) Add(earlier *Readout, times int64) {
	for p := range r.Ports {
		r.Ports[p].add(&earlier.Ports[p], times)
	}
	if r.CPUs == nil && earlier.CPUs != nil {
		r.CPUs = make([][]CPUTime, len(earlier.CPUs))
	}
	for node, groups := range earlier.CPUs {
		if r.CPUs[node] == nil && groups != nil {
			r.CPUs[node] = make([]CPUTime, len(groups))
		}
		for i, e := range groups {
			t := &r.CPUs[node][i]
			*t = CPUTime{t.Used + times*e.Used, t.Throttled + times*e.Throttled, t.Waited + times*e.Waited, t.Periods + times*e.Periods, t.Throttles + times*e.Throttles}
		}
	}
	for node, pools := range r.Pools {
		for i := range pools {
			pools[i].Peak = max(pools[i].Peak, earlier.Pools[node][i].Peak)
		}
	}
}

func (r *Registers) add(earlier *Registers, k int64) {
	traffic := func(t, e Traffic) Traffic { return t.Plus(Traffic{k * e.Packets, unit.Bytes(k) * e.Bytes}) }
	r.Damaged, r.Lost = traffic(r.Damaged, earlier.Damaged), traffic(r.Lost, earlier.Lost)
	for i, e := range earlier.Queues {
		q := &r.Queues[i]
		*q = Queue{
			traffic(q.Sent, e.Sent), q.Marked + k*e.Marked,
			q.IngressDrops + k*e.IngressDrops, q.EgressDrops + k*e.EgressDrops, q.WatchdogDrops + k*e.WatchdogDrops,
			q.Shutdowns + k*e.Shutdowns, q.Restores + k*e.Shutdowns, q.Depth, // a run starts with every queue open
		}
	}
	for i, e := range earlier.Pauses {
		p := &r.Pauses[i]
		*p = Pauses{
			p.Sent + k*e.Sent, p.Received + k*e.Received, p.ResumesSent + k*e.ResumesSent,
			p.Asked + unit.Time(k)*e.Asked, p.Obeyed + unit.Time(k)*e.Obeyed,
		}
	}
	n, e := &r.RDMA, &earlier.RDMA
	*n = RDMA{
		n.MarksReceived + k*e.MarksReceived, n.CNPsSent + k*e.CNPsSent, n.CNPsHandled + k*e.CNPsHandled, n.CNPsIgnored + k*e.CNPsIgnored,
		n.OutOfSequence + k*e.OutOfSequence, n.NAKsReceived + k*e.NAKsReceived, n.Duplicates + k*e.Duplicates,
		n.NoReceiveBuffer + k*e.NoReceiveBuffer, n.RNRNAKsReceived + k*e.RNRNAKsReceived,
		n.Timeouts + k*e.Timeouts, n.RetriesExceeded + k*e.RetriesExceeded,
	}
}
