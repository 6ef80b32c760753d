package collect

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A Tally follows the counters of a capture's devices from snapshot to snapshot. It keeps only each
// command's latest reply, and a host's first, so its size does not depend on their number. The zero Tally is ready.
type Tally struct {
	dir            string
	snapshots      int
	devices        []*tallied
	byName         map[string]*tallied
	notes, skipped []source.Problem
}

// A Growth is what one device's counters grew by between two snapshots.
type Growth struct {
	Device string
	Kind   capture.Kind
	At     time.Time // when they were last read
	// Timing's Interval is unknown when nothing can be told, and Unknown then says why.
	seen.Timing
	Unknown string
	Ports   []PortCounts // a count whose growth cannot be told is absent
}

// PortCounts are those of a switch's port or a host's NIC.
type PortCounts struct {
	Name   string
	Counts seen.Counts
}

// A tallied is one device.
type tallied struct {
	name string
	kind capture.Kind
	pace capture.Pace
	// feeds are in order of preference: the command line, which shows more, and SNMP.
	feeds            [2]feed
	rounds, failures int
	firstError       string
	firstErrorAt     source.Position
}

// A feed is a device's replies by one way. The ways fail apart, so their counters are followed apart.
type feed struct {
	latest []answer // one for each command, oldest first
	first  []answer // the first of each listing of a host's files, once it has a later one
	meter  meter
}

// An answer is a reply as a file.
type answer struct {
	file             text.File // without text if the reply is unknown
	command, unknown string
	at               time.Time
	round            int
	isOfSystem       bool // it lists files of /proc and /sys, which no other reader need look at
}

// Add takes the next snapshot, and returns each of its devices' growth since it was last read.
func (t *Tally) Add(s capture.Snapshot) []Growth {
	if t.snapshots++; s.Folder == "" {
		s = s.Filed()
		s.Folder = capture.FolderName(t.snapshots)
	}
	if t.byName == nil {
		t.byName = map[string]*tallied{}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	step, isIn := make([]Growth, 0, len(s.Devices)), map[string]bool{}
	for _, device := range s.Devices {
		if isIn[device.Name] {
			continue
		}
		d := t.byName[device.Name]
		if d == nil {
			d = &tallied{name: device.Name, kind: device.Kind}
			t.byName[d.name], t.devices = d, append(t.devices, d)
		}
		isIn[d.name], step = true, append(step, Growth{})
		growth := &step[len(step)-1]
		group.Go(func() error { *growth = d.add(device, s.Folder); return nil })
	}
	_ = group.Wait() // none fails
	return step
}

func (d *tallied) add(device capture.Device, folder string) Growth {
	d.rounds, d.pace = d.rounds+1, cmp.Or(d.pace, device.Pace())
	if device.Error != "" {
		if d.failures++; d.failures == 1 {
			d.firstError, d.firstErrorAt = device.Error, source.Position{File: folder}
		}
	}
	var readAt time.Time
	clocks := d.clocks(device)
	for _, reply := range device.Replies {
		a := answer{file: text.File{Name: folder}, command: reply.Command, unknown: reply.Unknown, at: reply.At, round: d.rounds}
		if at, own := clocks[reply.Via]; own {
			a.at, readAt = at, reply.At
		}
		if reply.Text != "" {
			a.file = text.File{Name: filepath.Join(folder, reply.File), Text: device.Content(reply)}
			a.isOfSystem = d.kind == capture.Linux && sysroot.HoldsText(a.file)
		}
		if reply.Via == capture.SNMP {
			d.feeds[1].keep(a)
		} else {
			d.feeds[0].keep(a)
		}
	}
	var spans []span
	for i := range d.feeds {
		f := &d.feeds[i]
		spans = append(spans, f.meter.add(d.read(f), device.Error != "", d.pace != 0))
	}
	step, _ := joined(spans)
	growth := Growth{Device: d.name, Kind: d.kind, At: cmp.Or(readAt, step.at), Timing: d.timing(step, source.Position{File: folder}), Ports: step.ports}
	if !growth.Interval.Known {
		growth.Ports, growth.Unknown = nil, cmp.Or(spans[0].unknown, spans[1].unknown, device.Error, "it shows no counters")
	}
	return growth
}

// clocks returns the times that a simulated device gives, which may lag the capture's, in seconds at its pace.
func (d *tallied) clocks(device capture.Device) map[capture.Via]time.Time {
	if d.pace == 0 {
		return nil
	}
	clocks := map[capture.Via]time.Time{}
	for _, via := range []capture.Via{capture.SSH, capture.SNMP} {
		if now, known := device.Clock(via); known {
			clocks[via] = time.Unix(0, int64(math.Round(float64(now)/float64(d.pace)*float64(time.Second))))
		}
	}
	return clocks
}

// keep lets no refusal replace what a command once showed.
func (f *feed) keep(a answer) {
	if i := slices.IndexFunc(f.latest, func(old answer) bool { return old.command == a.command }); i >= 0 {
		if a.unknown != "" && f.latest[i].file.Text != "" {
			return
		}
		if old := f.latest[i]; old.isOfSystem && !slices.ContainsFunc(f.first, func(first answer) bool { return first.command == a.command }) {
			f.first = append(f.first, old)
		}
		f.latest = slices.Delete(f.latest, i, i+1)
	}
	f.latest = append(f.latest, a)
}

func (f *feed) files() (files []text.File) {
	for _, a := range f.latest {
		if a.file.Text != "" && !a.isOfSystem {
			files = append(files, a.file)
		}
	}
	return files
}

// systemFiles returns the first and the latest listings of a host's /proc and /sys.
func (f *feed) systemFiles() (pieces []*piece) {
	for _, a := range slices.Concat(f.first, f.latest) {
		if a.isOfSystem {
			pieces = append(pieces, &piece{reader: hostFiles, file: a.file})
		}
	}
	return pieces
}

// read returns the counters that a feed gave in this round. Faults are reported when the Lab is made.
func (d *tallied) read(f *feed) reading {
	r := reading{round: d.rounds, answers: map[string]answer{}}
	for _, a := range f.latest {
		if a.round == d.rounds && a.file.Text != "" {
			r.answers[a.file.Name] = a
		}
	}
	var sw Switch
	switch {
	case len(r.answers) == 0:
	case d.kind == capture.Linux: // earlier replies may name the NICs
		var host seen.Host
		useful := feed{latest: slices.DeleteFunc(slices.Clone(f.latest), func(a answer) bool { return nic.ListsParameters(a.command) })}
		_ = readNIC(useful.files(), &host)
		for _, n := range host.NICs {
			r.ports = append(r.ports, &seen.SwitchPort{Name: NICName(n), Counts: n.Counts})
		}
		sw.Uptime = hostUptime(r.answers)
	case f == &d.feeds[1]: // and the ports
		_ = readWalks(f.files(), &sw)
	default:
		for _, a := range f.latest {
			if a.round == d.rounds && a.file.Text != "" {
				_ = nxshow.Read(a.file, &sw.Switch)
			}
		}
	}
	r.ports, r.uptime = slices.Concat(r.ports, sw.Ports, sw.Internal), sw.Uptime
	return r
}

func hostUptime(answers map[string]answer) seen.Fact[time.Duration] {
	for name, a := range answers {
		var seconds float64
		if _, reply, _ := strings.Cut(a.file.Text, "\n"); a.command == "cat /proc/uptime" {
			if _, err := fmt.Sscan(reply, &seconds); err == nil {
				return seen.Shown(time.Duration(seconds*float64(time.Second)), source.Position{File: name})
			}
		}
	}
	return seen.Fact[time.Duration]{}
}

// timing puts a span's length in the device's own time.
func (d *tallied) timing(s span, at source.Position) seen.Timing {
	const longest = 100 * 24 * 3600 * unit.Second // a unit.Time ends at 106 days
	timing, second := seen.Timing{Simulated: d.pace != 0}, cmp.Or(unit.Time(d.pace), unit.Second)
	if length := s.length.Seconds() * float64(second); length >= 1 && length < float64(longest) {
		timing.Interval = seen.Shown(unit.Time(length+0.5), at)
	}
	return timing
}
