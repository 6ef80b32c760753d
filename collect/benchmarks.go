package collect

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/collect/iperf"
	"github.com/rocelab/rocelab/collect/lspci"
	"github.com/rocelab/rocelab/collect/perftest"
	"github.com/rocelab/rocelab/collect/qperf"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

var pciListing = &reader{
	what: "lspci", holds: lspci.Holds, split: sysroot.Split, hostnames: sysroot.Hostnames, claims: lspci.Claims, readHost: readEach(lspci.Read),
}

var benchmarks = &reader{
	what: "a benchmark's output", split: sysroot.Split, hostnames: sysroot.Hostnames,
	holds: func(f text.File) bool {
		runs, err := runsIn(f)
		return len(runs) > 0 || err != nil
	},
	claims: func(text.File) []string { return nil }, // a host may run any number
	readHost: readEach(func(f text.File, into *seen.Host) error {
		runs, err := runsIn(f)
		into.AddBenchmarks(runs)
		return err
	}),
}

func runsIn(f text.File) ([]*seen.Benchmark, error) {
	rdma, rdmaErr := perftest.Read(f)
	overIP, ipErr := iperf.Read(f)
	return slices.Concat(rdma, qperf.Read(f), overIP), errors.Join(rdmaErr, ipErr)
}

// ranApart reports whether nameless benchmarks lie in several folders. They may be of several hosts, and one
// host's hardware must not be held against another's result.
func ranApart(pieces []*piece) bool {
	folders := map[string]bool{}
	for _, p := range pieces {
		if p.reader == benchmarks && p.name == "" {
			folders[filepath.Dir(p.file.Name)] = true
		}
	}
	return len(folders) > 1
}
