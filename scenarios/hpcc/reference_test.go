package hpcc_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/fabric/route"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios/hpcc"
)

// withEach runs a test on the named file of every reference case that has one.
func withEach(t *testing.T, name string, test func(t *testing.T, folder string, content []byte)) {
	t.Helper()
	cases := "../../testdata/hpcc"
	if shared := os.Getenv("ROCELAB_SHARED"); shared != "" {
		cases = filepath.Join(shared, "reference", "cases")
	}
	paths, err := filepath.Glob(filepath.Join(cases, "*", name))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no case in %s has %s: %v", cases, name, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			content, err := os.ReadFile(path)
			must(t, err)
			test(t, filepath.Dir(path), content)
		})
	}
}

func TestFlowsTakeTheSimulatorsPaths(t *testing.T) {
	withEach(t, "paths.txt", func(t *testing.T, folder string, content []byte) {
		s := load(t, folder, "flows.csv")
		router := route.New(s.Fabric, s.Seed, func(topology.LinkID) bool { return false })
		id := func(p topology.PortID) string { return s.Fabric.NodeAt(p).Name[1:] }
		var ours []string
		for _, tuple := range route.Tuples(s.Flows) {
			path, err := router.Path(nil, tuple)
			must(t, err)
			line := fmt.Sprintf("%s %s %d", id(tuple.From), id(tuple.To), tuple.FromPort)
			for _, port := range path[1:] {
				line += " " + id(port)
			}
			ours = append(ours, line)
		}
		theirs := strings.Split(strings.TrimSpace(string(content)), "\n")
		slices.Sort(ours)
		slices.Sort(theirs)
		equal(t, "the difference", cmp.Diff(theirs, ours), "")
	})
}

func TestWindowIsTheSimulatorsLargestBDP(t *testing.T) {
	withEach(t, "summary.json", func(t *testing.T, folder string, content []byte) {
		var summary struct {
			Bytes int64 `json:"max_bdp_bytes"`
		}
		must(t, json.Unmarshal(content, &summary))
		windowed := t.TempDir()
		for _, name := range []string{hpcc.ConfigName, "topology.txt", "flow.txt"} {
			file, err := os.ReadFile(filepath.Join(folder, name))
			must(t, err)
			changed := strings.NewReplacer("HAS_WIN 0", "HAS_WIN 1", "GLOBAL_T 0", "GLOBAL_T 1").Replace(string(file))
			must(t, os.WriteFile(filepath.Join(windowed, name), []byte(changed), 0o600))
		}
		s := load(t, windowed, "flows.csv")
		equal(t, "window", int64(s.Fabric.NICs[s.Flows[0].From].Transport.Window.V), summary.Bytes)
	})
}

// Whatever is accepted must load, so that no fault is ever reported against a file that we wrote.
func TestMangledFilesAreRefusedOrLoad(t *testing.T) {
	words := strings.Fields("0 1 2 3 4 6 7 64 9000 4095 65535 0.5 1e-9 3600 -1 1Mbps 10Tbps 2.5Gbps 1ns 1s x")
	extras := strings.Fields(`BUFFER_SIZE PACKET_PAYLOAD_SIZE EWMA_GAIN SIMULATOR_STOP_TIME MIN_RATE ERROR_RATE_PER_LINK
		FAST_RECOVERY_TIMES ALPHA_RESUME_INTERVAL GLOBAL_T HAS_WIN RATE_BOUND ENABLE_QCN`)
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range 600 {
		line := pick(strings.Split(strings.TrimSpace(sample[pick([]string{hpcc.ConfigName, "topology.txt", "flow.txt"})]), "\n"))
		fields := strings.Fields(line)
		fields[random.IntN(len(fields))] = pick(words)
		edits := []edit{{line + "\n", strings.Join(fields, " ") + "\n"}, add(pick(extras) + " " + pick(words))}
		folder := save(t, edits[random.IntN(2):]...)
		if _, err := hpcc.Read(folder); err == nil {
			accepted++
			load(t, folder, pick([]string{"", "flows.csv"}))
		}
	}
	if accepted < 50 {
		t.Errorf("only %d were accepted", accepted)
	}
}
