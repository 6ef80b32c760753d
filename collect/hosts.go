package collect

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/compute"
	"github.com/rocelab/rocelab/collect/datapath"
	"github.com/rocelab/rocelab/collect/kube"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// rootReaders read a host's /proc and /sys, whatever they came in. They run after the readers of its texts.
var rootReaders = []func(*sysroot.Root, *seen.Host) error{compute.ReadRoot, datapath.Read}

// hostFiles stands for rootReaders among the readers. Its pieces are a snapshot or a text that lists files.
var hostFiles = &reader{
	what:  "a host's /proc and /sys",
	holds: sysroot.HoldsText,
	split: sysroot.Split, hostnames: sysroot.Hostnames, claims: func(f text.File) []string { return rootClaims(sysroot.FromText(f)) },
}

var (
	cpuTools = &reader{
		what:  "lscpu",
		holds: compute.Holds,
		split: sysroot.Split, hostnames: sysroot.Hostnames, claims: compute.Claims, readHost: readEach(compute.Read),
	}
	containerTools = &reader{
		what:  "crictl",
		holds: kube.HoldsContainers,
		split: sysroot.Split, hostnames: sysroot.Hostnames, claims: func(text.File) []string { return nil }, readHost: readEach(kube.ReadContainers),
	}
)

func readEach(read func(text.File, *seen.Host) error) func([]text.File, *seen.Host) error {
	return func(files []text.File, into *seen.Host) error {
		var faults []error
		for _, f := range files {
			faults = append(faults, read(f, into))
		}
		return errors.Join(faults...)
	}
}

// addManifests reads what a text says of a cluster. Among other output, a manifest that cannot be read costs only itself.
func (g *gathering) addManifests(file text.File, isAlone bool) error {
	err := kube.Read(file, &g.lab.Cluster)
	if isTemplate := strings.Contains(file.Text, "{{"); err != nil && isAlone && isTemplate {
		return unread{source.Problemf(source.Position{File: file.Name}, "is a template: give the manifests that it renders to")}
	} else if isAlone {
		return err
	}
	g.lab.Skipped = append(g.lab.Skipped, source.Problems(err)...)
	return nil
}

// rootClaims leaves out counters, as a second file of those is a second read.
func rootClaims(root *sysroot.Root) (claims []string) {
	root = sysroot.Join(root)
	for _, name := range []string{"/proc/cmdline", "/sys/devices/system/cpu/cpu0/topology/thread_siblings_list"} {
		if root.File(name) != nil {
			claims = append(claims, name)
		}
	}
	return claims
}

// readHost gives each reader its own of one host's pieces.
func readHost(pieces []*piece, into *seen.Host) error {
	var roots []*sysroot.Root
	files := map[*reader][]text.File{}
	for _, p := range pieces {
		switch {
		case p.root != nil:
			roots, into.Sections = append(roots, p.root), append(into.Sections, seen.Section{At: source.Position{File: p.root.Origin}, Kind: "a snapshot"})
			for _, output := range p.root.Outputs {
				for _, r := range readersOf(output) {
					files[r] = append(files[r], output)
				}
			}
		case p.reader == hostFiles:
			roots = append(roots, sysroot.FromText(p.file))
		default:
			files[p.reader] = append(files[p.reader], p.file)
		}
	}
	var faults []error
	for _, r := range readers {
		if r.readHost != nil && files[r] != nil {
			faults = append(faults, r.readHost(files[r], into))
		}
	}
	if roots != nil {
		root := sysroot.Join(roots...)
		for _, read := range rootReaders {
			faults = append(faults, read(root, into))
		}
	}
	return errors.Join(faults...)
}

// hostPieces returns a piece for each of a host's readers that knows one of the files.
func hostPieces(files []text.File) (pieces []*piece) {
	for _, file := range files {
		for _, r := range readers {
			if !r.isOfSwitches() && r.holds(file) {
				pieces = append(pieces, &piece{reader: r, file: file})
			}
		}
	}
	return pieces
}

func (g *gathering) addSnapshotFolder(ctx context.Context, folder string) error {
	if g.taken[absolute(folder)] {
		return nil
	}
	bundle, err := sysroot.ReadFolder(ctx, folder)
	if err != nil {
		return err
	}
	return g.addBundle(folder, bundle)
}

func (g *gathering) addBundle(path string, bundle *sysroot.Bundle) error {
	g.take(path)
	for _, manifest := range bundle.Manifests {
		for _, fault := range source.Problems(kube.Read(manifest, &g.lab.Cluster)) {
			g.lab.note(fault.At, "%s", fault.Message)
		}
	}
	for _, root := range bundle.Roots {
		// Snapshots that name no host are two reads of one only if they show the same boot.
		if i := slices.IndexFunc(g.pieces, func(p *piece) bool { return p.root != nil && p.root.SharesBoot(root) }); i >= 0 {
			g.pieces[i].root = sysroot.Join(g.pieces[i].root, root)
			continue
		}
		p := &piece{reader: hostFiles, root: root, file: text.File{Name: filepath.Join(root.Origin, "proc")}, says: func() []string { return rootClaims(root) }}
		p.nameAs(root.Name)
		g.pieces = append(g.pieces, p)
	}
	return nil
}
