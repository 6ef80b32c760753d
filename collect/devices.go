package collect

import (
	"errors"
	"slices"
	"sync"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A piece is what one file holds of one device.
type piece struct {
	*reader
	file    text.File
	root    *sysroot.Root // of a snapshot, whose file has only a name
	name    string        // of the device, once it is known
	inText  bool          // the text itself gives the name
	folders []string      // below the one that all the files share
	says    func() []string
}

func (r *reader) cut(file text.File) (pieces []*piece, err error) {
	parts := r.split(file)
	for _, part := range parts {
		if len(parts) > 1 && !r.holds(part) {
			continue
		}
		p := &piece{reader: r, file: part, says: sync.OnceValue(func() []string { return r.claims(part) })}
		if names := r.hostnames(part); len(names) > paste.MostDevices {
			return nil, source.Problemf(source.Position{File: file.Name}, "holds the output of more than %d devices: save fewer in each file", paste.MostDevices)
		} else if len(names) > 0 {
			p.nameAs(names[0])
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

// nameAs takes the name that a piece gives itself, unless all devices that nobody has named answer to it.
func (p *piece) nameAs(name string) {
	if !slices.Contains([]string{"", "switch", "localhost"}, seen.NameKey(name)) {
		p.name, p.inText = name, true
	}
}

func (g *gathering) makeDevices() error {
	setFolders(g.pieces)
	g.nameFromPaths()
	faults := []error{g.addTallied()}
	for _, ofSwitches := range []bool{true, false} {
		own := slices.DeleteFunc(slices.Clone(g.pieces), func(p *piece) bool { return p.isOfSwitches() != ofSwitches })
		nameFromPrefixes(own)
		for _, pieces := range mergeByName(sortOut(own, 0, "")) {
			faults = append(faults, g.lab.add(pieces))
		}
	}
	return errors.Join(faults...)
}

func (l *Lab) add(pieces []*piece) (err error) {
	var name *seen.Fact[string]
	if pieces[0].isOfSwitches() {
		s := &Switch{}
		l.Switches, name, err = append(l.Switches, s), &s.Name, addLoose(pieces, s)
	} else {
		h := &seen.Host{}
		l.Hosts, name, err = append(l.Hosts, h), &h.Name, readHost(pieces, h)
	}
	namer := pieces[max(slices.IndexFunc(pieces, func(p *piece) bool { return p.inText }), 0)]
	if namer.name == "" {
		*name = seen.Fact[string]{}
	} else if seen.NameKey(name.V) != seen.NameKey(namer.name) {
		*name = seen.Shown(namer.name, source.Position{File: namer.file.Name})
	}
	return err
}

// shareJobs gives a job's settings that belong to no host to each host that shows none of its own,
// as a job runs with the same on all. Whatever else came with them stays a host of its own.
func (l *Lab) shareJobs() {
	isLoose := func(h *seen.Host) bool { return !h.Name.Known && len(h.NICs) == 0 && len(h.Jobs) > 0 }
	hosts := slices.DeleteFunc(slices.Clone(l.Hosts), isLoose)
	if len(hosts) == 0 || len(hosts) != len(l.Hosts)-1 {
		return
	}
	loose, isUsed := l.Hosts[slices.IndexFunc(l.Hosts, isLoose)], false
	showsMore := len(loose.Benchmarks)+len(loose.PCI)+len(loose.SysfsNICs) > 0 || loose.Compute != nil || loose.CPUModel.Known
	for _, h := range hosts {
		if !slices.ContainsFunc(h.Jobs, func(job seen.JobClass) bool { return job.Scope == seen.OneJob }) {
			if h.Jobs, isUsed = append(h.Jobs, loose.Jobs...), true; !showsMore {
				h.Sections = append(h.Sections, loose.Sections...)
			}
		}
	}
	if !isUsed {
		return
	}
	l.note(loose.Jobs[0].ToS.At, "this names no host, so it is taken to hold for each host that shows no job of its own")
	if loose.Jobs = nil; !showsMore {
		l.Hosts = hosts
	}
}
