package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

func given[T comparable](v T) setting.Value[T] { return setting.Documented(v, "the test") }

func TestAmounts(t *testing.T) {
	for text, want := range map[string]cpu.Amount{
		"4": 4000, "0.5": 500, "500m": 500, "2.007": 2007, "0.0001": 1, "0": 0, "-1": -1, "NaN": -1, "4 cores": -1, "": -1, "1e99": -1, "500M": -1,
	} {
		var a cpu.Amount
		if err := a.UnmarshalText([]byte(text)); (err != nil) != (want < 0) || err == nil && a != want {
			t.Errorf("%q: %d, %v", text, a, err)
		}
	}
}

func TestWeights(t *testing.T) {
	for conversion, want := range map[cpu.Conversion][]int64{
		cpu.Shares:    {2, 102, 256, 512, 1024, 2048, 4096, 10240, 262144},
		cpu.Linear:    {1, 4, 10, 20, 39, 79, 157, 391, 10000},
		cpu.Quadratic: {1, 17, 35, 59, 100, 174, 303, 639, 10000},
	} {
		for i, request := range []cpu.Amount{0, 100, 250, 500, 1000, 2000, 4000, 10000, 300000} {
			if got := conversion.Weight(request); got != want[i] {
				t.Errorf("%s of %s is %d, want %d", conversion, request, got, want[i])
			}
		}
	}
}

func TestOvercommit(t *testing.T) {
	pods := slices.Repeat([]cpu.Claim{{Weight: 79, Demand: 8 * cpu.One}}, 4)
	if got := cpu.Overcommit(16*cpu.One, pods); got != 2 {
		t.Errorf("4 x 8 on 16 is %v", got)
	}
	if pods[0].Limit = 2 * cpu.One; cpu.Overcommit(16*cpu.One, pods) != 26.0/16 {
		t.Error("a limit should bound a pod's demand")
	}
}

func TestDivide(t *testing.T) {
	for _, c := range []struct {
		claims []cpu.Claim
		want   []float64
	}{
		{[]cpu.Claim{{1024, 8000, 0}, {4096, 8000, 0}}, []float64{1.6, 6.4}},
		{[]cpu.Claim{{4096, 6000, 0}, {1024, 8000, 0}}, []float64{6, 2}},
		{[]cpu.Claim{{4096, 0, 0}, {1024, 8000, 2000}}, []float64{0, 2}},
	} {
		if got := cpu.Divide(8*cpu.One, c.claims); !slices.Equal(got, c.want) {
			t.Errorf("%v get %v, want %v", c.claims, got, c.want)
		}
	}
}

func TestDivisionIsWeightedMaxMinFair(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		capacity, claims := cpu.Amount(random.IntN(17))*cpu.One, make([]cpu.Claim, 1+random.IntN(8))
		var wanted, sum, highest float64
		for i := range claims {
			claims[i] = cpu.Claim{Weight: 1 + random.Int64N(5), Demand: cpu.Amount(random.IntN(12)) * 500}
			wanted += claims[i].Demand.CPUs()
		}
		shares := cpu.Divide(capacity, claims)
		for i, share := range shares {
			sum, highest = sum+share, max(highest, share/float64(claims[i].Weight))
		}
		for i, share := range shares {
			demand := claims[i].Demand.CPUs()
			if share > demand+1e-9 || share < demand-1e-9 && share/float64(claims[i].Weight) < highest-1e-9 || math.Abs(sum-min(wanted, capacity.CPUs())) > 1e-9 {
				t.Fatalf("%v on %s get %v", claims, capacity, shares)
			}
		}
	}
}

// observe returns the share of a span in which the thread runs, and its longest wait.
func observe(timeline *cpu.Timeline, span, step unit.Time) (share float64, longest unit.Time) {
	for now := unit.Time(0); now < span; now += step {
		wait := timeline.Next(now) - now
		if longest = max(longest, wait); wait == 0 {
			share += float64(step) / float64(span)
		}
	}
	return share, longest
}

func TestQuotaStallsForTheRestOfThePeriod(t *testing.T) {
	for _, c := range []struct {
		threads int
		limit   cpu.Amount
		stall   unit.Time
	}{{1, 500, 50 * unit.Millisecond}, {8, 2000, 75 * unit.Millisecond}, {2, 2000, 0}} {
		host := profile.CPU(true)
		host.Threads, host.Limit = given(c.threads), given(c.limit)
		const step = 10 * unit.Microsecond
		_, longest := observe(host.Timeline(1, "h0"), unit.Second, step)
		u := host.Usage(1, "h0", 0, unit.Second)[0]
		if longest > c.stall || longest < c.stall-step || u.Throttled != 10*c.stall || u.Periods != 10 || u.Throttles != int64(min(c.stall, 1))*10 {
			t.Errorf("%+v: waits %s, and %+v", c, longest, u)
		}
	}
}

func TestTimelineGivesTheShareThatUsageReports(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	amount := func(most int) setting.Value[cpu.Amount] { return given(cpu.Amount(random.IntN(4*most+1)) * 250) }
	for seed := range uint64(40) {
		host := profile.CPU(false)
		host.Cores, host.Threads, host.Request, host.Limit = given(4), given(1+random.IntN(4)), amount(1), amount(3)
		host.Isolated, host.IRQ.Every = given(seed%5 == 0), given(200*unit.Microsecond)
		for _, name := range []string{"a", "b", "c"} {
			host.Neighbours = append(host.Neighbours, cpu.Neighbour{
				Name: name, Request: amount(2), Limit: amount(2), Demand: amount(1),
				Burst: cpu.Burst{Demand: amount(6), Every: given(20 * unit.Millisecond), Lasts: given(2 * unit.Millisecond)},
			})
		}
		usage := host.Usage(seed, "h0", 0, unit.Second)
		want := usage[0].Used / usage[0].Wanted * (1 - float64(host.Interrupted()))
		if got, _ := observe(host.Timeline(seed, "h0"), unit.Second, 37*unit.Microsecond); math.Abs(got-want) > 0.015 {
			t.Errorf("seed %d: it ran %.3f of the time, and is said to have run %.3f", seed, got, want)
		}
		var sum float64
		for i, u := range usage {
			// A second holds parts of eleven periods.
			if limit := host.Peaks()[i].Limit; u.Used > u.Wanted+1e-9 || limit > 0 && u.Used > 1.1*limit.CPUs() {
				t.Errorf("seed %d: group %d with a limit of %s had %+v", seed, i, limit, u)
			}
			sum += u.Used
		}
		if sum > 4+1e-9 {
			t.Errorf("seed %d: %v CPUs were used of 4", seed, sum)
		}
	}
}

func TestAWeightGivesBackItsRequest(t *testing.T) {
	for weight := int64(1); weight <= 10000; weight++ {
		if request := cpu.RequestOfWeight(weight); cpu.Linear.Weight(request) != weight {
			t.Fatalf("weight %d gives %s, which weighs %d", weight, request, cpu.Linear.Weight(request))
		}
	}
}
