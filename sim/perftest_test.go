package sim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rocelab/rocelab/fabric/unit"
)

// typicalLatencies are t_typical of ib_send_lat -a, in us, from 2 B to 8 MiB, on a ConnectX-4 at 100G
// with an MTU of 4096 (Red Hat bug 1902855).
var typicalLatencies = []float64{
	1.22, 1.22, 1.22, 1.22, 1.22, 1.28, 1.30, 1.67, 1.75, 1.88, 2.11, 2.58, 2.95, 3.65, 5.02, 8.26,
	18.17, 29.18, 52.25, 94.78, 180.88, 350.70, 694.66,
}

func TestSendLatencyAgreesWithAMeasurement(t *testing.T) {
	const yaml = twoHosts + "traffic: [pingpong: {from: h0, to: h1, iterations: 3}]"
	typical := func(size unit.Bytes, base unit.Time) float64 {
		set := []string{"nic.pcie.link=gen3 x16", "nic.latency=" + base.String(), fmt.Sprintf("traffic.0.pingpong.size=%d", size)}
		return simulate(t, yaml, set...).Latencies[0].P50.V.Microseconds()
	}
	base := unit.Time((typicalLatencies[0]-typical(2, 0))*1000) * unit.Nanosecond
	manual, err := os.ReadFile("../docs/host-models.md")
	if err != nil || !strings.Contains(string(manual), "nic.latency="+base.String()) {
		t.Errorf("docs/host-models.md lacks nic.latency=%s: %v", base, err)
	}
	for i, measured := range typicalLatencies {
		size := unit.Bytes(2) << i
		simulated := typical(size, base)
		switch {
		case size == unit.MiB:
			within(t, size.String(), simulated, measured, 0.10)
		case size > unit.MiB:
			within(t, size.String(), simulated, measured, 0.05)
		}
		row := fmt.Sprintf("| %d | %.2f | %.2f | %+.1f%% |", size, measured, simulated, 100*(simulated/measured-1))
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/host-models.md lacks %s", row)
		}
	}
}
