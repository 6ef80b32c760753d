package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/unit"
)

// infiniBandRates are those of four lanes, in Gb/s, as ibstat shows them.
var infiniBandRates = map[string]unit.Rate{"SDR": 10, "DDR": 20, "QDR": 40, "FDR": 56, "EDR": 100, "HDR100": 100, "HDR": 200, "NDR200": 200, "NDR": 400, "XDR": 800}

// hardwareFlags stand in for what the files do not say of links.
func hardwareFlags(command *cobra.Command, options *audit.Options) {
	flags := command.Flags()
	flags.Func("speed", "take ports whose speed no file gives to run at `RATE`, such as 100G or QDR", func(text string) error {
		var gigabits unit.Rate
		if gigabits, options.InfiniBand = infiniBandRates[strings.ToUpper(text)]; options.InfiniBand {
			options.Speed = gigabits * unit.Gbps
			return nil
		}
		return within(&options.Speed, unit.Gbps, 10_000*unit.Gbps)(text)
	})
	flags.Func("pcie", "judge benchmarks by this PCIe `LINK` where no file gives one, such as 'gen4 x16'", func(text string) error {
		return options.PCIe.UnmarshalText([]byte(text))
	})
	flags.Func("max-payload", "and by this PCIe payload `SIZE` (default: 256, assumed)", packetSize(&options.MaxPayload, "128", "256", "512", "1024", "2048", "4096"))
	flags.Func("rdma-mtu", "and by this `SIZE` of RDMA packet (default: 4096, assumed)", packetSize(&options.RDMAMTU, "256", "512", "1024", "2048", "4096"))
}

func packetSize(size *unit.Bytes, allowed ...string) func(string) error {
	return func(text string) error {
		digits := strings.TrimSpace(strings.TrimSuffix(text, "B"))
		if !slices.Contains(allowed, digits) {
			return errors.New("write one of " + strings.Join(allowed, ", "))
		}
		return within(size, 0, pcie.LargestMTU)(digits + "B")
	}
}
