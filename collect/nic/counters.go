package nic

import (
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

const (
	mlx5 = "mlx5_core"
	bnxt = "bnxt_en"
	ice  = "ice"
)

// A meaning is what a counter's name stands for.
type meaning struct {
	driver   string
	measure  seen.Measure
	priority counter.Reading[device.Priority]
}

// portCounters are those of ethtool -S that count at the port, and so include RoCE; # is a priority.
// Left out are mlx5's rx_bytes and the like, which count only the kernel's traffic, and its
// rx_pause_ctrl_phy, which does not say which kind of pause it counts.
var portCounters = expand(map[string]map[string]seen.Measure{
	mlx5: {
		"rx_bytes_phy": seen.RxBytes, "tx_bytes_phy": seen.TxBytes,
		"rx_packets_phy": seen.RxPackets, "tx_packets_phy": seen.TxPackets,
		"rx_discards_phy": seen.IngressDrops, "tx_discards_phy": seen.EgressDrops,
		"rx_crc_errors_phy":           seen.CRCErrors,
		"rx_vport_rdma_unicast_bytes": seen.RDMARxBytes, "tx_vport_rdma_unicast_bytes": seen.RDMATxBytes,
		"rx_prio#_bytes": seen.RxBytes, "tx_prio#_bytes": seen.TxBytes,
		"rx_prio#_packets": seen.RxPackets, "tx_prio#_packets": seen.TxPackets,
		"rx_prio#_pause": seen.PauseRx, "tx_prio#_pause": seen.PauseTx,
		"rx_prio#_pause_duration": seen.PausedRx, "tx_prio#_pause_duration": seen.PausedTx,
		"rx_prio#_pause_transition": seen.PauseEnds,
		"rx_prio#_discards":         seen.IngressDrops, "rx_prio#_marked": seen.HostMarks,
		"rx_prio#_buf_discard": seen.HostBufferDrops, "rx_prio#_cong_discard": seen.HostCongestionDrops,
		"rx_global_pause": seen.LinkPauseRx, "tx_global_pause": seen.LinkPauseTx,
		"rx_global_pause_duration": seen.LinkPausedRx, "tx_global_pause_duration": seen.LinkPausedTx,
		"tx_pause_storm_warning_events": seen.PauseWarnings, "tx_pause_storm_error_events": seen.PauseStorms,
		"outbound_pci_stalled_rd_events": seen.PCIeStalls, "outbound_pci_stalled_wr_events": seen.PCIeStalls,
		"rx_pci_signal_integrity": seen.PCIeErrors, "tx_pci_signal_integrity": seen.PCIeErrors,
		"outbound_pci_buffer_overflow": seen.PCIeOverflows, "rx_buffer_passed_thres_phy": seen.BufferNearlyFull,
	},
	bnxt: {
		"rx_total_frames": seen.RxPackets, "tx_total_frames": seen.TxPackets,
		"rx_stat_discard": seen.IngressDrops, "tx_stat_discard": seen.EgressDrops,
		"rx_fcs_err_frames": seen.CRCErrors,
		"rx_pfc_frames":     seen.PauseRx, "tx_pfc_frames": seen.PauseTx,
		"rx_bytes_pri#": seen.RxBytes, "tx_bytes_pri#": seen.TxBytes,
		"rx_packets_pri#": seen.RxPackets, "tx_packets_pri#": seen.TxPackets,
		"rx_pfc_ena_frames_pri#": seen.PauseRx, "tx_pfc_ena_frames_pri#": seen.PauseTx,
		"pfc_pri#_rx_duration_us": seen.PausedRx, "pfc_pri#_tx_duration_us": seen.PausedTx,
		"pfc_pri#_rx_transitions": seen.PauseEnds,
	},
	ice: {
		"rx_bytes.nic": seen.RxBytes, "tx_bytes.nic": seen.TxBytes,
		"rx_dropped.nic": seen.IngressDrops, "rx_crc_errors.nic": seen.CRCErrors,
		"link_xoff_rx.nic": seen.LinkPauseRx, "link_xoff_tx.nic": seen.LinkPauseTx,
		"rx_priority_#_xoff.nic": seen.PauseRx, "tx_priority_#_xoff.nic": seen.PauseTx,
		"rx_priority_#_xon.nic": seen.ResumeRx, "tx_priority_#_xon.nic": seen.ResumeTx,
	},
	"": {"rx_pause_frames": seen.LinkPauseRx, "tx_pause_frames": seen.LinkPauseTx}, // bnxt_en's, but not its alone
})

// bnxtTotals count at the port under bnxt_en, and something else under other drivers.
var bnxtTotals = map[string]seen.Measure{"rx_bytes": seen.RxBytes, "tx_bytes": seen.TxBytes}

// rdmaCounters are those of hw_counters and rdma statistic.
var rdmaCounters = map[string]seen.Measure{
	// mlx5, and later versions of bnxt_re
	"np_ecn_marked_roce_packets": seen.MarksReceived, "np_cnp_sent": seen.CNPsSent,
	"rp_cnp_handled": seen.CNPsHandled, "rp_cnp_ignored": seen.CNPsIgnored,
	"roce_slow_restart_cnps": seen.SlowRestartCNPs, "roce_adp_retrans": seen.AdaptiveResends,
	"out_of_sequence": seen.OutOfSequence, "packet_seq_err": seen.SequenceNAKs,
	"implied_nak_seq_err": seen.ReadGaps, "duplicate_request": seen.Duplicates,
	"local_ack_timeout_err": seen.Timeouts, "req_transport_retries_exceeded": seen.RetriesExceeded,
	"out_of_buffer": seen.NoReceiveBuffer, "rnr_nak_retry_err": seen.ReceiverNotReady,
	"rx_icrc_encapsulated": seen.ICRCErrors,
	// bnxt_re
	"rx_ecn_marked_pkts": seen.MarksReceived, "tx_cnp_pkts": seen.CNPsSent, "np_cnp_pkts": seen.CNPsSent,
	"rx_cnp_pkts": seen.CNPsHandled, "to_retransmits": seen.Timeouts, "seq_err_naks_rcvd": seen.SequenceNAKs,
	"oos_drop_count": seen.OutOfSequence, "dup_req": seen.Duplicates, "rnr_naks_rcvd": seen.ReceiverNotReady,
	"max_retry_exceeded": seen.RetriesExceeded,
	// irdma
	"RxECNMrkd": seen.MarksReceived, "cnpSent": seen.CNPsSent, "cnpHandled": seen.CNPsHandled, "cnpIgnored": seen.CNPsIgnored,
}

// narrow are the queue counters that mlx5 keeps in 32 bits (query_q_counter_out in Linux's mlx5_ifc.h).
var narrow = map[string]bool{
	"out_of_buffer": true, "out_of_sequence": true, "duplicate_request": true, "rnr_nak_retry_err": true,
	"packet_seq_err": true, "implied_nak_seq_err": true, "local_ack_timeout_err": true,
	"req_transport_retries_exceeded": true, "roce_adp_retrans": true, "roce_slow_restart_cnps": true,
}

func expand(drivers map[string]map[string]seen.Measure) map[string]meaning {
	meanings := map[string]meaning{}
	for driver, counters := range drivers {
		for name, measure := range counters {
			if !strings.Contains(name, "#") {
				meanings[name] = meaning{driver: driver, measure: measure}
				continue
			}
			for p := range device.Priority(device.Priorities) {
				meanings[strings.Replace(name, "#", strconv.Itoa(int(p)), 1)] = meaning{driver, measure, counter.Of(p)}
			}
		}
	}
	return meanings
}

func (r *reader) count(label, digits string, m meaning) {
	value, ok := r.number(label, digits, 64)
	if !ok {
		return
	}
	n := r.nic()
	n.Counts = append(n.Counts, seen.Count{Measure: m.measure, Priority: m.priority, Value: value, Label: label, At: r.at, Narrow: narrow[label]})
	if m.driver != "" && !n.Driver.Known {
		n.Driver = here(r, m.driver)
	}
}

func (r *reader) countRDMA(label, digits string) {
	if measure, ok := rdmaCounters[label]; ok {
		r.count(label, digits, meaning{measure: measure})
	}
}
