package nxos

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

func spellRamp(kmin, kmax unit.Bytes, pmax unit.Fraction, weight int) string {
	scale, word := unit.Byte, "bytes"
	if kmin%unit.KB == 0 && kmax%unit.KB == 0 {
		scale, word = unit.KB, "kbytes"
	}
	return fmt.Sprintf("random-detect minimum-threshold %d %s maximum-threshold %d %[2]s drop-probability %[4]d weight %d ecn",
		max(kmin/scale, 1), word, max(kmax/scale, 1), wholePercent(pmax), weight)
}

func wholePercent(f unit.Fraction) int { return max(int(math.Round(float64(f)*100)), 1) }

func spellHardwareRamp(group device.Group, ramps perSpeed[bareRamp]) string {
	return fmt.Sprintf("hardware random-detect min-thresh%s max-thresh%s ecn qos-group %d",
		spellSpeeds(func(i int) int64 { return ramps[i].kmin }), spellSpeeds(func(i int) int64 { return ramps[i].kmax }), group)
}

func spellPauseSizes(buffer, xoff, xon unit.Bytes) string {
	return fmt.Sprintf("buffer-size %d pause-threshold %d resume-threshold %d", buffer, xoff, xon)
}

// A stanzaList gathers interface stanzas, so that ports with the same lines share one.
type stanzaList struct {
	bodies []string
	ports  map[string][]string
}

func (l *stanzaList) add(port string, lines ...string) {
	body := strings.Join(lines, "\n")
	if l.ports == nil {
		l.ports = map[string][]string{}
	}
	if l.ports[body] == nil {
		l.bodies = append(l.bodies, body)
	}
	l.ports[body] = append(l.ports[body], port)
}

// lines gives each run of ports a stanza, as one line cannot mix ports and port-channels.
func (l *stanzaList) lines() (lines []string) {
	for _, body := range l.bodies {
		for _, run := range portRuns(l.ports[body]) {
			lines = append(append(lines, "interface "+run), strings.Split(body, "\n")...)
		}
	}
	return lines
}

// portRuns spells full port names as ranges, such as Ethernet1/1-4.
func portRuns(names []string) (runs []string) {
	var first, last port
	for _, name := range slices.SortedFunc(slices.Values(names), ComparePorts) {
		p, _, _ := cutPort(name)
		if p.stem == last.stem && p.number == last.number+1 {
			runs[len(runs)-1] = fmt.Sprint(first, "-", p.number)
		} else {
			first, runs = p, append(runs, name)
		}
		last = p
	}
	return runs
}
