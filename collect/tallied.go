package collect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// The kinds of the skipped sections by which a device says that its part of a capture is incomplete.
const (
	FailedRounds = "some rounds" // the device failed in them
	LostCounts   = "some growth" // a reboot, a clearing or a missing reply hides it
)

func (d *tallied) replied() bool {
	return len(d.feeds[0].files())+len(d.feeds[0].systemFiles())+len(d.feeds[1].files()) > 0
}

func (d *tallied) whyNothing() string {
	why := d.firstError
	for _, a := range slices.Concat(d.feeds[0].latest, d.feeds[1].latest) {
		why = cmp.Or(why, a.unknown)
	}
	return cmp.Or(why, "it printed nothing")
}

// addTo makes the device from each command's latest reply, and puts growth in place of its counters.
func (d *tallied) addTo(l *Lab, at source.Position, loose func(isHost bool, names ...string) []*piece) {
	if !d.replied() {
		l.Skipped = append(l.Skipped, source.Problem{At: at, Message: fmt.Sprintf("%s gave nothing: %s", d.name, d.whyNothing())})
		return
	}
	shown, walks := d.feeds[0].files(), d.feeds[1].files()
	for _, file := range slices.Concat(shown, walks, filesOf(d.feeds[0].systemFiles())) {
		l.Files = append(l.Files, file.Name)
	}
	whole, other := joined([]span{d.feeds[0].meter.total(), d.feeds[1].meter.total()})
	var (
		own      *seen.Fact[string]
		sections *[]seen.Section
		err      error
	)
	if d.kind == capture.Linux {
		h := &seen.Host{Timing: d.timing(whole, at)}
		err = readHost(slices.Concat(loose(true, d.name), d.feeds[0].systemFiles(), hostPieces(shown)), h)
		for _, n := range h.NICs {
			n.Counts = whole.countsOf(func(name string) bool { return name == NICName(n) || name != "" && slices.Contains(namesOf(n), name) })
		}
		l.Hosts, own, sections = append(l.Hosts, h), &h.Name, &h.Sections
	} else {
		s := &Switch{Timing: d.timing(whole, at)}
		err = errors.Join(readNXOS(shown, s), readWalks(walks, s))
		if extra := loose(false, d.name, s.Name.V); extra != nil {
			err = errors.Join(err, addLoose(extra, s))
		}
		for _, port := range slices.Concat(s.Ports, s.Internal) {
			port.Counts = whole.countsOf(func(name string) bool { return name == port.Name })
		}
		l.Switches, own, sections = append(l.Switches, s), &s.Name, &s.Sections
	}
	if own.Known {
		l.hostnames[seen.NameKey(own.V)] = d.name
	}
	*own = seen.Shown(d.name, at)
	for _, fault := range source.Problems(err) { // a reply that cannot be read costs only itself
		l.note(fault.At, "%s", fault.Message)
		*sections = append(*sections, seen.Section{At: fault.At, Kind: "a part of the reply", Skipped: fault.Message})
	}
	*sections = append(*sections, d.refusals()...)
	for _, gap := range d.gaps(whole, other, at) {
		l.note(gap.At, "%s: %s", d.name, gap.Skipped)
		*sections = append(*sections, gap)
	}
}

func filesOf(pieces []*piece) (files []text.File) {
	for _, p := range pieces {
		files = append(files, p.file)
	}
	return files
}

// addLoose reads a switch's files that are no part of a capture. A config among them replaces a capture's.
func addLoose(pieces []*piece, into *Switch) error {
	var faults []error
	for _, r := range readers {
		if own := slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return p.reader != r }); len(own) > 0 {
			faults = append(faults, r.readSwitch(filesOf(own), into))
		}
	}
	return errors.Join(faults...)
}

func (d *tallied) refusals() (sections []seen.Section) {
	for _, a := range slices.Concat(d.feeds[0].latest, d.feeds[1].latest) {
		if a.unknown != "" {
			sections = append(sections, seen.Section{At: source.Position{File: a.file.Name}, Kind: a.command, Skipped: a.unknown})
		}
	}
	return sections
}

// gaps says what the counts leave out.
func (d *tallied) gaps(whole span, leftOut bool, at source.Position) (gaps []seen.Section) {
	lost := func(format string, args ...any) {
		gaps = append(gaps, seen.Section{At: at, Kind: LostCounts, Skipped: fmt.Sprintf(format, args...)})
	}
	if d.failures > 0 {
		why := fmt.Sprintf("it failed in %d of %d snapshots: %s", d.failures, d.rounds, d.firstError)
		gaps = append(gaps, seen.Section{At: d.firstErrorAt, Kind: FailedRounds, Skipped: why})
	}
	switch {
	case d.rounds > 1 && whole.intervals == 0 && len(whole.ports) > 0:
		lost("its counts are totals, not growth, as %s", cmp.Or(whole.unknown, "they were read only once"))
	case whole.unknown != "":
		lost("its counts leave out a part of the capture, in which %s", whole.unknown)
	}
	if whole.intervals > 0 && (whole.from > 1 || whole.to < d.rounds) {
		lost("its counts cover only snapshots %d to %d of its %d", whole.from, whole.to, d.rounds)
	}
	if whole.lost != "" {
		lost("the growth of some counters is unknown: %s", whole.lost)
	}
	if leftOut {
		lost("SSH and SNMP covered different times, so the counters of only one are used")
	}
	return gaps
}
