package explain_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/analyze/explain"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/scenarios"
)

// answer is the part of the JSON that the tests read, under the names that users' scripts use.
type answer struct {
	Platform string
	Causes   []struct {
		ID, Status string
		Fix        *struct{ Lines, Rollback []string }
	}
	Hypotheses []struct {
		Name         string
		Standing     bool
		Variants     []struct{ Set map[string]string }
		Observations []struct{ Reproduced bool }
	}
	Unexplained []string
	Tests       []struct {
		Change  *struct{ Lines []string }
		Results []struct {
			Before, After struct {
				Pauses int `json:"pause_frames"`
			}
		}
	}
}

func (a *answer) standing() (names []string) {
	for _, h := range a.Hypotheses {
		if h.Standing {
			names = append(names, h.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (a *answer) causes() (causes []string) {
	for _, c := range a.Causes {
		causes = append(causes, c.ID+" "+c.Status)
	}
	return causes
}

// do explains paths; an argument with an equals sign is a --set.
func do(t *testing.T, request explain.Request, arguments ...string) string {
	t.Helper()
	for _, argument := range arguments {
		if path, value, isSet := strings.Cut(argument, "="); isSet {
			request.Set = append(request.Set, scenarios.Override{Path: path, Value: value})
		} else {
			request.Paths = append(request.Paths, argument)
		}
	}
	var stdout bytes.Buffer
	request.Quiet = true
	if err := explain.Do(t.Context(), request, &stdout, io.Discard); err != nil {
		t.Fatal(err)
	}
	return stdout.String()
}

func ask(t *testing.T, arguments ...string) (a answer) {
	t.Helper()
	if err := json.Unmarshal([]byte(do(t, explain.Request{Format: output.JSON}, arguments...)), &a); err != nil {
		t.Fatal(err)
	}
	return a
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// editedConfig returns the case's config with each old text replaced by the new one after it.
func editedConfig(t *testing.T, oldNew ...string) string {
	t.Helper()
	files, err := scenarios.BuiltInFiles("n5624q")
	if err != nil {
		t.Fatal(err)
	}
	return write(t, "config.txt", strings.NewReplacer(oldNew...).Replace(string(files["n5624q-config.txt"])))
}

func realFiles(t *testing.T) (config, table string) {
	t.Helper()
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	folder := filepath.Join(shared, "samples", "switch", "nxos")
	return filepath.Join(folder, "n5624q_running_config_pasted.txt"), filepath.Join(folder, "n5624q_show_interface_pfc_pasted.txt")
}

const brief = "duration=2ms"

func TestCaseIsLeftOpen(t *testing.T) {
	a := ask(t, "n5624q", brief)
	same(t, "standing", a.standing(), []string{
		"VOQs in cells", "egress queue in cells",
		"proxy queue fed at enqueue", "proxy queue fed at line rate", "proxy queue fed at transmit",
	})
	same(t, "causes", a.causes(), []string{
		"ecn-above-pfc possible", "marker-blind possible", "slow-feedback possible", "class-mismatch possible", "slow-receiver ruled_out",
	})
	same(t, "the drain test", a.Tests[0].Change.Lines, []string{"hardware pq-drain 10g 9900 40g 38000"})
	// A test is worth making only if the hypotheses answer it differently.
	for _, test := range a.Tests[:2] {
		outcomes := map[bool]bool{}
		for _, r := range test.Results {
			outcomes[r.After.Pauses == r.Before.Pauses] = true
		}
		same(t, "outcomes of "+test.Change.Lines[0], len(outcomes), 2)
	}
}

func TestRealFilesGiveTheSameAnswer(t *testing.T) {
	config, table := realFiles(t)
	lineNumbers := regexp.MustCompile(`lines? \d+( and \d+)?`)
	text := func(arguments ...string) string {
		return lineNumbers.ReplaceAllString(do(t, explain.Request{}, arguments...), "line")
	}
	same(t, "answer", text("n5624q", config, table, short, longFlows), text("n5624q", short, longFlows))
}

func TestAnswerFollowsTheConfig(t *testing.T) {
	lowered := ask(t, "n5624q", brief, longFlows, editedConfig(t, "40g 1000 ", "40g 20 ", "40g 3000 ", "40g 60 "))
	same(t, "standing with low thresholds", lowered.standing(), []string{"proxy queue fed at line rate", "proxy queue fed at transmit"})

	both := ask(t, "n5624q", brief, longFlows, editedConfig(t, "40g 1000 ", "40g 20 ", "40g 3000 ", "40g 60 ", "39900", "38000"))
	same(t, "standing with a low drain too", both.standing(), nil)
	same(t, "cause", both.causes()[0], "unexplained possible")

	off := ask(t, "n5624q", brief, "switch.marker.watches=voq", editedConfig(t, "ecn qos-group 3", "ecn qos-group 4"))
	same(t, "cause with ECN on another group", off.causes()[0], "ecn-off possible")
	same(t, "unexplained", off.Unexplained, []string{"marks, link paused", "marks, PFC off"})
}

func TestWhatTheUserKnowsIsNotVaried(t *testing.T) {
	a := ask(t, "n5624q", brief, "switch.marker.watches=voq", "switch.voq.egress_queue=50KB")
	for _, h := range a.Hypotheses {
		if !strings.HasPrefix(h.Name, "VOQs") {
			t.Errorf("%s was tried", h.Name)
		}
		same(t, "variants of "+h.Name, len(h.Variants), 2)
	}
}

func TestPastedFilesAloneLeadToAScenario(t *testing.T) {
	config, table := realFiles(t)
	starter := filepath.Join(t.TempDir(), "starter.yaml")
	do(t, explain.Request{Starter: starter}, config, table)
	pasted := ask(t, config, table)
	same(t, "platform", pasted.Platform, "nexus-5600")
	same(t, "causes", pasted.causes(), []string{
		"marker-blind possible", "ecn-above-pfc possible", "slow-feedback possible", "senders-ignore-cnp possible", "slow-receiver ruled_out",
	})
	if simulated := ask(t, starter, brief); len(simulated.standing()) == 0 {
		t.Error("the starter scenario reproduces nothing")
	}
}

const star = `
topology: {star: {hosts: 3, rate: 40Gbps}}
switch: {pfc: {xoff: 500KB}, ecn: {kmin: 20KB, kmax: 60KB}}
nic: {profile: connectx}
traffic: [{incast: {from: [h0, h1], to: h2, size: 5MB}}]
`

func TestEachPlantedCauseIsNamed(t *testing.T) {
	scenario := write(t, "star.yaml", star)
	for want, planted := range map[string][]string{
		"healthy supported":            nil,
		"ecn-off supported":            {"switch.ecn.enabled=false"},
		"ecn-above-pfc supported":      {"switch.ecn={kmin: 2MB, kmax: 3MB}"},
		"marker-blind supported":       {"switch.architecture=voq", "switch.voq.egress_queue=15KB"},
		"senders-ignore-cnp supported": {"nic.cc=none"},
		"slow-receiver supported":      {"hosts.h2.nic.receive.drain=5Gbps"},
		"short-headroom supported":     {"switch.pfc={xoff: 10KB, headroom: 2KB}"},
		"class-mismatch supported":     {"nic.cc=none", "hosts.h0.nic.pfc_priorities=4"},
		"link-errors supported":        {"topology.faults=[{link: [h0, s0], loss: 0.1%}]"},
		// A round trip of 400 us holds 2 MB, so only a later pause cures it.
		"slow-feedback supported": {"topology.star.delay=100us"},
		"unexplained possible":    {"switch.classes.3.mtu=1000"},
	} {
		a := ask(t, append(planted, scenario)...)
		same(t, "first cause", a.causes()[0], want)
		if want == "slow-receiver supported" {
			same(t, "switch tests for a slow receiver", len(a.Tests), 0)
		}
	}
}

func TestLateCNPsAreNotTakenForIgnoredOnes(t *testing.T) {
	// The flows are over before the first CNP gets back.
	a := ask(t, write(t, "star.yaml", star), "topology.star.delay=200us", "traffic.0.incast.size=1500KB")
	same(t, "cause", a.causes(), []string{"slow-feedback supported"})
	same(t, "causes of a deadlock", new(ask(t, "deadlock")).causes(), []string{"deadlock supported"})
}

func TestAFitToObservationsIsNeverSupported(t *testing.T) {
	a := ask(t, write(t, "star.yaml", star), "switch.ecn.enabled=false", "observed=[{saw: totals.pause_frames > 0}]")
	same(t, "cause", a.causes()[0], "ecn-off possible")
}

func TestAnswerIsTheSameOnAnyThreadCount(t *testing.T) {
	document := func(threads int) string {
		return do(t, explain.Request{Format: output.JSON, Threads: threads}, "n5624q", short, longFlows)
	}
	same(t, "JSON", document(3), document(1))
}
