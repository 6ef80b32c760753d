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

// Add counts an earlier run in r as well. What is sensed, not counted, stays as it is.
func (r *Registers) Add(earlier *Registers) {
	r.Damaged, r.Lost = r.Damaged.Plus(earlier.Damaged), r.Lost.Plus(earlier.Lost)
	for i, e := range earlier.Queues {
		q := &r.Queues[i]
		*q = Queue{
			q.Sent.Plus(e.Sent), q.Marked + e.Marked,
			q.IngressDrops + e.IngressDrops, q.EgressDrops + e.EgressDrops, q.WatchdogDrops + e.WatchdogDrops,
			q.Shutdowns + e.Shutdowns, q.Restores + e.Restores, q.Depth,
		}
	}
	for i, e := range earlier.Pauses {
		p := &r.Pauses[i]
		*p = Pauses{p.Sent + e.Sent, p.Received + e.Received, p.ResumesSent + e.ResumesSent, p.Asked + e.Asked, p.Obeyed + e.Obeyed}
	}
	n, e := &r.RDMA, &earlier.RDMA
	*n = RDMA{
		n.MarksReceived + e.MarksReceived, n.CNPsSent + e.CNPsSent, n.CNPsHandled + e.CNPsHandled, n.CNPsIgnored + e.CNPsIgnored,
		n.OutOfSequence + e.OutOfSequence, n.NAKsReceived + e.NAKsReceived, n.Duplicates + e.Duplicates,
		n.NoReceiveBuffer + e.NoReceiveBuffer, n.RNRNAKsReceived + e.RNRNAKsReceived,
		n.Timeouts + e.Timeouts, n.RetriesExceeded + e.RetriesExceeded,
	}
}

// A Readout is all that a simulated fabric's hardware could tell at one instant.
type Readout struct {
	At    unit.Time
	Ports []Registers // by topology.PortID
	Pools [][]Pool    // by topology.NodeID, then slice
}
