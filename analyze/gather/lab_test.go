package gather

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/analyze/lab"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const incast = `
topology: {star: {hosts: 3, rate: 40G, delay: 1us}}
switch: {pfc: {xoff: 30KB, xon: 20KB}, ecn: {kmin: 20KB, kmax: 60KB}}
traffic: [{incast: {from: [h0, h1], to: h2, size: 1500KB}}]`

// serve starts a lab whose counters stand at the scenario's end, and returns its inventory's path.
func serve(t testing.TB, scenario string, o lab.Options) (*scenarios.Scenario, string) {
	s := must(scenarios.Parse(text.File{Name: "scenario.yaml", Text: scenario}, nil))
	o.Inventory, o.Frozen = filepath.Join(t.TempDir(), "lab.yaml"), true
	t.Cleanup(must(lab.Start(t.Context(), s, o, io.Discard)).Close)
	return s, o.Inventory
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// leaks reports the secrets that are in a text or in any file of a capture.
func leaks(t *testing.T, said, dir string, files ...string) {
	t.Helper()
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(filepath.Join(dir, path))
		said += path + string(content)
		return nil
	})
	for _, file := range files {
		if strings.Contains(said, strings.TrimSpace(string(must(os.ReadFile(file))))) {
			t.Errorf("the secret of %s leaked", file)
		}
	}
}

func TestCollectedCountersEqualTheSimulators(t *testing.T) {
	s, path := serve(t, incast, lab.Options{})
	run, targets := must(sim.Run(t.Context(), &s.Experiment, sim.Options{Readout: true})), must(inventory.Load(path)).Targets
	for _, via := range []capture.Via{capture.SSH, capture.SNMP, ""} {
		var said bytes.Buffer
		out := t.TempDir()
		if err := Do(t.Context(), Request{Inventory: path, Out: out, Via: via}, &said, &said); err != nil {
			t.Fatal(err)
		}
		got := must(collect.Read(t.Context(), []string{out}))
		if len(got.Switches[0].Ports) != 3 || run.Totals.PauseFrames == 0 || run.Totals.ECNMarked == 0 {
			t.Fatalf("%q: %d ports of a run with %+v", via, len(got.Switches[0].Ports), run.Totals)
		}
		for _, port := range got.Switches[0].Ports {
			c, want := port.Counters(), run.Ports[slices.IndexFunc(run.Ports, func(p counter.Port) bool { return p.Port == port.Name })]
			if via == capture.SNMP {
				want.ECNMarked = counter.Count{}
			}
			if c.PauseTx != want.PauseTx || c.PauseRx != want.PauseRx || c.TxBytes != want.TxBytes || c.ECNMarked != want.ECNMarked || c.Drops != want.Drops {
				t.Errorf("%q, %s: got %+v, want %+v", via, port.Name, c.Counters, want.Counters)
			}
		}
		var cnps int64
		for _, host := range got.Hosts {
			sent, _ := host.NICs[0].Counts.Of(seen.CNPsSent)
			cnps += int64(sent.Value)
		}
		if via != capture.SNMP && cnps != run.Totals.CNPs {
			t.Errorf("%q: %d CNPs, want %d", via, cnps, run.Totals.CNPs)
		}
		leaks(t, said.String(), out, targets[3].SSH.Password.File, targets[3].SNMP.Community.File)
	}
}

// relay stands before a port of the lab, and ends each connection once so many bytes have come from
// it. With none, it only holds the connection open.
func relay(t *testing.T, port int, passes int64, connections *atomic.Int32) int {
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			go func() {
				defer func() { _ = near.Close() }()
				far, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
				if err != nil || passes == 0 {
					_, _ = io.Copy(io.Discard, near)
					return
				}
				defer func() { _ = far.Close() }()
				go func() { _, _ = io.Copy(far, near) }()
				_, _ = io.CopyN(near, far, passes)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// reroute sends a target through a relay, under the same host key.
func reroute(t *testing.T, target *inventory.Target, passes int64) *atomic.Int32 {
	connections, s := new(atomic.Int32), target.SSH
	port := relay(t, s.Port, passes, connections)
	known := strings.ReplaceAll(string(must(os.ReadFile(s.KnownHosts))), fmt.Sprint("]:", s.Port), fmt.Sprint("]:", port))
	s.Port, s.KnownHosts = port, write(t, known)
	return connections
}

func TestFaultsNameTheDeviceAndTheCause(t *testing.T) {
	_, path := serve(t, incast, lab.Options{})
	_, otherPath := serve(t, incast, lab.Options{})
	wrong := inventory.Secret{File: write(t, "tr0ub4dor&3\n")}
	for name, c := range map[string]struct {
		spoil  func(h0, s0 *inventory.Target)
		says   []string
		failed int
	}{
		"a first device that hangs": {
			func(h0, _ *inventory.Target) { reroute(t, h0, 0); h0.Timeout = 300 * time.Millisecond },
			[]string{"h0: ", "timed out waiting for the ", "300ms"}, 1,
		},
		"a cut mid-reply": {
			func(_, s0 *inventory.Target) { reroute(t, s0, 9000); s0.SNMP = nil },
			[]string{"s0: ", "the connection was cut"}, 1,
		},
		"a changed host key": {
			func(h0, _ *inventory.Target) {
				other := must(inventory.Load(otherPath)).Targets[0].SSH
				known := strings.ReplaceAll(string(must(os.ReadFile(other.KnownHosts))), fmt.Sprint("]:", other.Port), fmt.Sprint("]:", h0.SSH.Port))
				h0.SSH.KnownHosts = write(t, known)
			},
			[]string{"h0: ", "changed", "SHA256:"}, 1,
		},
		"a wrong community": {
			func(_, s0 *inventory.Target) {
				s0.SNMP.Community, s0.SSH, s0.Timeout = wrong, nil, 300*time.Millisecond
			},
			[]string{"s0: SNMP to", "wrong community"}, 1,
		},
	} {
		listed, out := must(inventory.Load(path)), t.TempDir()
		c.spoil(&listed.Targets[0], &listed.Targets[3])
		err := Do(t.Context(), Request{Inventory: write(t, listed.YAML()), Out: out}, io.Discard, io.Discard)
		contains(t, fmt.Sprint(err), c.says...)
		failed := slices.DeleteFunc(must(capture.Open(out)).Manifest.Devices, func(m capture.Member) bool { return m.Failures == 0 })
		if got := must(collect.Read(t.Context(), []string{out})); len(failed) != c.failed || output.ExitCode(err) != output.ExitUnfinished || len(got.Remarks()) == 0 {
			t.Errorf("%s: %v failed, with %v", name, failed, err)
		}
		leaks(t, fmt.Sprint(err), out, wrong.File)
	}
}

func TestAWrongPasswordIsSentOnce(t *testing.T) {
	_, path := serve(t, incast, lab.Options{})
	listed, wrong, out := must(inventory.Load(path)), write(t, "tr0ub4dor&3\n"), t.TempDir()
	for _, target := range listed.Targets {
		target.SSH.Password = inventory.Secret{File: wrong}
	}
	// The switch still answers SNMP, so the rounds go on.
	err := Do(t.Context(), Request{Inventory: write(t, listed.YAML()), Out: out, Count: 3, Interval: time.Millisecond}, io.Discard, io.Discard)
	if said := fmt.Sprint(err); strings.Count(said, "it refused the password") != 1 || strings.Count(said, "not tried") != 3 || strings.Count(said, "3 of 3") != 4 {
		t.Error(said)
	}
	leaks(t, fmt.Sprint(err), out, wrong)
}

func TestOneLoginServesAllRounds(t *testing.T) {
	_, path := serve(t, incast, lab.Options{Only: capture.SSH})
	listed := must(inventory.Load(path))
	host, sw := reroute(t, &listed.Targets[0], 1<<40), reroute(t, &listed.Targets[3], 1<<40)
	request := Request{Inventory: write(t, listed.YAML()), Out: t.TempDir(), Count: 3, Interval: time.Millisecond, DryRun: true}
	for _, want := range []int32{0, 1} {
		if err := Do(t.Context(), request, io.Discard, io.Discard); err != nil || host.Load() != want || sw.Load() != want {
			t.Errorf("dry run %t: %d and %d connections, %v", request.DryRun, host.Load(), sw.Load(), err)
		}
		request.DryRun = false
	}
}
