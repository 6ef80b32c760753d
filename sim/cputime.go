package sim

import (
	"math"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// cpuTimes returns what each host's kernel would have counted by now.
func (s *Simulation) cpuTimes(now unit.Time) (times [][]counter.CPUTime) {
	if len(s.Fabric.CPUs) == 0 || now == 0 {
		return nil
	}
	times = make([][]counter.CPUTime, len(s.Fabric.Nodes))
	for id := range times {
		host := s.Fabric.CPUs[topology.NodeID(id)]
		if host == nil {
			continue
		}
		for _, u := range host.Usage(s.Seed, s.Fabric.Nodes[id].Name, 0, now) {
			micros := func(times float64) int64 { return int64(math.Round(times * now.Microseconds())) }
			t := counter.CPUTime{Used: micros(u.Used), Periods: u.Periods, Throttles: u.Throttles, Throttled: int64(u.ThrottledCPUs / float64(unit.Microsecond))}
			if u.Wanted > 0 {
				t.Waited = micros(1 - u.Used/u.Wanted)
			}
			times[id] = append(times[id], t)
		}
	}
	return times
}
