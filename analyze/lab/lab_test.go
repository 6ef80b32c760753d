package lab

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	gossh "golang.org/x/crypto/ssh"
	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/analyze/inventory"
	"github.com/rocelab/rocelab/analyze/mirror"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/linux"
	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/collect/snmp"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func incast(platform string) *scenarios.Scenario {
	return must(scenarios.Parse(text.File{Name: "incast.yaml", Text: `
topology: {star: {hosts: 3, rate: 40G, delay: 1us}}
switch: {platform: ` + platform + `, pfc: {xoff: 30KB, xon: 20KB}, ecn: {kmin: 20KB, kmax: 60KB}}
traffic: [{incast: {from: [h0, h1], to: h2, size: 1500KB}}]`}, nil))
}

func runOf(t *testing.T, s *scenarios.Scenario) *result.Run {
	return must(sim.Run(t.Context(), &s.Experiment, sim.Options{Readout: true}))
}

func start(t testing.TB, s *scenarios.Scenario, o Options) *Lab {
	if o.Inventory == "" {
		o.Inventory = filepath.Join(t.TempDir(), "my lab.yaml")
	}
	l := must(Start(t.Context(), s, o, io.Discard))
	t.Cleanup(l.Close)
	return l
}

func secretIn(s inventory.Secret) secret.Text {
	return secret.Of(strings.TrimSpace(string(must(os.ReadFile(s.File)))))
}

func optionsOf(target inventory.Target) remote.Options {
	s := target.SSH
	return remote.Options{
		Address: target.Address, Port: s.Port, Username: s.Username, Password: secretIn(s.Password), KnownHosts: s.KnownHosts, Config: s.Config, Jump: s.Jump,
	}
}

// collectFrom polls by nothing but the inventory, calling between before each round after the first.
func collectFrom(t *testing.T, l *Lab, between ...func()) *collect.Lab {
	dialer, dir := &remote.Dialer{}, filepath.Join(t.TempDir(), "capture")
	defer func() { _ = dialer.Close() }()
	targets, pollers := must(inventory.Load(l.options.Inventory)).Targets, map[string]capture.Poller{}
	for _, target := range targets {
		switch {
		case target.SSH == nil:
			pollers[target.Name] = snmp.NewPoller(snmp.Options{Host: target.Address, Port: target.SNMP.Port, Community: secretIn(target.SNMP.Community)})
		case target.Kind == capture.Linux:
			pollers[target.Name] = linux.Over(dialer, optionsOf(target), false)
		default:
			pollers[target.Name] = nxcli.New(dialer, optionsOf(target))
		}
		defer func() { _ = pollers[target.Name].Close() }()
	}
	writer := must(capture.Create(dir, "test"))
	for round, first := range append([]func(){func() {}}, between...) {
		first()
		var snapshot capture.Snapshot
		for _, target := range targets {
			replies := must(pollers[target.Name].Poll(t.Context(), round == 0))
			snapshot.Devices = append(snapshot.Devices, capture.Device{Name: target.Name, Kind: target.Kind, Replies: replies})
		}
		if err := writer.Add(snapshot); err != nil {
			t.Fatal(err)
		}
	}
	if !writer.Manifest().Simulated {
		t.Error("the capture does not say that it is simulated")
	}
	return must(collect.Read(t.Context(), []string{dir}))
}

// checkCounts expects so many runs' worth.
func checkCounts(t *testing.T, got *collect.Lab, run *result.Run, runs int64, withMarks bool) {
	t.Helper()
	if run.Totals.PauseFrames == 0 || len(got.Switches[0].Ports) != 3 {
		t.Fatalf("%d pauses on %d ports", run.Totals.PauseFrames, len(got.Switches[0].Ports))
	}
	for _, port := range got.Switches[0].Ports {
		c, want := port.Counters(), run.Ports[slices.IndexFunc(run.Ports, func(p counter.Port) bool { return p.Port == port.Name })]
		if c.PauseTx != counter.Of(runs*want.PauseTx.V) || int64(c.TxBytes.V) != runs*int64(want.TxBytes.V) ||
			c.ECNMarked.Known != withMarks || withMarks && c.ECNMarked.V != runs*want.ECNMarked.V {
			t.Errorf("%s: got %+v, want %d times %+v", port.Name, c.Counters, runs, want.Counters)
		}
	}
	var cnps int64
	for _, host := range got.Hosts {
		sent, _ := host.NICs[0].Counts.Of(seen.CNPsSent)
		cnps += int64(sent.Value)
	}
	if len(got.Hosts) > 0 && cnps != runs*run.Totals.CNPs {
		t.Errorf("%d CNPs, want %d times %d", cnps, runs, run.Totals.CNPs)
	}
}

func TestWhatIsCollectedIsWhatWasSimulated(t *testing.T) {
	for name, test := range map[string]struct {
		platform string
		Options
		hosts int
		marks bool
	}{
		"ssh":       {"generic", Options{Only: capture.SSH}, 3, true},
		"snmp":      {"nexus-9300-fx2", Options{Only: capture.SNMP}, 0, false},
		"jump":      {"nexus-5600", Options{Jump: true}, 3, false},
		"read-only": {"nexus-9300-gx", Options{ReadOnly: true, SwitchesOnly: true}, 0, true},
		"3100":      {"nexus-3100", Options{ReadOnly: true, SwitchesOnly: true}, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := incast(test.platform)
			test.Frozen = true
			got := collectFrom(t, start(t, s, test.Options))
			checkCounts(t, got, runOf(t, s), 1, test.marks)
			sw := got.Switches[0]
			if len(got.Hosts) != test.hosts || len(got.Links) != 3 || sw.Platform.V != test.platform {
				t.Errorf("%d hosts, %d links, platform %q", len(got.Hosts), len(got.Links), sw.Platform.V)
			}
			if sw.Config != nil && slices.ContainsFunc(sw.Config.Lines, func(l nxos.Line) bool { return l.Status == nxos.NotUnderstood }) {
				t.Errorf("a line is not understood in %+v", sw.Config.Lines)
			}
			port := sw.Settings(sw.Profile(), "Ethernet1/1")
			kmin, _ := port.Ramp(3, 1)
			if port.Classes[3].PFC.XOFF.V != 30*unit.KB || test.Only != capture.SNMP && (kmin != 20*unit.KB || port.ByDSCP[26].V != 3 || !port.Lossless(3)) {
				t.Errorf("the class reads back as %+v", port.Classes[3])
			}
		})
	}
}

// The clock is moved by hand, so the capture's own clock is nowhere near the pace.
func TestTheIntervalIsTheSimulatedTimeWhateverThePace(t *testing.T) {
	s := incast("generic")
	run := runOf(t, s)
	for _, via := range []capture.Via{capture.SSH, capture.SNMP} {
		l := start(t, s, Options{Only: via, Frozen: true, Until: run.Totals.End / 3})
		moveOn := func(runs unit.Time) func() {
			return func() {
				l.clock.mu.Lock()
				l.clock.until, l.clock.stopped = l.clock.until+runs*run.Totals.End, false
				l.clock.mu.Unlock()
				l.clock.hurry(t.Context())
			}
		}
		got := collectFrom(t, l, moveOn(2), moveOn(0), moveOn(1000))
		checkCounts(t, got, run, 1002, via == capture.SSH)
		if interval := got.Switches[0].Interval.V; max(interval-1002*run.Totals.End, 1002*run.Totals.End-interval) > unit.Nanosecond {
			t.Errorf("%s: the interval is %v, not 1002 times %v", via, interval, run.Totals.End)
		}
	}
}

func TestTheCountersMoveByThemselvesAndFreezeOnTime(t *testing.T) {
	s := incast("generic")
	until := 7 * runOf(t, s).Totals.End / 2
	news, said := io.Pipe()
	l := must(Start(t.Context(), s, Options{Inventory: filepath.Join(t.TempDir(), "lab.yaml"), Until: until, Pace: 4 * until}, said))
	defer l.Close()
	line := make([]byte, 200)
	for !strings.Contains(string(line), "frozen at "+until.String()) {
		must(news.Read(line))
	}
	straight := must(newClock(&s.Experiment, Options{Until: until}, io.Discard))
	defer straight.close()
	straight.hurry(t.Context())
	if diff := cmp.Diff(straight.moment().Readout, l.clock.moment().Readout); diff != "" {
		t.Error(diff)
	}
}

func TestADeadlockIsNotUndoneByStartingAgain(t *testing.T) {
	var news strings.Builder
	c := must(newClock(&must(scenarios.Load("deadlock", nil)).Experiment, Options{Until: unit.Second}, &news))
	defer c.close()
	if c.hurry(t.Context()); !strings.Contains(news.String(), "deadlock") || c.runs != 0 {
		t.Errorf("after %d runs: %s", c.runs, news.String())
	}
}

func TestTheCommandLine(t *testing.T) {
	s := incast("nexus-9300-fx2")
	m, moment := must(mirror.New(s.Fabric, s.Flows)), mirror.Moment{Readout: runOf(t, s).Readout}
	views := map[string]*mirror.View{}
	for _, d := range m.Devices {
		views[d.Name] = d.At(moment)
	}
	for _, test := range []struct{ typed, has, lacks string }{
		{"sh int pri", "Ethernet1/3        On   On  (8)", "%"},
		{"SH INT eth 1/2 prio det", "Ethernet1/2\n    Admin Mode: On", "Ethernet1/1"},
		{"sh queu int e1/1 | json", `"if_name_str": "Ethernet1/1"`, "Ethernet1/2"},
		{"sh run | i random", "minimum-threshold 20 kbytes", "policy-map"},
		{"sh run int e1/3 | ex mtu", "interface Ethernet1/3", "mtu"},
		{"sh ver | begin Hardware | no-more", "Device name: s0", "NXOS:"},
		{"show queuing ?", "show queuing pfc-queue detail", "show version"},
		{"term len 0", "", "%"},
		{"show vlan", "         ^\n% Invalid command at '^' marker.\n", "Ethernet"},
		{"sh p", "% Ambiguous command", "Ethernet"},
		{"show", "% Incomplete command", "Ethernet"},
		{"sh int e1/9", "% Invalid range", "Ethernet"},
		{"sh int pri | json", "% Invalid command", "Ethernet"},
		{"sh ver | i (", "% Invalid command", "NXOS"},
		{"conf t", "% Permission denied", "Ethernet"},
	} {
		if got := answerNXOS(views["s0"], test.typed, false).text; !strings.Contains(got, test.has) || strings.Contains(got, test.lacks) {
			t.Errorf("%s:\n%s", test.typed, got)
		}
	}
	if got := answerNXOS(views["s0"], "sh run ipqos", true).text; got != denied {
		t.Errorf("a read-only account is shown %s", got)
	}
	words := strings.Fields("sh int e1/1 e9/9 Eth | json i ex ? run queu pri det term len 0 cat grep /sys/* [ ethtool -S nic0 \xff İ")
	rapid.Check(t, func(t *rapid.T) {
		typed := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 6).Draw(t, "words"), " ")
		for _, a := range []answer{answerNXOS(views["s0"], typed, false), answerLinux(views["h0"], typed)} {
			if !utf8.ValidString(a.text+a.complaint) || a.status != 0 && a.status != 2 && a.text+a.complaint == "" {
				t.Fatalf("%+v", a)
			}
		}
	})
	for typed, want := range map[string]answer{
		"cat /sys/class/net/nic0/ecn/roce_np/cnp_dscp": {text: "48\n"},
		"sudo -n /usr/sbin/rdma link show":             {text: "link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev nic0\n"},
		"cat /etc/hostname":                            {complaint: "cat: No such file or directory\n", status: 1},
		"uname -a":                                     {complaint: "sh: \"uname\": command not found\n", status: 127},
	} {
		if got := answerLinux(views["h0"], typed); got != want {
			t.Errorf("%s: %+v", typed, got)
		}
	}
}

func TestOnlyTheLabsOwnAccountAndDevices(t *testing.T) {
	l := start(t, incast("generic"), Options{Jump: true, Frozen: true})
	dialer := &remote.Dialer{}
	defer func() { _ = dialer.Close() }()
	wrong := optionsOf(must(inventory.Load(l.options.Inventory)).Targets[0])
	wrong.Password = secret.Of("not it")
	if _, err := dialer.Dial(t.Context(), wrong); !errors.Is(err, capture.ErrRejected) {
		t.Errorf("a wrong password gives %v", err)
	}
	itself := fmt.Sprint(loopback, ":", l.jump.sshPort)
	jump := must(gossh.Dial("tcp", itself, &gossh.ClientConfig{
		User: l.account.user, Auth: []gossh.AuthMethod{gossh.Password(l.account.password)},
		HostKeyCallback: gossh.FixedHostKey(l.jump.server.HostSigners[0].PublicKey()),
	}))
	defer func() { _ = jump.Close() }()
	if _, err := jump.Dial("tcp", itself); err == nil || !strings.Contains(err.Error(), "only the devices of its lab") {
		t.Errorf("a tunnel to what is no device gives %v", err)
	}
}

func TestAPersonCanLogInWithOpenSSH(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("OpenSSH's client is not installed")
	}
	for _, jump := range []bool{false, true} {
		// OpenSSH does not quote the config's path when it passes it on to its jump.
		l := start(t, incast("generic"), Options{Inventory: filepath.Join(t.TempDir(), "lab.yaml"), Jump: jump, Frozen: true})
		ssh := exec.CommandContext(t.Context(), "ssh", "-tt", "-o", "BatchMode=yes", "-F", l.files.path(configFile), "s0")
		ssh.Stdin = strings.NewReader("oops\x03sh int pri\rexit\r")
		out, err := ssh.CombinedOutput()
		if err != nil || !strings.Contains(string(out), "SIMULATED") || !strings.Contains(string(out), "\r\nEthernet1/3        On") {
			t.Errorf("%v: %q", err, out)
		}
	}
}

func TestOnlyALabsOwnFilesAreReplaced(t *testing.T) {
	s, dir := incast("generic"), t.TempDir()
	o := Options{Inventory: filepath.Join(dir, "lab.yaml"), Frozen: true}
	refused := func(why string) {
		t.Helper()
		if l, err := Start(t.Context(), s, o, io.Discard); err == nil {
			l.Close()
			t.Errorf("%s was replaced", why)
		}
	}
	earlier := start(t, s, o)
	later := start(t, s, o) // as after kill -9
	earlier.Close()
	if earlier.account.password == later.account.password || string(must(os.ReadFile(o.Inventory))) != later.files.written {
		t.Error("the later lab does not have files of its own")
	}
	for _, name := range inFolder {
		if mode := must(os.Stat(later.files.path(name))).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	if later.Close(); len(must(os.ReadDir(dir))) > 0 {
		t.Error("files are left")
	}

	l := start(t, s, o)
	edited := l.files.written + "  mine: {}\n"
	must(0, os.WriteFile(o.Inventory, []byte(edited), 0o600))
	l.Close()
	if refused("an edited inventory"); string(must(os.ReadFile(o.Inventory))) != edited {
		t.Error("the edit is lost")
	}
	must(0, os.Remove(o.Inventory))
	must(0, os.Remove(l.files.path(configFile)))
	refused("a folder with someone's own keys")
}

// BenchmarkOneRoundOfReplies is the lab's own share of a round on 100 switches of 64 ports.
func BenchmarkOneRoundOfReplies(b *testing.B) {
	s := must(scenarios.Parse(text.File{Name: "big.yaml", Text: `
topology: {leaf_spine: {leaves: 64, spines: 36, hosts_per_leaf: 28, rate: 100G, delay: 1us}}
traffic: [{permutation: {size: 10KB}}]`}, nil))
	began := time.Now()
	l := start(b, s, Options{Frozen: true, SwitchesOnly: true})
	startup, size := time.Since(began), 0
	for b.Loop() {
		size = 0
		for _, d := range l.devices {
			view := d.At(l.clock.moment())
			for _, q := range nxcli.Queries(nxcli.Nexus9000) {
				if q.Need == nxcli.Counters {
					size += len(answerNXOS(view, q.Forms[0], false).text)
				}
			}
		}
	}
	b.ReportMetric(float64(size)/1e6, "MB/round")
	b.ReportMetric(startup.Seconds(), "s/start")
}
