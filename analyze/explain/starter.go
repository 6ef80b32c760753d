package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/unit"
)

// starterScenario guesses the simplest fabric that fits the table: a port that sends pauses feeds a
// bottleneck, so those ports send to one that does not. Paths are relative to folder.
func (r *reading) starterScenario(folder string) []string {
	senders, receiver := r.starterPorts()
	rate := 100 * unit.Gbps
	if r.config != nil && len(r.config.Rates()) > 0 {
		rate = slices.Max(r.config.Rates())
	}
	lines := []string{"duration: 10ms", "topology: # guessed: one switch, a host on each port, the speed and the cable", "  links:"}
	var names []string
	for i, port := range append(senders, receiver) {
		names = append(names, fmt.Sprint("h", i))
		line := fmt.Sprintf("    - {ends: [%s, %s], rate: %v, cable: 3m}", names[i], strconv.Quote("s0:"+port.Port), rate)
		if port.Shown != nil && port.Shown.Note != "" {
			line += " # " + output.Clean(port.Shown.Note)
		}
		lines = append(lines, line)
	}
	lines = append(lines, "switch:")
	if r.platform != nil {
		lines = append(lines, "  platform: "+r.platform.Name)
	} else {
		lines = append(lines, "  platform: generic # guessed: `rocelab scenarios` lists the others")
	}
	if r.config != nil {
		lines = append(lines, "  config: "+relativePath(folder, r.config.Name))
	}
	last := len(names) - 1
	lines = append(lines, "nic: {profile: connectx} # guessed", "traffic: # guessed: the ports that pause feed one that does not",
		fmt.Sprintf("  - incast: {from: [%s], to: %s}", strings.Join(names[:last], ", "), names[last]))
	if r.table != nil {
		lines = append(lines, "observed:", "  - "+relativePath(folder, r.tableFile.Name),
			"  # - {name: few marks, saw: totals.ecn_marked < totals.data_packets / 1000, required: true}")
	}
	return lines
}

// starterPorts picks the ports that paused most as senders, and the quietest as the receiver. Ports
// that the table lacks are made up.
func (r *reading) starterPorts() (senders []counter.Port, receiver counter.Port) {
	const fewest, most = 2, 8
	ports := slices.Clone(r.table)
	for n := 1; len(ports) <= fewest; n++ {
		name := fmt.Sprint("Ethernet1/", n)
		if !slices.ContainsFunc(ports, func(p counter.Port) bool { return p.Port == name }) {
			ports = append(ports, counter.Port{Port: name})
		}
	}
	slices.SortStableFunc(ports, func(a, b counter.Port) int {
		return cmp.Or(compareCounts(b.PauseTx, a.PauseTx), compareCounts(b.PauseRx, a.PauseRx))
	})
	pausing := len(slices.DeleteFunc(slices.Clone(ports), func(p counter.Port) bool { return !sentPauses(p) }))
	count := min(max(pausing, fewest), most, len(ports)-1)
	return ports[:count:count], ports[min(max(pausing, count), len(ports)-1)]
}

func compareCounts(a, b counter.Count) int { return cmp.Compare(a.V, b.V) }

func relativePath(folder, file string) string {
	from, fromErr := filepath.Abs(folder)
	to, toErr := filepath.Abs(file)
	if relative, err := filepath.Rel(from, to); cmp.Or(fromErr, toErr, err) == nil && !filepath.IsAbs(file) {
		file = relative
	}
	return strconv.Quote(filepath.ToSlash(file))
}
