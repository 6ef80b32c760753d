package seen

import (
	"regexp"
	"slices"
)

var (
	// The root ports that Linux keeps from relaxed ordering (quirk_relaxedordering_disable in drivers/pci/quirks.c).
	// 6f00 and 2f00 are the DMI bridge, which is not among them.
	broadwellPorts = regexp.MustCompile(`^8086:6f0[1-9a-e]$|Xeon E7 v4/.*PCI Express Root Port`)
	haswellPorts   = regexp.MustCompile(`^8086:2f0[1-9a-e]$|Xeon E7 v3/.*PCI Express Root Port`)
	a1100Ports     = regexp.MustCompile(`^1022:1a0[0-2]$`)

	families = []struct {
		CPUFamily
		model *regexp.Regexp
	}{
		{Broadwell, regexp.MustCompile(`\bE[57]-\d{4}[A-Z]? v4\b|\bCPU D-15\d\d`)},
		{Haswell, regexp.MustCompile(`\bE[57]-\d{4}[A-Z]? v3\b|\bi7-5[89]\d0[KX]`)},
		{EPYC, regexp.MustCompile(`\bEPYC\b`)},
		{EmeraldRapids, regexp.MustCompile(`(?i)\b(Platinum 85|Gold [56]5)\d\d`)},
	}
)

// A CPUFamily is one whose PCIe root is known to care about relaxed ordering. Any other is empty.
type CPUFamily string

// The families.
const (
	Broadwell     CPUFamily = "Broadwell"
	Haswell       CPUFamily = "Haswell"
	A1100         CPUFamily = "AMD A1100"
	EPYC          CPUFamily = "EPYC"
	EmeraldRapids CPUFamily = "Emerald Rapids"
)

// MishandlesRelaxed reports whether relaxed ordering must be off.
func (f CPUFamily) MishandlesRelaxed() bool { return f == Broadwell || f == Haswell || f == A1100 }

// QuirkyRoot returns the family of a root port that mishandles relaxed ordering, and nothing for any other device.
func (d *PCIDevice) QuirkyRoot() CPUFamily {
	switch is := func(ports *regexp.Regexp) bool {
		return ports.MatchString(d.ID) || d.ID == "" && ports.MatchString(d.Name)
	}; {
	case is(broadwellPorts):
		return Broadwell
	case is(haswellPorts):
		return Haswell
	case is(a1100Ports):
		return A1100
	}
	return ""
}

// Family returns the CPU's family, by its root ports or else its model.
func (p *DataPath) Family() Fact[CPUFamily] {
	if i := slices.IndexFunc(p.PCI, func(d *PCIDevice) bool { return d.QuirkyRoot() != "" }); i >= 0 {
		return Shown(p.PCI[i].QuirkyRoot(), p.PCI[i].At)
	}
	for _, f := range families {
		if f.model.MatchString(p.CPUModel.V) {
			return Shown(f.CPUFamily, p.CPUModel.At)
		}
	}
	return Fact[CPUFamily]{At: p.CPUModel.At, Known: p.CPUModel.Known}
}
