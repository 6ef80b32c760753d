package route

import (
	"cmp"
	"encoding/binary"

	"github.com/twmb/murmur3"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/traffic"
)

// A Tuple is what ECMP hashes: the two NICs and the UDP ports.
type Tuple struct {
	From, To         topology.PortID
	FromPort, ToPort uint16
}

// Reverse returns the tuple of the flow's ACKs and CNPs, which may take another path.
func (t Tuple) Reverse() Tuple { return Tuple{t.To, t.From, t.ToPort, t.FromPort} }

// Tuples returns each flow's tuple. Queue pairs between the same NICs get successive source ports.
func Tuples(flows []traffic.Flow) []Tuple {
	const firstSourcePort, roceV2 = 10000, 4791
	tuples := make([]Tuple, len(flows))
	earlier := map[[2]topology.PortID]uint16{}
	for i, flow := range flows {
		pair := [2]topology.PortID{flow.From, flow.To}
		tuples[i] = Tuple{flow.From, flow.To, firstSourcePort + earlier[pair], cmp.Or(flow.UDPPort, roceV2)}
		earlier[pair]++
	}
	return tuples
}

// A hashKey is two IPv4 addresses and two ports, laid out as the HPCC simulator does so that the
// same seeds give the same paths.
type hashKey [12]byte

func (r *Router) hashKey(flow Tuple) (key hashKey) {
	binary.LittleEndian.PutUint32(key[0:], r.address(flow.From))
	binary.LittleEndian.PutUint32(key[4:], r.address(flow.To))
	binary.LittleEndian.PutUint16(key[8:], flow.FromPort)
	binary.LittleEndian.PutUint16(key[10:], flow.ToPort)
	return key
}

// address gives NIC i of host n the address 11.0.0.1 + 256n + i.
func (r *Router) address(nic topology.PortID) uint32 {
	address := 0x0b000001 + 256*r.number[r.fabric.End(nic).Node]
	for _, p := range r.fabric.NodeAt(nic).Ports {
		if p == nic {
			break
		}
		address++
	}
	return address
}

func (k *hashKey) pick(seed uint32, choices int) uint32 {
	if choices == 1 {
		return 0
	}
	return murmur3.SeedSum32(seed, k[:]) % uint32(choices)
}

func nodeNumber(name string, id int) uint32 {
	if number, ok := topology.TrailingNumber(name); ok {
		return uint32(number)
	}
	return uint32(id)
}

func hashSeed(sw *device.Switch, name string, number uint32, runSeed uint64) uint32 {
	if sw.HashSeed.V == device.SeedFromNumber {
		return number
	}
	return uint32(murmur3.SeedStringSum64(runSeed, name))
}
