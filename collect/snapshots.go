package collect

import (
	"context"
	"errors"
	"slices"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// ReadSnapshots is Read for a capture that is in memory.
func ReadSnapshots(snapshots []capture.Snapshot) (*Lab, error) {
	tally := &Tally{}
	for _, s := range snapshots {
		tally.Add(s)
	}
	g := &gathering{lab: &Lab{}, tallies: []*Tally{tally}}
	if err := g.addTallied(); err != nil {
		return nil, err
	}
	g.lab.connect(nil)
	return g.lab, nil
}

// read adds the snapshots of a capture folder. A damaged one is passed over, unless all are.
func (t *Tally) read(ctx context.Context, dir string) error {
	reader, err := capture.Open(dir)
	if err != nil {
		return err
	}
	t.dir, t.notes = dir, reader.Notes
	var damage error
	for _, folder := range reader.Folders {
		if err := ctx.Err(); err != nil {
			return err
		}
		s, err := capture.ReadSnapshot(folder)
		if problem, ok := errors.AsType[*source.Problem](err); ok {
			damage, t.skipped = err, append(t.skipped, *problem)
		} else {
			t.Add(s)
		}
	}
	if t.snapshots == 0 {
		return damage
	}
	return nil
}

func (g *gathering) addCapture(ctx context.Context, dir string) error {
	if g.taken[absolute(dir)] {
		return nil
	}
	tally := &Tally{}
	g.taken[absolute(dir)], g.tallies = true, append(g.tallies, tally)
	return tally.read(ctx, dir)
}

// addTallied makes the devices of the captures. Loose files of the same device, such as a config that
// the account could not show, add to its settings; its counters are the capture's alone.
func (g *gathering) addTallied() error {
	l, from := g.lab, map[string]*Tally{}
	l.hostnames = map[string]string{}
	for _, t := range g.tallies {
		l.Notes, l.Skipped = append(l.Notes, t.notes...), append(l.Skipped, t.skipped...)
		for _, d := range t.devices {
			if first := from[d.name]; first != nil {
				return source.Problemf(source.Position{File: t.dir}, "%s is in the capture %s too: give one capture of each device", d.name, first.dir)
			}
			from[d.name] = t
			d.addTo(l, source.Position{File: t.dir}, g.takePieces)
		}
		if len(t.devices) > 0 && !slices.ContainsFunc(t.devices, (*tallied).replied) {
			first := t.devices[0]
			return source.Problemf(source.Position{File: t.dir}, "no device replied in this capture (%s: %s): collect again", first.name, first.whyNothing())
		}
	}
	return nil
}

// takePieces removes and returns the loose files of the switch or host that has one of the names.
func (g *gathering) takePieces(isHost bool, names ...string) (taken []*piece) {
	g.pieces = slices.DeleteFunc(g.pieces, func(p *piece) bool {
		isIts := p.name != "" && p.isOfSwitches() != isHost &&
			slices.ContainsFunc(names, func(name string) bool { return seen.NameKey(name) == seen.NameKey(p.name) })
		if isIts {
			taken = append(taken, p)
		}
		return isIts
	})
	return taken
}
