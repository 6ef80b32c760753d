package sweep

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/fabric/unit"
)

func TestValuesAndRanges(t *testing.T) {
	for list, want := range map[string]string{
		"5KB, 50KB ,1MB":                 "5KB 50KB 1MB",
		"10KB..50KB:lin5":                "10KB 20KB 30KB 40KB 50KB",
		"10KB .. 55KB : +20KB":           "10KB 30KB 50KB",
		"0..1MB:500KB":                   "0B 500KB 1MB",
		"0,1KB..1MB:LOG4":                "0 1KB 10KB 100KB 1MB",
		"5KB..500KB:log5":                "5KB 15.8KB 50KB 158KB 500KB",
		"1KiB..4KiB:log3":                "1.024KB 2.048KB 4.096KB",
		"1000KB..1001KB:lin4":            "1MB 1.0003MB 1.0007MB 1.001MB",
		"25G..400G:x2":                   "25Gbps 50Gbps 100Gbps 200Gbps 400Gbps",
		"10M..1000M:x10":                 "10Mbps 100Mbps 1Gbps",
		"10m..1000m:x10":                 "10m 100m 1km",
		"500ns..1.5us:lin3":              "500ns 1us 1.5us",
		"1%..100%:log3":                  "1% 10% 100%",
		"0.1..0.3:+0.1":                  "0.1 0.2 0.3",
		"1/16..1/2:x2":                   "0.0625 0.125 0.25 0.5",
		"2..5":                           "2 3 4 5",
		"2..64:log4":                     "2 6 20 64",
		"0..1:lin5":                      "0 0.25 0.5 0.75 1",
		"1..2:+0.5":                      "1 1.5 2",
		"1.0..8:lin3":                    "1 4.5 8",
		"../a.txt,b..c":                  "../a.txt b..c",
		`[h0,h1],{a:[1,2]},"3,4",it's,x`: `[h0,h1] {a:[1,2]} "3,4" it's x`,
	} {
		axis, err := ParseAxis("key=" + list)
		if got := strings.Join(axis.Values, " "); err != nil || got != want {
			t.Errorf("%s gives %s, %v; want %s", list, got, err, want)
		}
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		"":                       "write PATH=A,B,C",
		"1KB,,2KB":               "missing beside a comma",
		"1KB,1KB..2KB:lin2":      "1KB comes twice",
		"1KB..2us:lin3":          "not two numbers of one kind",
		"5..50KB:lin3":           "give each its unit",
		"2KB..1KB:lin3":          "lower one first",
		"1KB..2KB":               "say which values",
		"2..16:2":                "could be a count or a step",
		"0..1MB:log3":            "no factor leads up from zero",
		"1KB..2KB:lin1":          "2 or more",
		"1KB..2KB:x1":            "above 1",
		"1KB..2KB:xNaN":          "above 1",
		"1KB..2KB:+0B":           "not a step",
		"1KB..2KB:+1us":          "not a step",
		"1%..5%:+1":              "not a step",
		"1B..3B:lin9":            "too close",
		"1B..1TB:+1B":            "more values than the 100,000 runs",
		"1..60000,60001..2e5:+1": "more values than the 100,000 runs",
	} {
		if _, err := ParseAxis("key=" + list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", list, err, want)
		}
	}
}

func TestARangeHasItsEndsAndItsSpacing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, how := rapid.IntRange(2, 40).Draw(t, "count"), rapid.SampledFrom([]string{"lin", "log"}).Draw(t, "how")
		first := unit.Bytes(rapid.Int64Range(1000, 1e8).Draw(t, "first"))
		last := first + unit.Bytes(rapid.Int64Range(1000, 1e9).Draw(t, "span"))
		values, err := expand(fmt.Sprintf("%s..%s:%s%d", first, last, how, count))
		if err != nil || len(values) != count || values[0] != first.String() || values[count-1] != last.String() {
			t.Fatalf("got %v, %v", values, err)
		}
		var before unit.Bytes
		for i, text := range values {
			share := float64(i) / float64(count-1)
			want := float64(first) + share*float64(last-first)
			if how == "log" {
				want = math.Exp((1-share)*math.Log(float64(first)) + share*math.Log(float64(last)))
			}
			var got unit.Bytes
			if err := got.UnmarshalText([]byte(text)); err != nil || got <= before || math.Abs(float64(got)/want-1) > 0.0051 {
				t.Fatalf("value %d of %v should be near %g", i, values, want)
			}
			before = got
		}
	})
}
