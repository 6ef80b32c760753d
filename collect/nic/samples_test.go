package nic_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

// facts spells what a NIC shows, with counters as measure/priority=value.
func facts(n *seen.NIC) string {
	words := []string{"", n.Driver.V, n.Model.V, n.RDMADevice.V, n.PCIAddress.V}
	for _, c := range n.Counts {
		if c.Priority.Known {
			c.Measure += seen.Measure(fmt.Sprint("/", c.Priority.V))
		}
		words = append(words, fmt.Sprintf("%s=%d", c.Measure, c.Value))
	}
	for key, value := range n.Settings {
		words = append(words, strings.TrimPrefix(key, "dcqcn.")+"="+value.V)
	}
	if n.TrustsDSCP.Known {
		words = append(words, fmt.Sprintf("dscp=%t map=%t 26:%d 30:%d 48:%d pfc=%s queue0=%d buffer3=%d cable=%d", n.TrustsDSCP.V, n.PriorityOf.Known,
			n.PriorityOf.V[26], n.PriorityOf.V[30], n.PriorityOf.V[48], n.PFCPriorities.V, n.QueueOf[0].V, n.BufferOf[3].V, n.CableMetres.V))
	}
	return strings.Join(append(words, fmt.Sprintf("dcqcn=%t mask=%d settings=%d ", n.RunsDCQCN.V, n.StartsOn.V, len(n.Settings))), " ")
}

const factory = " ConnectX4LX mask=255 settings=19 rpg_time_reset=300us rpg_byte_reset=32767 rpg_ai_rate=5Mbps rpg_hai_rate=50Mbps " +
	"rpg_max_rate=line rpg_min_dec_fac=50% dce_tcp_g=1019 clamp_tgt_rate=false clamp_tgt_rate_after_time_inc=true cnp_dscp=48"

// samples gives, for each NIC of each file, facts that were read off the file by eye.
var samples = map[string][]string{
	"ethtool-S-mlx5_core.txt":          {"mlx5_core rx_bytes=2202570777997 tx_packets=896117891 tx_bytes/0=2662454044895 rx_bytes/3=0 link_pause_rx=0"},
	"ethtool-S-bnxt_en.txt":            {"bnxt_en rx_bytes=577687185962088 tx_bytes=770394433789550 rx_packets=662257056500 ingress_drops=49337 pause_rx/3=0"},
	"ethtool-S-ice.txt":                {"ice rx_bytes=848255752 tx_bytes=74057390445 pause_tx/3=0 resume_rx/7=0"},
	"ethtool-S-mlx5-prio3-excerpt.txt": {"pause_rx/3=696 pause_rx_us/3=608 pause_tx/3=26 pause_tx_us/3=114 pause_rx_transitions/3=348 pause_storms=0"},
	"hw_counters-mlx5.txt":             {"mlx5_0 duplicates=41 timeouts=131 slow_restart_cnps=131 adaptive_resends=99 sequence_naks=1"},
	"show_counters-mlx5.txt":           {"cnps_sent=10 marks_received=0 cnps_handled=12 slow_restart_cnps=12 out_of_sequence=132614 icrc_errors=76048016"},
	"rdma-statistic-mlx5-wrapped.txt":  {"mlx5_1 cnps_handled=144 slow_restart_cnps=144 receiver_not_ready=1543 timeouts=15 retries_exceeded=19 icrc_errors=0"},
	"mlnx_qos-trust-dscp.txt":          {"dscp=true map=true 26:3 30:6 48:6 pfc=3 queue0=1 buffer3=896 cable=7"},
	"mlnx_qos-trust-pcp-pfc-off.txt":   {"dscp=false map=false pfc= buffer3=524160"},

	"mstconfig-connectx4lx-three-column.txt": {"0000:19:00.0" + factory, "0000:19:00.1" + factory},
	"mstconfig-connectx6dx-roce-rows.txt":    {"0000:4b:00.0 ConnectX6DX dcqcn=true mask=255 settings=0", "0000:4b:00.1 dcqcn=true mask=255"},
}

func TestSamples(t *testing.T) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		t.Skip("ROCELAB_SHARED is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(shared, "samples", "roce", "*", "*.txt"))
	checked := 0
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := text.Read(path)
			if err != nil {
				t.Fatal(err)
			}
			wants, ok := samples[filepath.Base(path)]
			if !ok { // flow sizes and a model's figures
				equal(t, "held", nic.Holds(file), false)
				equal(t, "refused", strings.Contains(fmt.Sprint(nic.Read(file, new(seen.Host))), "holds no NIC output"), true)
				return
			}
			checked++
			host := read(t, file)
			if len(host.NICs) != len(wants) {
				t.Fatalf("got %s, want %d NICs", brief(host), len(wants))
			}
			for i, want := range wants {
				for fact := range strings.FieldsSeq(want) {
					if got := facts(host.NICs[i]); !strings.Contains(got, " "+fact+" ") {
						t.Errorf("no %s in%s", fact, got)
					}
				}
			}
			checkSettings(t, host)
			checkVariants(t, file.Text)
		})
	}
	equal(t, "samples found", checked, len(samples))
}
