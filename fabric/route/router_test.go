package route_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/route"
	"github.com/rocelab/rocelab/fabric/topology"
	"github.com/rocelab/rocelab/scenarios"
)

// paths routes a scenario's flows with the links of the named ports down, and gives each flow's ports
// after its NIC.
func paths(t *testing.T, yaml string, down ...string) (all [][]string, err error) {
	t.Helper()
	s, err := scenarios.Parse(text.File{Name: "test.yaml", Text: "duration: 1ms\n" + yaml}, nil)
	if err != nil {
		t.Fatal(err)
	}
	isDown := map[topology.LinkID]bool{}
	for p := range topology.PortID(s.Fabric.PortCount()) {
		isDown[p.Link()] = isDown[p.Link()] || slices.Contains(down, s.Fabric.PortName(p))
	}
	router := route.New(s.Fabric, s.Seed, func(l topology.LinkID) bool { return isDown[l] })
	for _, tuple := range route.Tuples(s.Flows) {
		path, err := router.Path(nil, tuple)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, p := range path[1:] {
			names = append(names, s.Fabric.PortName(p))
		}
		all = append(all, names)
	}
	return all, nil
}

// expectShares holds the ports taken at one hop to their shares, within four standard deviations.
func expectShares(t *testing.T, yaml string, hop int, want map[string]float64, down ...string) {
	t.Helper()
	all, err := paths(t, yaml, down...)
	if err != nil {
		t.Fatal(err)
	}
	got, n := map[string]float64{}, float64(len(all))
	for _, path := range all {
		got[path[hop]]++
	}
	for port, share := range want {
		if len(got) != len(want) || math.Abs(got[port]-n*share) > 4*math.Sqrt(n*share*(1-share)) {
			t.Fatalf("flows by port: %v, want the shares %v", got, want)
		}
	}
}

const fatTree = `
topology: {fat_tree: {k: 4, rate: 100G}}
traffic: [{flow: {from: h0, to: h15, qps: 4000}}]
`

func TestECMPSpreadsEvenlyAtEveryTier(t *testing.T) {
	// Were both tiers to hash alike, two of the cores would get nothing.
	for _, seeds := range []string{"seed: 1", "seed: 2"} {
		expectShares(t, fatTree+seeds, 2, map[string]float64{
			"core0:Ethernet1/4": .25, "core1:Ethernet1/4": .25, "core2:Ethernet1/4": .25, "core3:Ethernet1/4": .25,
		})
	}
}

func TestPathsAreShortestAndFollowTheSeed(t *testing.T) {
	hops, _ := paths(t, "topology: {fat_tree: {k: 4, rate: 100G}}\ntraffic: [{incast: {from: [h1, h2, h4], to: h0}}]")
	if got := []int{len(hops[0]), len(hops[1]), len(hops[2])}; !slices.Equal(got, []int{1, 3, 5}) {
		t.Errorf("switches crossed: %v", got)
	}
	for settings, same := range map[string]bool{"seed: 1": true, "seed: 2": false} {
		first, _ := paths(t, fatTree)
		second, _ := paths(t, fatTree+settings)
		if slices.EqualFunc(first, second, slices.Equal) != same {
			t.Errorf("with %s, the same paths: %v", settings, !same)
		}
	}
}

const bundle = `
topology:
  rate: 100G
  links:
    - ends: [h0, "a:e1"]
    - ends: [h1, "b:e1"]
    - ends: [h2, "a:e2"]
    - {ends: ["a:e10", "b:e10"], count: 2, channel: Po1}
    - ends: ["a:e20", "b:e20"]
    - ends: ["a:e30", "c:e1"]
    - ends: ["c:e2", "b:e30"]
traffic: [{flow: {from: h0, to: h1, qps: 4000}}]
`

func TestPortChannelIsOneNextHop(t *testing.T) {
	expectShares(t, bundle, 0, map[string]float64{"a:e10": .25, "a:e11": .25, "a:e20": .5})
	expectShares(t, bundle, 0, map[string]float64{"a:e11": .5, "a:e20": .5}, "a:e10")
}

func TestFailedLinksAreAvoided(t *testing.T) {
	expectShares(t, bundle, 0, map[string]float64{"a:e30": 1}, "a:e10", "a:e11", "a:e20")
	for _, down := range [][]string{{"a:e10", "a:e11", "a:e20", "c:e2"}, {"a:e1"}, {"b:e1"}} {
		if _, err := paths(t, bundle, down...); !errors.Is(err, route.ErrNoPath) {
			t.Errorf("without %v: %v", down, err)
		}
	}
}

func TestStaticRoutes(t *testing.T) {
	const detour = bundle + "routes: [{at: a, to: h1, from: h2, via: e10}, {at: a, to: h1, via: c}, {at: a, to: h1, via: [e11, e20]}]"
	expectShares(t, detour, 0, map[string]float64{"a:e30": 1})
	expectShares(t, strings.Replace(detour, "from: h0", "from: h2", 1), 0, map[string]float64{"a:e10": 1})
	expectShares(t, detour, 0, map[string]float64{"a:e11": .5, "a:e20": .5}, "a:e30")
	expectShares(t, detour, 0, map[string]float64{"a:e10": 1}, "a:e30", "a:e11", "a:e20")

	_, err := paths(t, bundle+"routes: [{at: a, to: h1, via: c}, {at: c, to: h1, via: a}]")
	if err == nil || !strings.Contains(err.Error(), "round a loop") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestHashIsThatOfTheHPCCSimulator(t *testing.T) {
	// There, host 0 to host 5 with ports 10000 and 100 hashes to this at switch 16. Choices among
	// coprime numbers of links pin down the value.
	const hash = 0x3a8cb60f
	for _, links := range []int{251, 253, 255, 256} {
		all, err := paths(t, fmt.Sprintf(`
topology: {rate: 100G, links: [{ends: [h0, "s16:e999"]}, {ends: [h5, "s17:e999"]}, {ends: ["s16:e0", "s17:e0"], count: %d}]}
switch: {ecmp_seed: number, pfc.enabled: false}
traffic: [{flow: {from: h0, to: h5, udp_port: 100}}]
`, links))
		if want := fmt.Sprint("s16:e", hash%links); err != nil || all[0][0] != want {
			t.Errorf("among %d links: %v, %v, want %s", links, all, err, want)
		}
	}
}
