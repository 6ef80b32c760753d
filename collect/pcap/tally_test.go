package pcap

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rocelab/rocelab/collect/pcap/roce"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

func noted(t *testing.T, s *Summary, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(s.Notes, "\n"), words) {
		t.Errorf("no note has %q: %q", words, s.Notes)
	}
}

func TestSequences(t *testing.T) {
	const first, middle, last, only = roce.ResponseFirst, roce.ResponseMiddle, roce.ResponseLast, roce.ResponseOnly
	datagram := packet{opcode: roce.UD | roce.SendOnly, qp: 1, body: zeros(264)}
	for name, c := range map[string]struct {
		packets                []packet
		gaps, missing, repeats int64
	}{
		"wrap":                      {packets: []packet{data(0xfffffe), data(0xffffff), data(0), data(1)}},
		"gap over the wrap":         {[]packet{data(0xfffffe), data(2)}, 1, 3, 0},
		"go back over the wrap":     {[]packet{data(0xffffff), data(0), data(0xffffff), data(0), data(1)}, 0, 0, 2},
		"READ of 3 packets":         {packets: []packet{data(1), read(2, 2049), data(5)}},
		"READ of nothing":           {packets: []packet{data(1), read(2, 0), data(3)}},
		"gap after a READ":          {[]packet{data(1), read(2, 2048), data(5)}, 1, 1, 0},
		"READs with no MTU yet":     {packets: []packet{read(0, 8192), read(8, 8192), read(16, 8192)}},
		"gap that no MTU explains":  {[]packet{read(0, 1024), read(6, 1024)}, 1, 2, 0},
		"MTU from the response":     {[]packet{read(0, 2048), response(first, 0), response(last, 1), read(4, 2048)}, 1, 2, 0},
		"READ asked for again":      {[]packet{read(0, 3072), response(first, 0), response(last, 2), read(1, 2048), response(first, 1), response(last, 2), read(3, 8)}, 1, 1, 3},
		"WRITEs between two READs":  {packets: []packet{read(0, 8), response(only, 0), data(1), data(2), read(3, 8), response(only, 3)}},
		"response that lost a head": {[]packet{response(only, 0), response(middle, 2)}, 1, 1, 0},
		"ACKs repeat PSNs":          {packets: []packet{data(1), reply(1, 0), reply(1, 0), cnp(), cnp()}},
		"datagrams repeat PSNs":     {packets: []packet{datagram, datagram, data(1)}},
		"number used again":         {packets: []packet{data(0x500000), data(0x100000), data(0x100001), data(0x700000)}},
	} {
		var got [3]int64
		for _, q := range record(c.packets...).summary(t).QueuePairs {
			got = [3]int64{got[0] + q.Gaps.V, got[1] + q.Missing.V, got[2] + q.Retransmitted.V}
		}
		equal(t, name, got, [3]int64{c.gaps, c.missing, c.repeats})
	}
	equal(t, "a datagram's gaps", record(datagram).summary(t).QueuePairs[0].Gaps, counter.Count{})
}

func TestSequenceAgreesWithUnwrappedNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s sequence
		at := 1<<30 + rapid.Int64Range(-3000, 3000).Draw(t, "start")
		highest, missing, repeats := at, int64(0), int64(0)
		s.take(uint32(at)&roce.Low24, 0)
		for _, step := range rapid.SliceOf(rapid.Int64Range(-500, 500)).Draw(t, "steps") {
			if at += step; at <= highest {
				repeats++
			} else {
				missing, highest = missing+at-highest-1, at
			}
			s.take(uint32(at)&roce.Low24, 0)
		}
		if s.missing != missing || s.repeats != repeats {
			t.Fatalf("got %+v, want %d missing and %d repeats", s, missing, repeats)
		}
	})
}

func TestRateAndFeedback(t *testing.T) {
	q := record(data(1), data(2), data(3), reply(1, 0x1f), reply(2, 0x21), reply(2, 0x60), reply(2, 0x62), cnp()).summary(t).QueuePairs[0]
	equal(t, "1024 bytes a microsecond", q.Rate, counter.Of(8192*unit.Mbps))
	equal(t, "source", q.Source, counter.Of[uint32](9))
	equal(t, "feedback", q.Received, counter.Of(Feedback{CNPs: 1, NAKs: count(3), SequenceNAKs: count(1), RNRNAKs: count(1)}))
	equal(t, "NAKs known from one direction", record(data(1)).summary(t).Totals.NAKs.Known, false)
	equal(t, "gaps known from the other", record(reply(1, 0x60)).summary(t).Totals, Totals{NAKs: count(1)})
	alone := record(data(1)).summary(t).QueuePairs[0]
	equal(t, "anything known of one frame's rate or feedback", alone.Rate.Known || alone.Received.Known, false)
}

func TestPairingNeverGuesses(t *testing.T) {
	second := func(p packet, psn uint32, port uint16) packet {
		p.qp, p.psn, p.port = p.qp+100, psn, port
		return p
	}
	for name, c := range map[string]struct {
		packets []packet
		want    []uint32
	}{
		"by PSN":         {[]packet{data(1), second(data(0), 50, 0), second(reply(0, 0), 50, 0), reply(1, 0)}, []uint32{9, 109}},
		"by source port": {[]packet{data(1), second(data(0), 1, 5), second(reply(0, 0), 1, 5), reply(1, 0)}, []uint32{9, 109}},
		"two fit":        {[]packet{data(1), second(data(0), 1, 0), reply(1, 0), cnp()}, []uint32{0, 0}},
		"none fits":      {[]packet{data(1), second(data(0), 50, 0), reply(20, 0)}, []uint32{0, 0}},
	} {
		qps := record(c.packets...).summary(t).QueuePairs
		equal(t, name, []uint32{qps[0].Source.V, qps[1].Source.V}, c.want)
	}
}

func TestMarkToCNPIsTimedFromTheStartOfAnEpisode(t *testing.T) {
	mark := func(psn uint32) packet {
		p := data(psn)
		p.ce = true
		return p
	}
	// The mark at 20 us falls in the NIC's quiet time, and must not be charged to the CNP a millisecond later.
	r := record(mark(1), mark(2)).at(3).add(cnp()).at(20).add(mark(3)).at(1000).add(mark(4)).at(1005).add(cnp(), cnp())
	const us = unit.Microsecond
	equal(t, "delay", r.summary(t).QueuePairs[0].MarkToCNP, counter.Of(Delay{Episodes: 2, Min: 3 * us, Mean: 4 * us, Max: 5 * us}))
}

func TestCopiesAreNotRetransmissions(t *testing.T) {
	sessions, doubled := record(), record()
	for psn := range uint32(10) {
		for session := range uint32(2) {
			sessions.raw(tunnel(47, be32(0x100088be), be32(psn), be32(0x10000001+session), zeros(4), data(psn).ethernet()))
			sessions.raw(tunnel(47, be32(0x100088be), be32(psn), be32(0x10000001+session), zeros(4), pfc(3, 1)))
			doubled.add(data(psn))
		}
	}
	s := sessions.summary(t)
	equal(t, "retransmitted", s.Totals.Retransmitted, count(0))
	equal(t, "copies", []int{s.QueuePairs[0].Copy, s.QueuePairs[1].Copy}, []int{0, 1})
	equal(t, "copies of pauses", []int64{s.Pauses[0].Pauses, s.Pauses[1].Pauses, int64(s.Pauses[1].Copy)}, []int64{10, 10, 1})
	noted(t, doubled.summary(t), "both coming in and going out")
}

func TestPauseTime(t *testing.T) {
	// At 51.2 Gb/s a quantum lasts 10 ns. Priority 3 is refreshed and resumed (150 us), then runs out
	// (100 us). Priority 4 is still paused when the capture ends (30 us).
	file := record().raw(pfc(3, 10000)).at(80).raw(pfc(3, 10000)).at(150).raw(pfc(3, 0)).at(200).raw(pfc(3, 10000)).
		at(970).raw(pfc(4, 65535)).at(1000).raw(pfc(3, 0)).pcap()
	const us, sender = unit.Microsecond, "00:00:00:00:00:00"
	want := []Pause{
		{sender, 0, counter.Of[device.Priority](3), 3, 2, 10000, counter.Of(250 * us), counter.Of(150 * us)},
		{sender, 0, counter.Of[device.Priority](4), 1, 0, 65535, counter.Of(30 * us), counter.Of(30 * us)},
	}
	equal(t, "pauses", summarise(t, file, 51200*unit.Mbps).Pauses, want)
	noted(t, summarise(t, file, 51200*unit.Mbps), "still in force")
	s := summarise(t, file, 0)
	equal(t, "time known with no speed", slices.ContainsFunc(s.Pauses, func(p Pause) bool { return p.Paused.Known }), false)
	noted(t, s, "--link-speed")
}

func TestQPsAreBounded(t *testing.T) {
	r := record()
	for qp := range uint32(MostQueuePairs + 3) {
		r.add(packet{opcode: roce.SendOnly, qp: qp})
	}
	s := r.summary(t)
	equal(t, "followed", len(s.QueuePairs), MostQueuePairs)
	equal(t, "frames", s.Frames, Frames{All: MostQueuePairs + 3, RoCEv2: MostQueuePairs + 3, Untracked: 3})
	equal(t, "gaps are known", s.Totals.Gaps.Known, false)
	noted(t, s, "3 frames belong to others")
}
