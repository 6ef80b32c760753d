package collect

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storedCapture was written in format 1, and is never to be written again: every release must open it.
const storedCapture = "../testdata/capture-v1"

func TestFormat1StillOpens(t *testing.T) {
	lab, err := Read(t.Context(), []string{storedCapture})
	must(t, err)
	s := lab.Switches[0]
	count, _ := s.Ports[0].Counts.Of(seen.PauseTx)
	if sentBy(s) != "23 0" || s.Interval.V != 10*unit.Millisecond || !s.Simulated || s.Config == nil || s.Ports[0].Total(seen.EgressDrops).V != 15 {
		t.Errorf("got %s in %+v, and %+v", sentBy(s), s.Timing, s.Ports[0].Counts)
	}
	file, err := os.ReadFile(count.At.File)
	must(t, err)
	if line := strings.Split(string(file), "\n")[count.At.Line-1]; !strings.HasPrefix(line, "Ethernet1/1") || !strings.HasSuffix(strings.TrimSpace(line), " 30") {
		t.Errorf("%s is %q", count.At, line)
	}
	if cnps, _ := lab.Hosts[0].NICs[0].Counts.Of(seen.CNPsSent); cnps.Value != 40 || !strings.Contains(fmt.Sprint(lab.Skipped), "leaf2 gave nothing") {
		t.Errorf("got %d CNPs, and skipped %v", cnps.Value, lab.Skipped)
	}
	var steps []string
	var tally Tally
	stored, err := capture.Open(storedCapture)
	must(t, err)
	for _, folder := range stored.Folders {
		snapshot, err := capture.ReadSnapshot(folder)
		must(t, err)
		for _, port := range tally.Add(snapshot)[0].Ports {
			count, _ := port.Counts.Of(seen.PauseTx)
			steps = append(steps, fmt.Sprint(count.Value))
		}
	}
	if got := strings.Join(steps, " "); got != "3 0 20 0" {
		t.Errorf("the steps are %s", got)
	}
}

func TestDamagedCaptures(t *testing.T) {
	const table = "000003/leaf1/show-interface-priority-flow-control.txt"
	edit := func(name, old, replacement string) func(string) error {
		return func(dir string) error {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			return os.WriteFile(filepath.Join(dir, name), []byte(strings.Replace(string(content), old, replacement, 1)), 0o600)
		}
	}
	remove := func(names ...string) func(string) error {
		return func(dir string) (err error) {
			for _, name := range names {
				err = os.RemoveAll(filepath.Join(dir, name))
			}
			return err
		}
	}
	for name, c := range map[string]struct {
		damage     func(dir string) error
		sent, says string
	}{
		"newer":            {edit("manifest.json", `"version": 1`, `"version": 2`), "", "format version 2"},
		"no manifest":      {remove("manifest.json"), "23 0", "manifest is missing"},
		"no snapshots":     {remove("000001", "000002", "000003"), "", "no finished snapshot"},
		"a snapshot gone":  {remove("000002"), "23 0", "1 of the snapshots"},
		"a damaged list":   {edit("000003/snapshot.json", "{", ""), "3 0", "missing or damaged"},
		"a reply gone":     {remove(table), "3 0", "only snapshots 1 to 2"},
		"a reply cut":      {func(dir string) error { return os.Truncate(filepath.Join(dir, table), 140) }, "3 0", "only snapshots 1 to 2"},
		"a path out":       {edit("000003/snapshot.json", `"leaf1/show-interface-p`, `"../000002/leaf1/show-interface-p`), "3 0", "only snapshots 1 to 2"},
		"a damaged number": {edit(table, " 30\n", " 3x\n"), "? 0", "damaged"},
		"a draft": {func(dir string) error {
			return os.Rename(filepath.Join(dir, "000003"), filepath.Join(dir, ".unfinished-000003"))
		}, "3 0", "1 of the snapshots"},
	} {
		dir := t.TempDir()
		must(t, os.CopyFS(dir, os.DirFS(storedCapture)))
		must(t, c.damage(dir))
		lab, err := Read(t.Context(), []string{dir})
		sent, says := "", fmt.Sprint(err)
		if err == nil {
			sent, says = sentBy(lab.Switches[0]), fmt.Sprint(lab.Remarks())
		}
		if sent != c.sent || !strings.Contains(says, c.says) {
			t.Errorf("%s: sent %q and says %s; want %q and %q", name, sent, says, c.sent, c.says)
		}
	}
}

func TestCaptureBesideOtherFiles(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "monday"), os.DirFS(storedCapture)))
	// The switch calls itself dc1-leaf, and the inventory called it leaf1.
	must(t, os.WriteFile(filepath.Join(dir, "cables.csv"), []byte("switch,port,host,nic\ndc1-leaf,Eth1/1,node1,ens1f0\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "config.txt"), []byte("hostname dc1-leaf\ninterface Ethernet1/2\n  priority-flow-control mode off\n"), 0o600))
	lab, err := Read(t.Context(), []string{dir})
	must(t, err)
	if s := lab.Switches[0]; len(lab.Switches) != 1 || lab.Links[0].Ends[0].Switch != s || filepath.Base(s.Config.Name) != "config.txt" || sentBy(s) != "23 0" {
		t.Errorf("got %d switches, the link %v and the config %s", len(lab.Switches), lab.Links[0].Ends, s.Config.Name)
	}
	if _, err := Read(t.Context(), []string{dir, storedCapture}); err == nil || !strings.Contains(err.Error(), "one capture of each device") {
		t.Errorf("two captures of one switch: %v", err)
	}
	lab, err = Read(t.Context(), []string{filepath.Join(storedCapture, "000003")})
	must(t, err)
	if s := lab.Switches[0]; sentBy(s) != "30 9" || s.Interval.Known {
		t.Errorf("one snapshot's folder gives %s", sentBy(s))
	}
}

func TestATallyDoesNotGrow(t *testing.T) {
	var tally Tally
	held := func(from, to int) int {
		for i := from; i < to; i++ {
			tally.Add(leaf(pauses(i, uint64(i), 0), capture.Reply{Command: "show queuing", Unknown: "refused"}))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	if before, after := held(0, 50), held(50, 1050); after-before > 100_000 {
		t.Errorf("1,000 snapshots took %d bytes", after-before)
	}
	runtime.KeepAlive(&tally)
}
