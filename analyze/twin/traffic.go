package twin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

// traffic guesses a pattern for each set of switches that are cabled together.
func (d *Draft) traffic() {
	var roots []*node
	nics := map[*node][]*jack{}
	for _, j := range d.nics() {
		root := j.peer.root()
		if nics[root] == nil {
			roots = append(roots, root)
		}
		nics[root] = append(nics[root], j)
	}
	d.add("traffic:")
	for _, root := range roots {
		if !d.trafficFromBytes(nics[root]) {
			d.trafficFromPauses(nics[root])
		}
	}
}

// The switch's counters come first, as they cover one span of time for all its hosts.
func sent(j *jack) float64     { return j.bytes(seen.RxBytes, seen.TxBytes) }
func received(j *jack) float64 { return j.bytes(seen.TxBytes, seen.RxBytes) }

func (j *jack) bytes(atSwitch, atNIC seen.Measure) float64 {
	if bytes := count(j.peer.shown.Counts, atSwitch); bytes > 0 || j.nic == nil {
		return bytes
	}
	return count(j.nic.Counts, atNIC)
}

// heavy returns the NICs within a factor of ten of the busiest. ACKs alone stay well below that.
func heavy(nics []*jack, load func(*jack) float64) []*jack {
	most := 0.0
	for _, j := range nics {
		most = max(most, load(j))
	}
	return slices.DeleteFunc(slices.Clone(nics), func(j *jack) bool { return load(j) == 0 || load(j) < most/10 })
}

func outside(nics []*jack, host *node) []*jack {
	return slices.DeleteFunc(slices.Clone(nics), func(j *jack) bool { return j.node == host })
}

func (d *Draft) trafficFromBytes(nics []*jack) bool {
	senders, receivers := heavy(nics, sent), heavy(nics, received)
	if len(senders) == 0 || len(receivers) == 0 {
		return false
	}
	if slices.Equal(senders, receivers) && canPermute(senders) {
		keys, whyThose := d.messages(nil, receivers...)
		d.add(fmt.Sprintf("  - permutation: {hosts: %s%s}", list(senders), keys), "guessed: each of these sent and received many bytes", whyThose)
		return true
	}
	// Each sender goes to the next receiver that is on another host.
	from, before := map[*jack][]*jack{}, len(d.Lines)
	for i, sender := range senders {
		for step := range receivers {
			if to := receivers[(i+step)%len(receivers)]; to.node != sender.node {
				from[to] = append(from[to], sender)
				break
			}
		}
	}
	for _, to := range receivers {
		d.incast(from[to], to, "guessed: from those that sent most bytes to those that received most")
	}
	return len(d.Lines) > before
}

// canPermute reports whether no host has more than half of the NICs.
func canPermute(nics []*jack) bool {
	onHost, most := map[*node]int{}, 0
	for _, j := range nics {
		onHost[j.node]++
		most = max(most, onHost[j.node])
	}
	return 2*most <= len(nics)
}

// trafficFromPauses rests on this: a port that sends pauses feeds a bottleneck.
func (d *Draft) trafficFromPauses(nics []*jack) {
	const fewest = 2
	nics = slices.Clone(nics)
	slices.SortStableFunc(nics, func(a, b *jack) int { return cmp.Compare(pausesSent(b.peer.shown), pausesSent(a.peer.shown)) })
	pausing := len(slices.DeleteFunc(slices.Clone(nics), func(j *jack) bool { return pausesSent(j.peer.shown) == 0 }))
	if pausing == 0 {
		to := d.likeliestReceiver(nics)
		d.incast(outside(nics, to.node), to, "guessed: no counter shows who sends")
		return
	}
	senders := min(max(pausing, fewest), len(nics)-1)
	// A NIC that pauses its switch, or that counts marks, is receiving.
	to := slices.MaxFunc(nics[senders:], func(a, b *jack) int { return cmp.Compare(a.signsOfReceiving(), b.signsOfReceiving()) })
	from := outside(nics[:senders], to.node)
	if len(from) == 0 {
		from = outside(nics, to.node)
	}
	d.incast(from, to, "guessed: the ports that pause are senders")
}

// likeliestReceiver prefers a NIC that pauses or lacks receives, and then the modelled host with the
// slowest PCIe link, since a host shows most as a receiver.
func (d *Draft) likeliestReceiver(nics []*jack) *jack {
	weigh := func(j *jack) []float64 {
		if j.host == nil || d.cpus[j.node] == nil && d.pcieKeys(j) == nil {
			return nil
		}
		signs, speed := pausesReceived(j.peer.shown), math.Inf(1)
		if j.nic != nil {
			signs += count(j.nic.Counts, seen.PauseTx) + count(j.nic.Counts, seen.NoReceiveBuffer)
		}
		if link := j.host.PCI.Attachment(j.card()).Link; link.Known {
			speed = float64(link.V.Raw())
		}
		return []float64{signs, -speed}
	}
	nics = slices.Clone(nics)
	slices.Reverse(nics) // of equals, the last
	return slices.MaxFunc(nics, func(a, b *jack) int { return slices.Compare(weigh(a), weigh(b)) })
}

func (j *jack) signsOfReceiving() float64 {
	signs := pausesReceived(j.peer.shown)
	if j.nic != nil {
		signs += count(j.nic.Counts, seen.MarksReceived)
	}
	return signs
}

func (d *Draft) incast(from []*jack, to *jack, why string) {
	if len(from) > 0 {
		keys, whyThose := d.messages(from, to)
		d.add(fmt.Sprintf("  - incast: {from: %s, to: %s%s}", list(from), scalar(to.String()), keys), why, whyThose)
	}
}

func list(nics []*jack) string {
	names := make([]string, len(nics))
	for i, j := range nics {
		names[i] = scalar(j.String())
	}
	return "[" + strings.Join(names, ", ") + "]"
}
