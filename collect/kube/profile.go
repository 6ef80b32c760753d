package kube

import (
	"cmp"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

const selectorKeys = "nodeSelector machineConfigLabel machineConfigPoolSelector"

// profileKeys are those of performance.openshift.io/v2, under each dotted key of the spec.
var profileKeys = map[string]string{
	"": "cpu hardwareTuning hugepages realTimeKernel kernelPageSize additionalKernelArgs numa net " +
		"globallyDisableIrqLoadBalancing workloadHints " + selectorKeys,
	"cpu.":            "reserved isolated offlined shared ovsDpdk balanceIsolated",
	"hardwareTuning.": "isolatedCpuFreq reservedCpuFreq",
	"hugepages.":      "defaultHugepagesSize pages",
	"realTimeKernel.": "enabled",
	"numa.":           "topologyPolicy",
	"net.":            "userLevelNetworking devices",
	"workloadHints.":  "highPowerConsumption realTime perPodPowerManagement mixedCpus",
}

func (r *reader) readProfile(object node) {
	spec := object.get("spec")
	p := &seen.Profile{
		Name: object.text("metadata", "name"), At: cmp.Or(spec.at(), object.at()),
		Settings: map[string]seen.Setting{}, Selectors: map[string]seen.Fact[map[string]string]{},
	}
	if p.Name == "" {
		r.fail(object.at(), "this profile has no metadata.name: check the keys' spelling and indentation")
		return
	}
	r.noteSlips(p.Name, object, objectKeys, true)
	r.readSettings(p, spec, "")
	for name := range strings.FieldsSeq(selectorKeys) {
		if selector := spec.get(name).table(); selector.Known {
			p.Selectors[name] = selector
		}
	}
	for _, argument := range spec.get("additionalKernelArgs").items() {
		p.KernelArgs = append(p.KernelArgs, argument.fact())
	}
	for _, page := range spec.get("hugepages", "pages").items() {
		p.Pages = append(p.Pages, page.table())
		r.noteSlips(p.Name, page, "size count node", true)
	}
	for _, device := range spec.get("net", "devices").items() {
		p.Devices = append(p.Devices, device.table())
		r.noteSlips(p.Name, device, "interfaceName vendorID deviceID", true)
	}
	put(&r.Profiles, p, func(old *seen.Profile) bool { return old.Name == p.Name })
}

func (r *reader) readSettings(p *seen.Profile, n node, prefix string) {
	r.noteSlips(p.Name, n, profileKeys[prefix], true)
	for key := range strings.FieldsSeq(profileKeys[prefix]) {
		if value := n.get(key); profileKeys[prefix+key+"."] != "" {
			r.readSettings(p, value, prefix+key+".")
		} else if value.fact().Known {
			p.Settings[prefix+key] = value.fact()
		}
	}
}
