package sim

import (
	"math/rand/v2"
	"strconv"

	"github.com/twmb/murmur3"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/topology"
)

// dice are one entity's random stream.
type dice struct{ source rand.PCG }

// uniform returns a number from 0 up to 1.
func (d *dice) uniform() float64 { return float64(d.source.Uint64()>>11) / (1 << 53) }

func (d *dice) roll(probability float64) bool { return d.uniform() < probability }

// newDice derives a stream from the seed and a port's name, so that adding a node leaves the others' alone.
func (s *Simulation) newDice(purpose string, p topology.PortID, g device.Group) dice {
	hi, lo := murmur3.SeedStringSum128(s.Seed, s.Seed, purpose+s.Fabric.PortName(p)+"/"+strconv.Itoa(int(g)))
	return dice{*rand.NewPCG(hi, lo)}
}
