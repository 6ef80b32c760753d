package mirror

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Moment is a fabric's counters, and what its devices say of the time.
type Moment struct {
	Readout *counter.Readout
	Uptime  time.Duration
	Notice  string // by which each device says that it is simulated
}

// A View is one device at one moment. It is not safe for concurrent use.
type View struct {
	*Device
	Uptime time.Duration
	Notice string

	// It copies its own ports' registers and their peers', so as not to keep a whole fabric's in memory.
	registers map[topology.PortID]*counter.Registers
	pools     []counter.Pool
	cpuTimes  []counter.CPUTime // nil at rest
	at        unit.Time

	sw      *seen.Switch // each is made when it is first needed
	host    *seen.Host
	onePort string
}

// At returns the device as it is at a moment.
func (d *Device) At(moment Moment) *View {
	v := &View{
		Device: d, Uptime: moment.Uptime, Notice: moment.Notice, pools: moment.Readout.Pools[d.node],
		registers: make(map[topology.PortID]*counter.Registers, 2*len(d.ports)),
	}
	if v.at = moment.Readout.At; moment.Readout.CPUs != nil {
		v.cpuTimes = moment.Readout.CPUs[d.node]
	}
	for _, p := range d.ports {
		v.registers[p], v.registers[p.Peer()] = new(moment.Readout.Ports[p]), new(moment.Readout.Ports[p.Peer()])
	}
	return v
}

// OfPort returns a switch that shows the counters of one port alone, or nil if it has none of that name.
func (v *View) OfPort(name string) *View {
	narrow, sw := *v, *v.shown()
	i := slices.IndexFunc(sw.Ports, func(port *seen.SwitchPort) bool { return port.Name == name })
	if i < 0 {
		return nil
	}
	sw.Ports, narrow.sw, narrow.onePort = sw.Ports[i:i+1], &sw, name
	return &narrow
}

func (v *View) shown() *seen.Switch {
	if v.sw == nil {
		v.sw = v.Switch()
	}
	return v.sw
}

// Commands lists what Reply answers, apart from the forms with `| json` and other patterns of files.
func (v *View) Commands() []string {
	if v.Kind == capture.Linux {
		return append(nic.Tools(v.Host()), uptimeCommand, "grep -r . /sys")
	}
	return append(nxshow.Commands(v.shown()), nxos.ShowCommands...)
}

// TellsTime is true of the commands whose replies hold the Notice.
func TellsTime(command string) bool { return command == uptimeCommand || command == nxcli.ShowVersion }

const uptimeCommand = "cat /proc/uptime"

// Reply answers a command that is written out in full. It is not known if the device lacks the command.
func (v *View) Reply(command string) (reply string, known bool) {
	if v.Kind == capture.Linux {
		return v.hostReply(command)
	}
	if reply, known = v.running.Show(command, v.onePort); known {
		return reply, true
	}
	if reply, known = nxshow.Write(command, v.shown()); command == nxcli.ShowVersion {
		reply += "\n" + v.Notice + "\n"
	}
	return reply, known
}

func (v *View) hostReply(command string) (string, bool) {
	if command == uptimeCommand {
		return fmt.Sprintf("%.2f 0.00\n%s\n", v.Uptime.Seconds(), v.Notice), true
	}
	if v.host == nil {
		v.host = v.Host()
	}
	words := strings.Fields(command)
	if len(words) < 2 || words[0] != "grep" && words[0] != "cat" {
		return nic.Write(strings.Join(words, " "), v.host)
	}
	var out strings.Builder
	for _, file := range slices.Concat(v.systemFiles(), nic.Files(v.host)) {
		if !slices.ContainsFunc(words[1:], func(pattern string) bool { return covers(pattern, file.Path) }) || !includes(words, file.Path) {
			continue
		}
		if words[0] == "grep" {
			out.WriteString(file.Path + ":")
		}
		out.WriteString(file.Line + "\n")
	}
	return out.String(), true
}

// includes follows grep's --include, which leaves out every other name.
func includes(words []string, file string) bool {
	hasNone := true
	for _, word := range words {
		if pattern, found := strings.CutPrefix(word, "--include="); found {
			if matches, _ := path.Match(strings.Trim(pattern, `'"`), path.Base(file)); matches {
				return true
			}
			hasNone = false
		}
	}
	return hasNone
}

// covers reports whether a shell's pattern matches a file or a folder above it.
func covers(pattern, file string) bool {
	literal := pattern
	if wild := strings.IndexAny(pattern, `*?[\`); wild >= 0 {
		literal = pattern[:wild]
	}
	if !strings.HasPrefix(literal, "/") || !strings.HasPrefix(file, strings.TrimSuffix(literal, "/")) {
		return false
	}
	// No wildcard matches a slash, so only the folder at the pattern's own depth can match.
	pattern = path.Clean(pattern)
	for range strings.Count(file, "/") - strings.Count(pattern, "/") {
		file = file[:strings.LastIndexByte(file, '/')]
	}
	matches, _ := path.Match(pattern, file)
	return matches
}
