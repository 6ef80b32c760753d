package pcap

import (
	"fmt"
	"slices"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/unit"
)

// notes returns the ways in which this capture could mislead.
func (t *tally) notes() []string {
	f, totals := &t.Frames, &t.Totals
	hasRoCE, hasPauses := f.RoCEv1+f.RoCEv2 > 0, f.PFC+f.LinkPause > 0
	some := func(test func(*QP) bool) bool { return slices.ContainsFunc(t.QueuePairs, test) }
	var vendors int64
	for _, count := range t.Opcodes {
		if count.Opcode.Layout().Role == roce.Unknown {
			vendors += count.Frames
		}
	}
	notes := []string{}
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(!hasRoCE && !hasPauses, "There is no RoCE here. RDMA bypasses the kernel, so capture on the RDMA device (tcpdump -i mlx5_0, or ibdump) or on a mirror port.")
	note(hasPauses && !t.LinkRate.Known, "Pause time is unknown: a pause is given in quanta, whose length depends on the link's speed. Give it with --link-speed.")
	note(t.pauses.unended, "A pause was still in force when the capture ended, and is counted only up to then.")
	note(hasRoCE && !hasPauses && !t.Simulated, "That no pause frames were captured does not show that there were none: NICs, and most mirror ports, keep them back. Read the pause counters.")
	note(f.Dropped.V > 0, "The capturing host dropped %d frames, which show as PSN gaps.", f.Dropped.V)
	note(totals.Gaps.V > 0 && totals.NAKs.V+totals.Retransmitted.V == 0,
		"No NAK or retransmission follows the PSN gaps, so the capture may have lost those frames, not the network. If so, the rates are too low.")
	note(some(looksDoubled), "A queue pair repeats about every frame and draws no NAK. A mirror that copies frames both coming in and going out looks like that.")
	note(some(func(q *QP) bool { return q.Copy > 0 }),
		"Some queue pairs were seen on several interfaces, VLANs or mirror sessions. Each copy is listed, and counts in the totals.")
	note(some(func(q *QP) bool { return q.Restarts > 0 }),
		"A PSN jumped by more than %d. That is taken for a new connection with an old number, not for loss.", farthestJump)
	note(totals.CNPs > 0 && totals.Marked == 0, "There are CNPs but no CE marks: the marks were made beyond the point of capture, or the NIC sends CNPs for another reason, such as loss.")
	note(f.BadICRC > 0, "%d frames fail their ICRC: they were damaged, or rewritten on the way to the capture. They are counted all the same.", f.BadICRC)
	note(f.Unreadable > 0, "%d frames are cut off or damaged within their headers, and are left out. Capture at least 128 bytes of each, or 192 through a tunnel.", f.Unreadable)
	note(vendors > 0, "%d frames have opcodes that are not of RC, UC, UD or XRC. Their payload and PSNs are left out.", vendors)
	note(t.foreign > 0, "%d frames are of a link type that is not read, such as %d.", t.foreign, t.foreignLink)
	note(f.Mirrored > 0, "Mirrored frames are timed by when they reached the capturing host, so rates and delays are rough.")
	note(t.backwards > 0, "%d frames are stamped earlier than the one before, so times are rough. If files were joined, sort them with reordercap.", t.backwards)
	note(max(t.last, -t.first) == unit.Time(farthestStamp)*unit.Nanosecond, "Some stamps lie over 20 days from the first, so times and rates are wrong. Split the file with editcap.")
	note(f.Untracked > 0, "Only the first %d queue pairs are followed; %d frames belong to others. Filter the capture by address to see them.", MostQueuePairs, f.Untracked)
	note(t.pauses.untracked > 0, "Only the first %d senders of pauses are followed; %d frames came from others.", MostPauseSenders, t.pauses.untracked)
	return notes
}

func looksDoubled(q *QP) bool {
	return q.Retransmitted.V > 1 && 5*q.Retransmitted.V >= 2*(q.Frames-q.Feedback) && q.Received.V.NAKs.V == 0
}
