package nic

import (
	"slices"
	"strings"
)

const (
	ethtoolStats  kind = "ethtool -S"
	ethtoolDriver kind = "ethtool -i"
	ethtoolPause  kind = "ethtool -a"
	ethtoolLink   kind = "ethtool"
)

var ethtoolLayouts = []layout{
	line(ethtoolStats, opens, `NIC statistics:`, nothing),

	line(ethtoolDriver, opens, `driver: (\w+)`, func(r *reader, m []string) {
		r.block.nic.Driver = here(r, m[1]) // alone, this could be a line of any YAML file
		r.block.shown = r.command.kind == ethtoolDriver
	}),
	line(ethtoolDriver, follows, `firmware-version: (\S+).*`, func(r *reader, m []string) { r.nic().Firmware = here(r, m[1]) }),
	line(ethtoolDriver, stands, `bus-info: (`+pciName+`)`, func(r *reader, m []string) {
		r.nic()
		r.block.about.pci = deviceNamed(m[1]).pci
	}),

	line(ethtoolLink, opens, `Settings for (\S+):`, titleNetdev),
	line(ethtoolLink, follows, `Speed: (\d+)Mb/s`, func(r *reader, m []string) { r.setRate(m[1], "Mbps") }),
	line(ethtoolLink, follows, `Link detected: (yes|no).*`, func(r *reader, m []string) { r.nic().Up = here(r, m[1] == "yes") }),

	line(ethtoolPause, opens, `Pause parameters for (\S+):`, titleNetdev),
	line(ethtoolPause, follows, `(RX|TX)( negotiated)?: (on|off)`, readLinkPause),
}

func titleNetdev(r *reader, m []string) { r.block.about = asNetdev(m[1]) }

// readLinkPause takes one direction. What was negotiated comes last, and replaces what was asked for.
func readLinkPause(r *reader, m []string) {
	on := r.block.labels
	on[m[1]] = m[3] == "on"
	if _, both := on[map[string]string{"RX": "TX", "TX": "RX"}[m[1]]]; both || on[m[1]] {
		r.nic().LinkPause = here(r, on["RX"] || on["TX"])
	}
}

func ethtoolCommand(r *reader, args []string) {
	k := ethtoolLink
	for _, arg := range args {
		switch {
		case arg == "-S" || arg == "--statistics":
			k = ethtoolStats
		case arg == "-i" || arg == "--driver":
			k = ethtoolDriver
		case arg == "-a" || arg == "--show-pause":
			k = ethtoolPause
		case k == ethtoolLink && strings.HasPrefix(arg, "-"):
			k = ""
		}
	}
	r.expect(k, asNetdev(slices.Concat(operands(args), []string{""})[0]))
}
