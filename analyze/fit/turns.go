package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rocelab/rocelab/fabric/topology"
)

// A grouping gives each pair of the focus its turn.
type grouping []int

// Of a fan-in's groupings, the first few are searched along the sizes, and the rest tried at the best size.
const mainGroupings, mostGroupings = 3, 16

// kinds numbers the pairs of the focus. Two are of one kind if swapping them changes nothing: they
// send about as much over the same links, from the same slice of the same switch.
func (d *demand) kinds() []int {
	var met []string
	kinds := make([]int, len(d.focus))
	for i, p := range d.focus {
		f := d.Fabric
		links := slices.DeleteFunc(p.ports(), func(port topology.PortID) bool { return port == p.from })
		key := fmt.Sprint(f.End(p.from.Peer()).Node, f.Buffers().Slice(p.from.Peer()), links, f.LinkAt(p.from).Rate, math.Round(math.Log2(p.payload/d.meanPayload())))
		if !slices.Contains(met, key) {
			met = append(met, key)
		}
		kinds[i] = slices.Index(met, key)
	}
	return kinds
}

// groupings returns unlike ways to put senders of these kinds into groups of so many. The first is the
// most even, which is the likeliest by chance. Each of the rest is the least like those before it, so that a
// few stand for all.
func groupings(kinds []int, atOnce int) []grouping {
	const shuffles = 300
	n, turns := len(kinds), (len(kinds)+atOnce-1)/atOnce
	type candidate struct {
		grouping
		census []int // the senders of each kind in each turn, whichever turn is first
		apart  int   // from the nearest that was taken
	}
	var candidates []*candidate
	order, random := make([]int, n), rand.New(rand.NewPCG(1, 1))
	for i := range order {
		order[i] = i
	}
	consider := func() {
		g, census := make(grouping, n), make([][]int, turns)
		for turn := range census {
			census[turn] = make([]int, slices.Max(kinds)+1)
		}
		for place, sender := range order {
			g[sender] = place / atOnce
			census[g[sender]][kinds[sender]]++
		}
		slices.SortFunc(census, slices.Compare)
		candidates = append(candidates, &candidate{g, slices.Concat(census...), math.MaxInt})
	}
	slices.SortStableFunc(order, func(a, b int) int { return kinds[a] - kinds[b] })
	for range shuffles {
		consider()
		random.Shuffle(n, func(a, b int) { order[a], order[b] = order[b], order[a] })
	}
	none := make([]int, len(candidates[0].census))
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return distance(a.census, none) - distance(b.census, none) })
	var taken []grouping
	for len(taken) < mostGroupings {
		next := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.apart, b.apart) })
		if next.apart == 0 {
			break
		}
		taken = append(taken, next.grouping)
		for _, c := range candidates {
			c.apart = min(c.apart, distance(c.census, next.census))
		}
	}
	return taken
}

func distance(a, b []int) (squared int) {
	for i := range a {
		squared += (a[i] - b[i]) * (a[i] - b[i])
	}
	return squared
}
