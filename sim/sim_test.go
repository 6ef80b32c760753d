package sim_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/sim"
	"github.com/rocelab/rocelab/sim/result"
)

// load reads a scenario written as YAML, with overrides as --set takes them.
func load(t testing.TB, yaml string, set ...string) *scenarios.Scenario {
	t.Helper()
	var overrides []scenarios.Override
	for _, flag := range set {
		path, value, _ := strings.Cut(flag, "=")
		overrides = append(overrides, scenarios.Override{Path: path, Value: value})
	}
	scenario, err := scenarios.Parse(text.File{Name: "test.yaml", Text: yaml}, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

// simulate runs a scenario, and holds every run to the conservation of bytes.
func simulate(t testing.TB, yaml string, set ...string) *result.Run {
	t.Helper()
	return simulateWith(t, load(t, yaml, set...), sim.Options{})
}

func simulateWith(t testing.TB, scenario *scenarios.Scenario, options sim.Options) *result.Run {
	t.Helper()
	run, err := sim.Run(t.Context(), &scenario.Experiment, options)
	if err != nil {
		t.Fatal(err)
	}
	if s := run.Totals; s.SentBytes == 0 || s.SentBytes != s.ReceivedBytes+s.DroppedBytes+s.InFlightBytes {
		t.Fatalf("sent %d bytes, but %d arrived, %d were dropped and %d are in flight",
			s.SentBytes, s.ReceivedBytes, s.DroppedBytes, s.InFlightBytes)
	}
	return run
}

// port returns the port of node that faces peer.
func port(t testing.TB, run *result.Run, node, peer string) *counter.Port {
	t.Helper()
	for i := range run.Ports {
		p := &run.Ports[i]
		if facing, _, _ := strings.Cut(p.Peer, ":"); p.Node == node && facing == peer {
			return p
		}
	}
	t.Fatalf("%s has no port to %s", node, peer)
	return nil
}

func within[N ~int64 | ~float64](t testing.TB, what string, got N, want, tolerance float64) {
	t.Helper()
	if math.Abs(float64(got)-want) > tolerance*math.Abs(want) {
		t.Errorf("%s is %v, want %v within %v%%", what, float64(got), want, 100*tolerance)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func above[N ~int64 | ~float64](t testing.TB, what string, got, floor N) {
	t.Helper()
	if got <= floor {
		t.Errorf("%s is %v, want more than %v", what, got, floor)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func asJSON(t testing.TB, run *result.Run) string {
	t.Helper()
	data, err := json.Marshal(run)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Frame sizes of the default NIC and switch.
const (
	frameBytes = 1024 + 62
	wireBytes  = frameBytes + 20
	cellBytes  = 1088 // 17 cells of 64 bytes
	// goodput40 is the payload rate of a full 40G link, in Gb/s.
	goodput40 = 40.0 * 1024 / wireBytes
)
