package audit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// Options stand in for what a lab's files do not say. Any may be left out.
type Options struct {
	Platform *profile.Platform
	Speed    unit.Rate
	Cable    unit.Length
	DSCP     setting.Value[device.DSCP] // of RoCE
	// InfiniBand is true when Speed is such a link's. The other three are for benchmarks.
	InfiniBand          bool
	PCIe                pcie.Link
	MaxPayload, RDMAMTU unit.Bytes
	// Waives reports whether the user accepts a line that was not understood, which then puts nothing in doubt.
	Waives func(Claim) bool

	knowsJobs  bool
	lacksHosts bool
	cnpDSCP    setting.Value[device.DSCP] // where all the NICs that show one agree
}

// An inquiry holds a lab in the rules' terms.
type inquiry struct {
	switches   []*Device
	adapters   []*adapter
	deviceOf   map[*collect.Switch]*Device
	adapterOf  map[*seen.NIC]*adapter
	claims     []Claim
	judgedCPUs bool
}

// Judge runs every rule on a lab. The claims, which are not yet merged, also say what passed and what
// could not be judged.
func Judge(lab *collect.Lab, options Options) []Claim {
	in := &inquiry{deviceOf: map[*collect.Switch]*Device{}, adapterOf: map[*seen.NIC]*adapter{}}
	for i, host := range lab.Hosts {
		in.addHost(host, HostName(host, i))
		in.claims = append(in.claims, dataPathClaims(host, HostName(host, i), options)...)
	}
	if len(lab.Switches) == 0 && slices.ContainsFunc(lab.Hosts, func(h *seen.Host) bool { return len(h.Benchmarks) > 0 }) {
		// The question is then the benchmark's, which needs no QoS settings.
		in.claims = slices.DeleteFunc(in.claims, func(c Claim) bool { return c.Verdict == finding.Unknown && c.Blocks() })
	}
	ofCPUs := placed(judgeCPUs(lab))
	in.claims, in.judgedCPUs = append(in.claims, ofCPUs...), slices.ContainsFunc(ofCPUs, func(c Claim) bool { return c.Verdict != finding.Unknown })
	in.learnFromHosts(&options)
	for i, sw := range lab.Switches {
		d := &Device{
			Name: nameOf(sw.Name, sw.Sections, "switch", i), Config: NXOS(sw.Config), Shown: &sw.Switch,
			Platform: cmp.Or(sw.Profile(), options.Platform), options: options, delays: map[string]unit.Time{},
		}
		if !sw.Name.Known && d.Config != nil {
			d.Name = filepath.Base(d.Config.File())
		}
		if options.Speed > 0 {
			d.Rates = []unit.Rate{options.Speed}
		}
		for _, port := range sw.Ports {
			d.Counters = append(d.Counters, port.Counters())
		}
		in.switches, in.deviceOf[sw] = append(in.switches, d), d
	}
	for _, link := range lab.Links {
		for _, e := range link.Ends {
			if e.Switch != nil && e.Port != "" && link.Delay > 0 {
				in.deviceOf[e.Switch].delays[e.Port] = link.Delay
			}
		}
	}
	for _, d := range in.switches {
		d.prepare()
		in.claims = append(append(in.claims, d.claims()...), d.gaps()...)
	}
	in.judgeLinks(lab.Links)
	return slices.Concat(in.claims, hostsDisagree(in.adapters), cnpsUnpaced(in.adapters), in.unread(lab))
}

// HostName is what claims call the host at an index of a lab's.
func HostName(host *seen.Host, index int) string {
	return nameOf(host.Name, host.Sections, "host", index)
}

// nameOf falls back on the name of a device's first file.
func nameOf(name seen.Fact[string], sections []seen.Section, kind string, index int) string {
	switch {
	case name.V != "":
		return name.V
	case len(sections) > 0:
		return filepath.Base(sections[0].At.File)
	}
	return fmt.Sprint(kind, index+1)
}

func (in *inquiry) addHost(host *seen.Host, name string) {
	adapters := adaptersOf(host, name)
	for _, a := range adapters {
		in.adapters, in.adapterOf[a.NIC] = append(in.adapters, a), a
		in.claims = append(in.claims, a.claims()...)
	}
	if len(adapters) > 0 && !slices.ContainsFunc(adapters, func(a *adapter) bool { return a.PFCPriorities.Known }) {
		in.claims = append(in.claims, gap("pfc-disagrees", Place{Device: name}, filesOf(host.Sections),
			"No file shows the host's PFC priorities or trust mode.",
			"Most faults in the field are two ends that disagree, and this end is unknown.",
			"Add the output of `mlnx_qos -i DEVICE`."))
	}
}

func (in *inquiry) learnFromHosts(options *Options) {
	options.lacksHosts = len(in.adapters) == 0
	agree := true
	for _, a := range in.adapters {
		options.knowsJobs = options.knowsJobs || a.traces != nil
		if dscp := a.cnpDSCP(); dscp.Known {
			agree = agree && (!options.cnpDSCP.IsSet() || options.cnpDSCP.V == dscp.V)
			options.cnpDSCP = setting.FromConfig(dscp.V, dscp.At)
		}
	}
	if !agree {
		options.cnpDSCP = setting.Value[device.DSCP]{}
	}
}

// gap says that a rule could not be judged, and what would let it be.
func gap(rule string, where Place, evidence []finding.Evidence, summary, detail, next string) Claim {
	c := Claim{Rule: rule, Verdict: finding.Unknown, Summary: summary, Detail: detail, Evidence: evidence, Next: next}
	if where != (Place{}) {
		c.Places = []Place{where}
	}
	return c
}

func filesOf(sections []seen.Section) (evidence []finding.Evidence) {
	for _, s := range sections[:min(len(sections), 1)] {
		evidence = append(evidence, finding.Evidence{At: s.At, Text: s.Kind})
	}
	return evidence
}

// losslessViews returns the ports that are meant to carry a no-drop class.
func (d *Device) losslessViews() []*view {
	return slices.DeleteFunc(slices.Clone(d.views), func(v *view) bool { return len(v.noDropGroups()) == 0 })
}

func (d *Device) gaps() (claims []Claim) {
	whole := Place{Device: d.Name}
	if d.Config == nil {
		return []Claim{gap("config-missing", whole, filesOf(d.Shown.Sections),
			"No file holds the switch's config, so its classes and marking were not judged.",
			"Counters alone cannot show that a switch is set up for RoCE.", "Add the output of `show running-config`.")}
	}
	if !slices.ContainsFunc(d.losslessViews(), func(v *view) bool { return v.port.Pause.Enabled.V }) {
		return []Claim{gap("no-lossless-class", whole, []finding.Evidence{d.absent("no port has PFC and puts traffic in a no-drop class")},
			"No port has a lossless class, so there was no RoCE setup to judge.",
			"The file may be cut short, or be of another switch.",
			"Add the output of `show running-config ipqos`. For a fabric that is meant to be lossy, waive this.")}
	}
	countsDrops := func(p *seen.SwitchPort) bool {
		_, found := counted{counts: p.Counts}.highest(anyCount, seen.IngressDrops)
		return found
	}
	if !slices.ContainsFunc(d.Shown.Ports, countsDrops) {
		claims = append(claims, gap("no-drop-drops", whole, []finding.Evidence{d.absent("a config holds no counters")},
			"No file counts the switch's drops, so they were not judged.",
			"Only counters show whether the lossless class is used, and loses nothing.", showThresholds+"."))
	}
	return claims
}

func (in *inquiry) unread(lab *collect.Lab) (claims []Claim) {
	for _, skipped := range lab.Skipped {
		claims = append(claims, gap("file-not-read", Place{}, []finding.Evidence{{At: skipped.At, Text: skipped.Message}},
			"A folder holds files that were not read.", "One may be a config that is empty or cut short.",
			"Save `show running-config` in it again, name only the files to check, or waive this by file."))
	}
	if len(in.switches)+len(in.adapters) == 0 && !in.judgedCPUs && !slices.ContainsFunc(lab.Hosts, showsDataPath) {
		var files []finding.Evidence
		for _, name := range lab.Files {
			files = append(files, finding.Evidence{At: source.Position{File: name}, Text: "describes no switch or Ethernet NIC"})
		}
		claims = append(claims, gap("nothing-to-judge", Place{}, files,
			"The files describe no switch and no RoCE NIC.", "Captures and cabling hold no settings, and too little is shown of any host's CPUs.",
			"Add the output of `show running-config`, or of `mlnx_qos -i DEVICE`."))
	}
	return claims
}

func (in *inquiry) judgeLinks(links []collect.Link) {
	compared := map[Place]bool{}
	for _, link := range links {
		near, far := link.Ends[0], link.Ends[1]
		if near.Switch == nil || near.Port == "" {
			near, far = far, near
		}
		if near.Switch == nil || near.Port == "" {
			continue
		}
		port := in.deviceOf[near.Switch].portView(near.Port)
		if a := in.adapterOf[far.NIC]; a != nil {
			in.judgeLink(link, port.end("the switch"), a.end(), a.Place)
			compared[a.Place] = true
		} else if far.Switch != nil && far.Port != "" {
			peer := in.deviceOf[far.Switch].portView(far.Port)
			in.judgeLink(link, port.end("one switch"), peer.end("the other"), peer.places()[0])
			compared[Place{Device: port.Name}], compared[Place{Device: peer.Name}] = true, true
		}
	}
	var ports []end
	listed := map[string]bool{}
	for _, d := range in.switches {
		for _, v := range d.losslessViews() {
			if port := v.end("the switch"); !listed[port.kind()] {
				listed[port.kind()], ports = true, append(ports, port)
			}
		}
		if len(in.switches) > 1 && !compared[Place{Device: d.Name}] || len(in.switches) == 1 && len(in.adapters) == 0 {
			in.claims = append(in.claims, gap("links-compared", Place{Device: d.Name}, nil,
				"Links whose other end no file shows were not compared.", "Both ends must agree on DSCP, priority, trust, PFC and MTU.",
				"Add `show lldp neighbors detail` or a cabling CSV, and the peers' configs or `mlnx_qos -i DEVICE`."))
		}
	}
	for _, a := range in.adapters {
		if !compared[a.Place] && len(ports) > 0 {
			in.judgeUnlinked(a, ports)
		}
	}
}

func (in *inquiry) judgeLink(link collect.Link, port, peer end, far Place) {
	before := len(in.claims)
	cable := finding.Evidence{At: link.At, Text: fmt.Sprintf("%s is cabled to %s", port.view.places()[0], far)}
	// A link with PFC at neither end is not meant for RoCE, unless a job says otherwise.
	if !port.expectsPFC() && !peer.expectsPFC() && (peer.view != nil || peer.lossless == nil) {
		return
	}
	for _, rule := range linkRules {
		if f := compare(rule, port, peer); f != nil {
			f.Evidence = append(f.Evidence, cable)
			in.claims = append(in.claims, Claim{Finding: *f, Places: port.view.places(), Peer: far})
		}
	}
	if _, known := both(port.pfc, peer.pfc); known && len(in.claims) == before {
		in.claims = append(in.claims, Claim{Finding: agreement(cable), Places: port.view.places(), Peer: far})
	}
}

func agreement(evidence ...finding.Evidence) finding.Finding {
	return finding.Finding{
		Rule: "links-compared", Verdict: finding.Pass, Evidence: evidence,
		Summary: "The two ends agree on PFC, and on all else that both show.",
		Detail:  "DSCP, priority, trust mode and MTU were compared where both ends give them.",
		Next:    "Check again after a host's reboot, which can undo its settings.",
	}
}

// judgeUnlinked compares a NIC with every lossless port, and reports what would be wrong on any of them.
func (in *inquiry) judgeUnlinked(a *adapter, ports []end) {
	const anyPort = " No file gives the cabling, but this holds for every port with a no-drop class."
	before, nic := len(in.claims), a.end()
	for _, rule := range linkRules {
		if slices.ContainsFunc(ports, func(port end) bool { return rule(port, nic) == nil }) {
			continue
		}
		f := compare(rule, ports[0], nic)
		f.Detail += anyPort
		if f.Verdict == finding.Fail && !a.sole {
			f.Verdict, f.Detail = finding.Warn, f.Detail+" The host has other NICs, so this one may carry no RoCE."
		}
		in.claims = append(in.claims, Claim{Finding: *f, Places: []Place{a.Place}, Peer: Place{Device: ports[0].view.Name}})
	}
	if len(in.claims) > before || !a.PFCPriorities.Known {
		return
	}
	f := agreement(a.citePFC()...)
	f.Detail += " No file gives the cabling, so the NIC is taken to be on a port that it agrees with."
	suits := func(port end) bool {
		return !slices.ContainsFunc(linkRules, func(rule func(port, peer end) *finding.Finding) bool { return rule(port, nic) != nil })
	}
	if !slices.ContainsFunc(ports, suits) {
		f.Verdict, f.Summary = failIf(a.sole), "The NIC disagrees with every lossless port, though not in the same way."
		f.Detail, f.Next = "No file gives the cabling.", "Add `show lldp neighbors detail` and `ip link`, or a cabling CSV."
	}
	in.claims = append(in.claims, Claim{Finding: f, Places: []Place{a.Place}})
}
