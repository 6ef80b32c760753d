package traffic

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// MaxFlows is the most flows that a run may have, each burst counted as one.
const MaxFlows = 20_000_000

// Random returns the stream of one entry of a scenario's traffic, which no other entry disturbs.
func Random(seed uint64, entry int) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[0:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(entry))
	return rand.New(rand.NewChaCha8(key))
}

// Between returns a flow like f between two NICs. Patterns take such a flow for its size, start and style.
func (f Flow) Between(from, to topology.PortID) Flow {
	f.From, f.To = from, to
	return f
}

// Incast returns a flow from each sender to one receiver.
func Incast(like Flow, from []topology.PortID, to topology.PortID) []Flow {
	flows := make([]Flow, len(from))
	for i, sender := range from {
		flows[i] = like.Between(sender, to)
	}
	return flows
}

// Permutation has each NIC send one flow and receive one, never within its own host.
func Permutation(like Flow, g *topology.Graph, nics []topology.PortID, random *rand.Rand) ([]Flow, error) {
	perHost := map[topology.NodeID]int{}
	for _, nic := range nics {
		host := g.End(nic).Node
		if perHost[host]++; 2*perHost[host] > len(nics) {
			return nil, errors.New("one host has more than half of the NICs, so it would send to itself: list more hosts")
		}
	}
	to := slices.Clone(nics)
	random.Shuffle(len(to), func(i, j int) { to[i], to[j] = to[j], to[i] })
	for i := range nics {
		// With at most half of the NICs on this host, some pair has neither end on it.
		for !apart(g, nics[i], to[i]) {
			if j := random.IntN(len(nics)); apart(g, nics[i], to[j]) && apart(g, nics[j], to[i]) {
				to[i], to[j] = to[j], to[i]
			}
		}
	}
	flows := make([]Flow, len(nics))
	for i := range flows {
		flows[i] = like.Between(nics[i], to[i])
	}
	return flows, nil
}

func apart(g *topology.Graph, a, b topology.PortID) bool { return g.End(a).Node != g.End(b).Node }

// Split spreads each flow's payload over qps queue pairs, or over as many as it has bytes.
func Split(flows []Flow, qps int) []Flow {
	if qps == 1 {
		return flows
	}
	split := make([]Flow, 0, len(flows)*qps)
	for _, whole := range flows {
		for qp := range unit.Bytes(qps) {
			part := whole
			part.Size = (whole.Size + unit.Bytes(qps) - 1 - qp) / unit.Bytes(qps)
			if part.Size > 0 || whole.Size == Endless {
				split = append(split, part)
			}
		}
	}
	return split
}
