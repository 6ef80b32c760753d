package audit

import "github.com/rocelab/rocelab/fabric/finding"

// A Rule is a kind of finding.
type Rule struct {
	Name string
	// Required is true when a check fails if the rule applies and cannot be judged.
	Required bool
	// accounts is true when its pass and unknown only tell a check how far it got.
	accounts bool
}

// Rules lists every rule, in the order that findings of one verdict take.
var Rules = append([]Rule{
	{Name: "no-drop-drops", accounts: true},
	{Name: "roce-lossy"},
	{Name: "job-lossy", accounts: true},
	{Name: "mtu-too-small"},
	{Name: "ecn-above-pfc", Required: true, accounts: true},
	{Name: "drop-before-pause"},
	{Name: "thresholds-reversed"},
	{Name: "headroom-small", accounts: true},
	{Name: "shown-differs", accounts: true},
	{Name: "pfc-disagrees", Required: true, accounts: true},
	{Name: "trust-disagrees"},
	{Name: "dscp-disagrees"},
	{Name: "priority-disagrees"},
	{Name: "mtu-disagrees"},
	{Name: "links-compared", accounts: true},
	{Name: "hosts-disagree"},
	{Name: "not-dcqcn", Required: true, accounts: true},
	{Name: "nic-pfc-off"},
	{Name: "pfc-off"},
	{Name: "cnp-pausable"},
	{Name: "cnp-starves"},
	{Name: "no-drop-without-ecn"},
	{Name: "dscp0-strict"},
	{Name: "class-starves"},
	{Name: "ecn-below-frame"},
	{Name: "ecn-ramp-narrow"},
	{Name: "ecn-speeds-disagree"},
	{Name: "mtu-default"},
	{Name: "routed-no-cos"},
	{Name: "group-not-cos"},
	{Name: "pfc-auto-off", accounts: true},
	{Name: "pfc-bitmap-wide"},
	{Name: "voq-limit-bare"},
	{Name: "no-watchdog"},
	{Name: "watchdog-fired"},
	{Name: "lossless-idle"},
	{Name: "link-pause"},
	{Name: "cnps-not-from-marks"},
	{Name: "cnps-unpaced"},
	{Name: "nic-pauses"},
	{Name: "benchmark-rate"},
	{Name: "benchmark-collapse"},
	{Name: "benchmark-failed"},
	{Name: "benchmark-differs"},
	{Name: "pcie-downgraded"},
	{Name: "pcie-too-slow"},
	{Name: "relaxed-ordering"},
	{Name: "strict-ordering"},
	{Name: "pcie-payload"},
	{Name: "benchmark-mtu"},
	{Name: "benchmark-size"},
	{Name: "benchmark-brief"},
	{Name: "benchmark-queues"},
	{Name: "benchmark-class"},
	{Name: "benchmark-numa"},
	{Name: "pcie-stalls"},
	{Name: "pcie-errors"},
	{Name: "nic-backlog"},
	{Name: "receiver-not-ready"},
	{Name: "acs-redirects"},
	{Name: "iommu-translates"},
	{Name: "pcie-read-request"},
	{Name: "haswell-prefetch"},
	{Name: "small-pages"},
	{Name: "ipoib-mode"},
	{Name: "lines-not-understood", Required: true},
	{Name: "lines-not-modelled", accounts: true},
	{Name: "config-missing", Required: true},
	{Name: "no-lossless-class", Required: true},
	{Name: "nothing-to-judge", Required: true},
	{Name: "file-not-read", Required: true},
	{Name: "pauses-received"},
	{Name: "pauses-none-received"},
	{Name: "pauses-sent"},
	{Name: "pauses-none-sent"},
	{Name: "pauses-silent-ports"},
	{Name: "pauses-no-interval"},
}, cpuRules()...)

var ruleIndex = func() map[string]int {
	index := map[string]int{}
	for i, rule := range Rules {
		index[rule.Name] = i
	}
	return index
}()

// These judge a switch. The rules for counters are in traffic.go, for hosts in hosts.go, for
// links in links.go, for PCIe in datapath.go, and for CPUs in package isolation.
var (
	// configRules and thresholdRules judge ports that share their settings. The second need no config.
	configRules = []func(*view) []finding.Finding{
		roceLossy, mtuTooSmall, pfcOff, pfcLeftToPeer, cnpPausable, cnpStarves, noDropWithoutECN, unmarkedIsStrict,
		starvedClasses, thresholdBelowFrame, speedsDisagree, defaultMTU, routedPorts, groupIsNotCoS, noWatchdog,
		unusualPriority, shownDiffers, perClass(markAfterPause), perClass(dropBeforePause), perClass(narrowRamp),
	}
	thresholdRules = []func(*view) []finding.Finding{perClass(reversedThresholds), perClass(smallHeadroom)}
	switchRules    = []func(*Device) []finding.Finding{
		bitmapDisagrees, bareVOQLimit, pausesReceived, pausesSent, silentPorts, noInterval,
	}
)
