package cpu

import (
	"cmp"

	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Host is the processors of one host, the RDMA application on them, and its neighbours. The
// application polls, so each of its threads always wants a whole CPU.
type Host struct {
	Cores   setting.Value[int] `key:"cores" min:"1" max:"4096"` // that the groups share; unset, one for each thread
	Threads setting.Value[int] `key:"threads" min:"1" max:"4096"`
	// Isolated gives each thread a core of its own, and leaves the rest to the neighbours.
	Isolated   setting.Value[bool]       `key:"isolated"`
	Request    setting.Value[Amount]     `key:"request" zero:"none" max:"4096"`
	Limit      setting.Value[Amount]     `key:"limit" zero:"none" min:"1m" max:"4096"`
	PerMessage setting.Value[unit.Time]  `key:"per_message" max:"1s"` // to handle a message that has arrived
	Weights    setting.Value[Conversion] `key:"weights" oneof:"shares linear quadratic"`
	Period     setting.Value[unit.Time]  `key:"period" min:"1ms" max:"1s"`
	Slice      setting.Value[unit.Time]  `key:"slice" min:"100us" max:"1s"` // a thread's turn on a contended CPU
	Tick       Interrupts                `key:"tick"`
	IRQ        Interrupts                `key:"irq"`
	Neighbours []Neighbour
}

// weight lets a request default to the limit, as Kubernetes does.
func (h *Host) weight(request, limit setting.Value[Amount]) int64 {
	if !request.IsSet() {
		request = limit
	}
	return h.Weights.V.Weight(request.V)
}

// Interrupts take the application's CPU once in each span of Every: a tick on the beat, an IRQ at random.
type Interrupts struct {
	Every setting.Value[unit.Time] `key:"every" zero:"never" min:"2us" max:"3600s"`
	Takes setting.Value[unit.Time] `key:"takes" min:"1ns" max:"1s"`
}

// A Neighbour is another pod on the same processors, or Count alike.
type Neighbour struct {
	Name    string
	Count   setting.Value[int]    `key:"count" min:"0" max:"256"` // unset, one
	Request setting.Value[Amount] `key:"request" zero:"none" max:"4096"`
	Limit   setting.Value[Amount] `key:"limit" zero:"none" min:"1m" max:"4096"`
	Demand  setting.Value[Amount] `key:"demand" max:"4096"` // outside its bursts
	Burst   Burst                 `key:"burst"`
}

// MostNeighbours bounds a host's pods, since each of their changes divides the processors anew.
const MostNeighbours = 256

// Pods returns how many pods n stands for.
func (n *Neighbour) Pods() int {
	if n.Count.IsSet() {
		return n.Count.V
	}
	return 1
}

// A Burst raises a neighbour's demand once in each span of Every, at a random time.
type Burst struct {
	Demand setting.Value[Amount]    `key:"demand" max:"4096"`
	Every  setting.Value[unit.Time] `key:"every" zero:"never" min:"1ms" max:"3600s"`
	Lasts  setting.Value[unit.Time] `key:"lasts" min:"1us" max:"3600s"`
	// Correlated bursts of the same Every come together, on every host.
	Correlated setting.Value[bool] `key:"correlated"`
}

// Capacity returns the CPUs that the application and its neighbours have between them.
func (h *Host) Capacity() Amount { return One * Amount(cmp.Or(h.Cores.V, h.Threads.V)) }

// Peaks returns the claim of the application, then of each neighbouring pod, at its busiest.
func (h *Host) Peaks() []Claim {
	claims := []Claim{{h.weight(h.Request, h.Limit), One * Amount(h.Threads.V), h.Limit.V}}
	for i := range h.Neighbours {
		n := &h.Neighbours[i]
		peak := Claim{h.weight(n.Request, n.Limit), n.Demand.V, n.Limit.V}
		if n.Burst.Every.V > 0 {
			peak.Demand = max(peak.Demand, n.Burst.Demand.V)
		}
		for range n.Pods() {
			claims = append(claims, peak)
		}
	}
	return claims
}
