package collect_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
)

const (
	madeUpLab = "../testdata/lab"
	config    = "interface Ethernet1/1\n  priority-flow-control mode on\n"
	table     = "Port Mode Oper(VL bmap) RxPPP TxPPP\nEthernet1/1 On On (8) 0 5\n"
	counters  = "link mlx5_0/1 out_of_sequence 0 rp_cnp_handled 31\n"
)

type files = map[string]string

func folderOf(t *testing.T, contents files) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func read(t *testing.T, paths ...string) *collect.Lab {
	t.Helper()
	lab, err := collect.Read(t.Context(), paths)
	if err != nil {
		t.Fatal(err)
	}
	return lab
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// devices spells each switch as name:c for a config and p for ports, and each host as name:h.
func devices(lab *collect.Lab) string {
	var all []string
	for _, s := range lab.Switches {
		name := s.Name.V + ":"
		if s.Config != nil {
			name += "c"
		}
		if len(s.Ports) > 0 {
			name += "p"
		}
		all = append(all, name)
	}
	for _, h := range lab.Hosts {
		all = append(all, h.Name.V+":h")
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func links(lab *collect.Lab) (all []string) {
	for _, l := range lab.Links {
		all = append(all, fmt.Sprintf("%s %s %v %v", l.Ends[0], l.Ends[1], l.Rate.Gigabits(), l.Ends[1].NIC != nil || l.Ends[1].Switch != nil))
	}
	return all
}

func TestFilesAreSortedIntoDevices(t *testing.T) {
	const show = "# show interface priority-flow-control\n"
	for _, c := range []struct {
		files files
		want  string
	}{
		{files{"a.txt": config, "b.txt": table}, ":cp"},
		{files{"paste1.txt": config, "paste2.txt": table}, ":cp"},
		{files{"configs/a.txt": config, "counters/b.txt": table}, ":cp"},
		{files{"a.txt": "hostname tor\n" + config, "b.txt": table}, "tor:cp"},
		{files{"a.txt": "hostname TOR\n" + config, "b.txt": "tor" + show + table}, "tor:cp"},
		{files{"a.txt": "hostname one\n" + config, "b.txt": "two" + show + table}, "one:c two:p"},
		{files{"a.txt": "hostname one\n" + config, "b.txt": "hostname two\n" + config, "pfc-two.txt": table}, "one:c two:cp"},
		{files{"a.txt": "hostname one\n" + config, "b.txt": "hostname two\n" + config, "pfc.txt": table}, ":p one:c two:c"},
		{files{"log.txt": "one" + show + table + "two" + show + table + "two#"}, "one:p two:p"},
		{files{"leaf1-config.txt": config, "leaf10-pfc.txt": table}, "leaf10:p leaf1:c"},
		{files{"configs/leaf1.txt": config, "pfc/leaf1.txt": table, "pfc/leaf2.txt": table}, "leaf1:cp leaf2:p"},
		{files{"east/a.txt": config, "east/b.txt": table, "west/a.txt": config}, "east:cp west:c"},
		{files{"east-config.txt": config, "east-pfc.txt": table, "west-pfc.txt": table}, "east:cp west:p"},
		{files{"east.txt": "switch" + show + table, "west.txt": "switch" + show + table}, "east:p west:p"},
		{files{"a.txt": counters, "b.txt": "NCCL_IB_TC=106\n", "c.txt": table}, ":h :p"},
		{files{"gpu1/a.txt": counters, "gpu2/a.txt": counters, "env.txt": "NCCL_IB_TC=106\n"}, "gpu1:h gpu2:h"},
		{files{"gpu1/mlx5_0/ports/1/hw_counters/np_cnp_sent": "4\n", "gpu1/mlx5_1/ports/1/hw_counters/np_cnp_sent": "5\n"}, ":h"},
	} {
		same(t, fmt.Sprint(c.files), devices(read(t, folderOf(t, c.files))), c.want)
	}
}

func TestTwoConfigsOfOneSwitchAreRefused(t *testing.T) {
	named := "hostname tor\n" + config
	_, err := collect.Read(t.Context(), []string{folderOf(t, files{"new.txt": named, "old.txt": named})})
	if err == nil || !strings.Contains(err.Error(), "new.txt holds a config of the same switch already") {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownFileIsSkippedOnlyInAFolder(t *testing.T) {
	deep := strings.Repeat("d/", collect.MostDepth+1)
	folder := folderOf(t, files{"a.txt": table, "notes.txt": "\n\nsecret", "photo": "\x00", ".git/x": config, deep + "b.txt": config})
	if err := os.Symlink(folder, filepath.Join(folder, "loop")); err != nil {
		t.Fatal(err)
	}
	lab := read(t, folder, filepath.Join(folder, "a.txt"))
	same(t, "read and skipped", []int{len(lab.Files), len(lab.Skipped)}, []int{1, 4})
	_, err := collect.Read(t.Context(), []string{filepath.Join(folder, "notes.txt")})
	if !errors.Is(err, collect.ErrUnknown) || !strings.Contains(err.Error(), "notes.txt:3: nothing here is") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestLinksJoinPortsToNICs(t *testing.T) {
	lab := read(t, madeUpLab)
	same(t, "devices", devices(lab), "leaf1:cp leaf2:cp node1:h node2:h node3:h")
	same(t, "links", links(lab), []string{
		"leaf1:Ethernet1/1 node1/ens1f0 25 true", // by its MAC address
		"leaf1:Ethernet1/2 node2/ens1f0 25 true", // by its name and netdev
		"leaf1:Ethernet1/49 leaf2:Ethernet1/49 100 true",
		"leaf1:Ethernet1/50 leaf2:Ethernet1/50 100 true",
		"leaf2:Ethernet1/1 node3/mlx5_0 25 true", // by the table and its RDMA device
		"leaf2:Ethernet1/2 02:00:00:00:04:01 25 false",
	})
	same(t, "notes", len(lab.Notes), 0)
}

func TestANeighbourWinsOverATableUnlessItIsNameless(t *testing.T) {
	lab := read(t, madeUpLab, folderOf(t, files{"more.csv": "switch,port,host\nleaf1,e1/2,node9\nleaf2,e1/2,node4\n"}))
	same(t, "links", []string{links(lab)[1], links(lab)[5]}, []string{"leaf1:Ethernet1/2 node2/ens1f0 25 true", "leaf2:Ethernet1/2 node4 25 false"})
	if len(lab.Notes) != 1 || !strings.Contains(lab.Notes[0].Error(), "more.csv:2: leaf1:Ethernet1/2 goes to node9 here, but to node2/ens1f0") {
		t.Errorf("got %v", lab.Notes)
	}
}

func TestShownThresholdsWin(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(shared, "samples/switch/nxos/n9k_fx2_*"))
	lab := read(t, paths...)
	same(t, "devices", devices(lab), "n9k_fx2:cp")
	for port, want := range map[string]string{"Eth1/51": "77376 75712 271232 observed", "Eth1/52": "114688 107688 32768 configured"} {
		pfc := lab.Switches[0].Settings(generic(), port).Classes[5].PFC
		same(t, port, fmt.Sprintf("%d %d %d %s", pfc.XOFF.V, pfc.XON.V, pfc.Headroom.V.Bytes, pfc.XOFF.Origin.Provenance), want)
	}
}

func generic() *profile.Platform {
	platform, _ := profile.FindPlatform(profile.Generic)
	return platform
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"leaf1.log", "node1.log", "cabling.csv"} {
		content, err := os.ReadFile(filepath.Join(madeUpLab, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(name, string(content), table)
		f.Add(name, string(content[:len(content)/2]), string(content))
	}
	f.Fuzz(func(t *testing.T, name, first, second string) {
		lab, err := collect.Read(t.Context(), nil, text.File{Name: name, Text: first}, text.File{Name: "b.txt", Text: second})
		if _, isProblem := errors.AsType[*source.Problem](err); isProblem == (lab != nil) {
			t.Errorf("got %v and %v", lab, err)
		}
	})
}

func TestABenchmarkOutlastsTheSharingOfItsJob(t *testing.T) {
	const run = "$ ib_write_bw -d mlx5_0 --tclass=106 peer\n #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n 65536 5000 92.50 92.40 0.176239\n"
	lab := read(t, folderOf(t, files{"gpu1/a.txt": counters, "gpu2/a.txt": counters, "ib_write_bw.txt": run}))
	var got []string
	for _, h := range lab.Hosts {
		got = append(got, fmt.Sprintf("%s: %d jobs, %d runs", h.Name.V, len(h.Jobs), len(h.Benchmarks)))
	}
	same(t, "hosts", got, []string{"gpu1: 1 jobs, 0 runs", "gpu2: 1 jobs, 0 runs", ": 0 jobs, 1 runs"})
}

func TestALogOfTooManyDevicesIsRefused(t *testing.T) {
	for _, part := range []string{"[root@node%d ~]# cat /proc/cmdline\nBOOT_IMAGE=/vmlinuz\n", "leaf%d# show version\nNXOS: version 9\n"} {
		var log string
		for i := range 256 {
			log += fmt.Sprintf(part, i)
		}
		lab := read(t, folderOf(t, files{"log.txt": log}))
		same(t, "devices", len(lab.Hosts)+len(lab.Switches), 256)
		_, err := collect.Read(t.Context(), nil, text.File{Name: "log.txt", Text: log + fmt.Sprintf(part, 256)})
		same(t, "error", fmt.Sprint(err), "log.txt: holds the output of more than 256 devices: save fewer in each file")
	}
}
