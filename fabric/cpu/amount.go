// Package cpu says when the thread that drives a NIC has a processor. Host holds a host's settings and
// Timeline plays them out. share.go has the arithmetic of requests, limits and overcommit on its own.
package cpu

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// An Amount is processor time per unit of time, in thousandths of a CPU, as Kubernetes counts it.
type Amount int64

// One is a whole CPU.
const One Amount = 1000

// CPUs returns a in whole CPUs, the unit of the JSON output.
func (a Amount) CPUs() float64 { return float64(a) / float64(One) }

// String spells a as a manifest would.
func (a Amount) String() string {
	if a%One == 0 {
		return strconv.FormatInt(int64(a/One), 10)
	}
	return strconv.FormatInt(int64(a), 10) + "m"
}

// UnmarshalText reads 4, 0.5 or 500m. Like Kubernetes, it rounds up to a thousandth.
func (a *Amount) UnmarshalText(text []byte) error {
	const most, slack = 1e9, 1e-6 // the slack keeps 2.007 from rounding up to 2008m
	number, inThousandths := strings.CutSuffix(strings.TrimSpace(string(text)), "m")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !inThousandths {
		value *= float64(One)
	}
	if err != nil || !(value >= 0 && value <= most) {
		return fmt.Errorf("%.60q is not an amount of CPU: write it as 4, 0.5 or 500m", text)
	}
	*a = Amount(math.Ceil(value - slack))
	return nil
}
