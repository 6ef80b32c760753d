package pcie

import (
	"slices"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// An Effect is a named preset for what lies behind the link. Each is one published case, not a
// constant. It is a ceiling and not a share, so it leaves alone a port that is slower than the case was.
type Effect struct {
	Key, Name   string    // as a scenario gives it under pcie
	Write, Read unit.Rate // ceilings on the payload; zero for none
	Latency     unit.Time // added to each arrival
	// Provenance is Documented where RDMA was measured with and without the cause, and otherwise Assumed.
	Provenance source.Provenance
	Basis      string
}

// Effects returns every preset that costs something.
func Effects() []Effect {
	return []Effect{
		{"numa", "remote", 0, 0, 100 * unit.Nanosecond, source.Assumed,
			"recalled from Neugebauer et al., SIGCOMM 2018: about 100 ns, and no loss of throughput from 512 B up"},
		{"numa", "remote-epyc", 49 * unit.Gbps, 49 * unit.Gbps, 100 * unit.Nanosecond, source.Assumed,
			"open-mpi/ompi#6888: 98.9 Gb/s halved when pinned to core 0 of an EPYC; that the core was remote is inferred"},
		{"ordering", "relaxed-broadwell", 386 * unit.Mbps, 0, 0, source.Documented,
			"linux-rdma/perftest#116: about 250 times slower than 96.6 Gb/s, measured only at 4 and 8 MiB"},
		{"ordering", "strict-epyc", 150 * unit.Gbps, 0, 0, source.Documented,
			"openucx/ucx#8062: 150 Gb/s on a link of 200; ucx#9055 reports the reverse"},
		{"ordering", "strict-emerald-rapids", 128 * unit.Gbps, 0, 0, source.Documented,
			"openucx/ucx#10955: about 16 GB/s instead of over 40"},
		{"iommu", "thrashing", 160 * unit.Gbps, 160 * unit.Gbps, 330 * unit.Nanosecond, source.Assumed,
			"Farshin et al., PeerJ CS 2023: up to 20% off 200 Gb/s, with kernel networking and not RDMA; 330 ns a miss is recalled"},
	}
}

// FindEffect returns the preset of that key and name. A healthy choice has none.
func FindEffect(key, name string) (Effect, bool) {
	effects := Effects()
	i := slices.IndexFunc(effects, func(e Effect) bool { return e.Key == key && e.Name == name })
	if i < 0 {
		return Effect{}, false
	}
	return effects[i], true
}
