package collect

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/nxshow"
	"github.com/rocelab/rocelab/collect/snmp"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A reader knows one vendor's text. It has either readSwitch or readHost, which get all of one device's files.
type reader struct {
	what       string
	holds      func(text.File) bool
	refusal    func(text.File) error       // for a file that it knows, and can use nothing of; may be nil
	split      func(text.File) []text.File // one for each device
	hostnames  func(text.File) []string
	claims     func(text.File) []string // what a second file of the same device would not say again
	readSwitch func([]text.File, *Switch) error
	readHost   func([]text.File, *seen.Host) error
}

var readers = []*reader{
	{
		what:  "NX-OS config or show output",
		holds: func(f text.File) bool { return nxos.HoldsConfig(f) || nxshow.Holds(f) }, refusal: nxosRefusal,
		split: nxshow.Split, hostnames: nxosHostnames, claims: nxosClaims, readSwitch: readNXOS,
	},
	{ // after the show commands, which say more, so that a walk adds only what they lack
		what:  "an SNMP walk",
		holds: snmp.Holds, refusal: snmp.Refusal,
		split: func(f text.File) []text.File { return []text.File{f} }, hostnames: snmp.Hostnames, claims: snmp.Objects, readSwitch: readWalks,
	},
	{
		what:  "a NIC tool's output",
		holds: nic.Holds,
		split: nic.Split, hostnames: nic.Hostnames, claims: nicClaims, readHost: readNIC,
	},
	pciListing, benchmarks, cpuTools, containerTools, hostFiles,
}

func (r *reader) isOfSwitches() bool { return r.readSwitch != nil }

func readersOf(file text.File) []*reader {
	if isScenario(file) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(readers), func(r *reader) bool { return !r.holds(file) })
}

func supported() string {
	var all []string
	for _, r := range readers {
		all = append(all, r.what)
	}
	return strings.Join(all, ", ") + ", a Kubernetes manifest, a cabling table or a packet capture"
}

var (
	hostnameLine = regexp.MustCompile(`(?m)^[ \t]*(?:hostname|switchname)[ \t]+([\w.-]+)[ \t]*$`)
	configPart   = regexp.MustCompile(`(?im)^[ \t]*!Command: show running-config +(ipqos|interface.*)`)
	attachment   = regexp.MustCompile(`(?im)^(.*#)?[ \t]*(system +qos|int(erface)? +(e|po)[a-z-]* *\d)`)
)

func nxosHostnames(f text.File) []string {
	if names := nxshow.Hostnames(f); len(names) > 0 {
		return names
	}
	if line := hostnameLine.FindStringSubmatch(f.Text); line != nil {
		return line[1:]
	}
	return nil
}

func nxosRefusal(f text.File) error {
	var shown seen.Switch
	if nxos.HoldsConfig(f) || !nxshow.Holds(f) {
		return nil
	}
	if err := nxshow.Read(f, &shown); len(shown.Ports)+len(shown.Pools) == 0 && !shown.Release.Known {
		return err
	}
	return nil
}

// configClaim tells a whole config from a part, and from policies that are only defined.
func configClaim(config text.File) string {
	if part := configPart.FindStringSubmatch(config.Text); part != nil {
		return "the config's " + strings.TrimSpace(part[1]) + " part"
	}
	if attachment.MatchString(config.Text) {
		return "a config"
	}
	return ""
}

func nxosClaims(f text.File) (claims []string) {
	if config, ok := nxshow.ConfigText(f); ok && configClaim(config) != "" {
		claims = append(claims, configClaim(config))
	}
	var shown seen.Switch
	if nxshow.Read(f, &shown) != nil {
		return claims
	}
	if shown.Model.Known {
		claims = append(claims, "model")
	}
	for _, kind := range kindsOf(shown.Sections) {
		for _, port := range shown.Ports {
			claims = append(claims, kind+" "+port.Name)
		}
	}
	return claims
}

func kindsOf(sections []seen.Section) []string {
	kinds := map[string]bool{}
	for _, s := range sections {
		if s.Skipped == "" {
			kinds[s.Kind] = true
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

func readNXOS(files []text.File, into *Switch) (err error) {
	var (
		faults  []error
		configs []text.File
		claimed = map[string]string{}
	)
	for _, f := range files {
		if config, ok := nxshow.ConfigText(f); ok {
			claim := configClaim(config)
			if first, taken := claimed[claim]; taken && claim != "" {
				return source.Problemf(source.Position{File: f.Name},
					"%s holds %s of the same switch already: give one of the two, or put each switch's hostname line in its file", first, claim)
			}
			claimed[claim], configs = f.Name, append(configs, config)
		}
		if nxshow.Holds(f) {
			into.Shown, faults = append(into.Shown, f), append(faults, nxshow.Read(f, &into.Switch))
		}
	}
	if len(configs) > 0 {
		into.configTexts = configs
		into.Config, err = nxos.ReadConfigParts(configs)
	}
	return errors.Join(append(faults, err)...)
}

func readWalks(files []text.File, into *Switch) error { return snmp.Read(files, &into.Switch) }

func nicClaims(f text.File) (claims []string) {
	var shown seen.Host
	if nic.Read(f, &shown) != nil {
		return nil
	}
	kinds := kindsOf(shown.Sections)
	for _, n := range shown.NICs {
		said := slices.Collect(maps.Keys(n.Settings))
		for _, count := range n.Counts {
			said = append(said, count.Label)
		}
		if n.TrustsDSCP.Known {
			said = append(said, "trust")
		}
		for _, what := range said {
			claims = append(claims, fmt.Sprint(kinds, NICName(n), " ", what))
		}
	}
	return claims
}

func readNIC(files []text.File, into *seen.Host) error {
	err := readEach(nic.Read)(files, into)
	nic.Complete(into)
	return err
}
