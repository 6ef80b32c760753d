package cpu

import (
	"math"

	"github.com/rocelab/rocelab/fabric/unit"
)

// A Conversion turns a request into a scheduler weight.
type Conversion string

// The conversions.
const (
	Shares    Conversion = "shares"    // cgroup v1's cpu.shares
	Linear    Conversion = "linear"    // cgroup v2's cpu.weight, as the kubelet sets it for a pod
	Quadratic Conversion = "quadratic" // the same for a container, from runc 1.3.2 and crun 1.23
)

// The bounds of cgroup v1's shares, and of version 2's weight.
const fewest, most, heaviest = 2, 262144, 10000

// Weight returns the weight of a group with the given request, which may be zero. It follows
// MilliCPUToShares in Kubernetes, and ConvertCPUSharesToCgroupV2Value in opencontainers/cgroups.
func (c Conversion) Weight(request Amount) int64 {
	shares := min(max(int64(request)*1024/int64(One), fewest), most)
	switch {
	case c == Shares:
		return shares
	case c == Linear || shares == fewest || shares == most:
		return 1 + (shares-fewest)*(heaviest-1)/(most-fewest)
	default:
		l := math.Log2(float64(shares))
		return int64(math.Ceil(math.Pow(10, l*(l+125)/612-7.0/34)))
	}
}

// UsualPeriod is the kubelet's quota period.
const UsualPeriod = 100 * unit.Millisecond

// Quota returns the processor time that a limit above zero grants in each period.
func Quota(limit Amount, period unit.Time) unit.Time {
	return max(period/unit.Time(One)*unit.Time(limit), unit.Millisecond)
}

// A Claim is what one group asks of the processors that it shares.
type Claim struct {
	Weight int64  // above zero
	Demand Amount // what it would use alone
	Limit  Amount // zero for none
}

func (c Claim) capped() Amount {
	if c.Limit > 0 {
		return min(c.Demand, c.Limit)
	}
	return c.Demand
}

// Overcommit returns the claims' demand, as far as their limits allow it, over a capacity above zero.
// Past 1, they contend whenever they peak together.
func Overcommit(capacity Amount, claims []Claim) float64 {
	var demand Amount
	for _, c := range claims {
		demand += c.capped()
	}
	return float64(demand) / float64(capacity)
}

// Divide returns the CPUs that each claim gets on average: the least of its demand, its limit and its
// weight's part of what the more modest ones leave.
func Divide(capacity Amount, claims []Claim) []float64 {
	given := make([]float64, len(claims))
	divide(capacity, claims, given)
	return given
}

func divide(capacity Amount, claims []Claim, given []float64) {
	// The level, capacity/weight, only rises as modest claims drop out, so each round keeps those before.
	left, weight := Amount(0), int64(1)
	isModest := func(c Claim) bool { return int64(c.capped())*weight <= int64(left)*c.Weight }
	for {
		nextLeft, nextWeight := capacity, int64(0)
		for _, c := range claims {
			if isModest(c) {
				nextLeft -= c.capped()
			} else {
				nextWeight += c.Weight
			}
		}
		if nextWeight == 0 || nextLeft == left && nextWeight == weight {
			break
		}
		left, weight = nextLeft, nextWeight
	}
	for i, c := range claims {
		if given[i] = c.capped().CPUs(); !isModest(c) {
			given[i] = left.CPUs() * float64(c.Weight) / float64(weight)
		}
	}
}

// RequestOf returns the request that a number of cgroup v1 shares stands for. The fewest stand for none.
func RequestOf(shares int64) Amount {
	if shares <= Shares.Weight(0) {
		return 0
	}
	return Amount((shares*int64(One) + 1023) / 1024)
}

// RequestOfWeight returns the least request to which Linear gives a weight.
func RequestOfWeight(weight int64) Amount {
	return RequestOf(fewest + ((min(weight, heaviest)-1)*(most-fewest)+heaviest-2)/(heaviest-1))
}

// LimitOf returns the limit that a quota in each period stands for. A quota of zero or less is none.
func LimitOf(quota, period int64) Amount {
	if quota <= 0 || period <= 0 {
		return 0
	}
	return Amount(math.Ceil(float64(quota) * float64(One) / float64(period)))
}
