package isolation

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A vetting holds a profile to the rules of the node tuning operator's admission webhook
// (pkg/apis/performanceprofile/v2/performanceprofile_validation.go).
type vetting struct {
	*seen.Profile
	architecture string // empty if no node shows it
	findings     []finding.Finding
}

var cpuSets = []string{"reserved", "isolated", "offlined", "shared", "ovsDpdk"}

func judgeProfile(p *seen.Profile, cluster *seen.Cluster, sites []*site) []finding.Finding {
	v := &vetting{Profile: p}
	for _, s := range sites {
		if s.profile == p || s.node != nil && p.Selects(s.node) {
			v.architecture = cmp.Or(v.architecture, s.architecture())
		}
	}
	v.sets()
	v.selectors()
	v.pool(cluster)
	v.pages()
	v.network()
	v.hints()
	if v.findings != nil {
		return v.findings
	}
	return found("profile-valid", finding.Pass, "The profile meets the rules by which the cluster admits one.").
		because("They do not cover siblings, coverage or kernel arguments, which are judged apart.").cite(p.At, "profile %s", p.Name).keep()
}

func (s *site) architecture() string {
	return cmp.Or(s.Architecture.V, cmp.Or(s.node, &seen.Node{}).Architecture)
}

func (v *vetting) refuse(rule string, at source.Position, evidence, fix, format string, args ...any) {
	v.findings = append(v.findings, found(rule, finding.Fail, format, args...).because("The cluster refuses such a profile.").
		cite(cmp.Or(at, v.At), "%s", evidence).next("%s", fix)...)
}

// refuseKey quotes the setting at fault.
func (v *vetting) refuseKey(rule, key, fix, format string, args ...any) {
	evidence := "spec." + key + " is not set"
	if typed := v.Settings[key]; typed.Known {
		evidence = fmt.Sprintf("spec.%s is %.60q", key, typed.V)
	}
	v.refuse(rule, v.Settings[key].At, evidence, fix, format, args...)
}

func (v *vetting) sets() {
	for i, name := range cpuSets {
		typed, isNeeded := v.Settings["cpu."+name].V, name == "reserved" || name == "isolated"
		if _, err := seen.ParseCPUs(typed); err != nil {
			v.refuseKey("profile-cpus", "cpu."+name, "Write a list such as 0-1,64-65, with no spaces or placeholders.", "The profile's %s CPUs are not a list of CPUs.", name)
		} else if typed == "" && isNeeded {
			v.refuseKey("profile-cpus", "cpu."+name, "Give both spec.cpu.reserved and spec.cpu.isolated.", "The profile has no %s CPUs.", name)
		}
		for _, earlier := range cpuSets[:i] {
			if both := v.CPUs(name).V.And(v.CPUs(earlier).V); !both.IsEmpty() {
				v.refuseKey("profile-overlap", "cpu."+name, "Leave each CPU in one set.", "The profile makes %s both %s and %s.", cpus(both), earlier, name)
			}
		}
	}
}

// role returns the role in the key of the nodeSelector, which names the pool unless the profile does.
func (v *vetting) role() string { return roleIn(v.Selectors["nodeSelector"].V) }

func roleIn(selector map[string]string) (role string) {
	for key := range selector {
		if _, after, _ := strings.Cut(key, "/"); len(selector) == 1 && !strings.Contains(after, "/") {
			role = after
		}
	}
	return role
}

func (v *vetting) selectors() {
	const rule, fix = "profile-selector", "Select the nodes by one label, such as node-role.kubernetes.io/worker-cnf."
	for _, name := range slices.Sorted(maps.Keys(v.Selectors)) {
		if selector := v.Selectors[name]; len(selector.V) > 1 {
			v.refuse(rule, selector.At, fmt.Sprintf("it has %d", len(selector.V)), "Keep one.", "The profile's %s has more than one label.", name)
		}
	}
	switch nodes := v.Selectors["nodeSelector"]; {
	case len(nodes.V) == 0:
		v.refuse(rule, nodes.At, "spec.nodeSelector is missing or empty", fix, "The profile has no nodeSelector.")
	case len(nodes.V) == 1 && v.role() == "" && (!v.Selectors["machineConfigLabel"].Known || !v.Selectors["machineConfigPoolSelector"].Known):
		v.refuse(rule, nodes.At, "its key is not of the form domain/role", fix, "The profile's nodeSelector names no role, so its pool cannot be found.")
	}
}

func (v *vetting) pool(cluster *seen.Cluster) {
	own := v.Selectors["nodeSelector"]
	for _, other := range cluster.Profiles[:slices.Index(cluster.Profiles, v.Profile)] {
		if len(own.V) > 0 && maps.Equal(own.V, other.Selectors["nodeSelector"].V) {
			v.refuse("profile-pool", own.At, "the same as at "+other.Selectors["nodeSelector"].At.Short(), "Give each profile its own label and pool.",
				"Profiles %s and %s select the same nodes.", other.Name, v.Name)
			break
		}
	}
	nodes := slices.DeleteFunc(slices.Clone(cluster.Nodes), func(n *seen.Node) bool { return !v.Selects(n) || !n.Capacity.Known })
	for _, n := range nodes {
		if first := nodes[0]; n.Capacity.V != first.Capacity.V || n.Architecture != first.Architecture {
			v.refuse("profile-pool", n.Capacity.At, fmt.Sprintf("%s has %s %s CPUs, and %s has %s %s ones", n.Name, n.Capacity.V, n.Architecture, first.Name, first.Capacity.V, first.Architecture),
				"Make a pool and a profile for each kind of node.", "The profile's nodes differ in architecture or in their number of CPUs.")
			break
		}
	}
}

func (v *vetting) pages() {
	const kernelKey, defaultKey = "kernelPageSize", "hugepages.defaultHugepagesSize"
	kernelPage, sizes := cmp.Or(v.Settings[kernelKey].V, "4k"), []string{"64k", "2M", "32M", "1G"}
	switch {
	case kernelPage != "4k" && (kernelPage != "64k" || v.architecture == "amd64"):
		v.refuseKey("profile-page-size", kernelKey, "Use 4k or, on arm64, 64k.", "The profile's kernel page size is not one that its nodes have.")
	case kernelPage == "64k" && v.Is("realTimeKernel.enabled", true):
		v.refuseKey("profile-page-size", kernelKey, "Use 4k, or turn the real-time kernel off.", "The real-time kernel has no 64k pages.")
	}
	if v.architecture == "amd64" {
		sizes = []string{"2M", "1G"}
	} else if kernelPage == "64k" {
		sizes = []string{"2M", "512M", "16G"}
	}
	fix := "Use one of " + strings.Join(sizes, ", ") + "."
	if size := v.Settings[defaultKey]; size.Known && !slices.Contains(sizes, size.V) || !size.Known && v.Pages != nil {
		v.refuseKey("profile-hugepages", defaultKey, fix, "The profile's default huge page size is missing, or not one that its nodes have.")
	}
	listed := map[[2]string]bool{}
	for _, page := range v.Pages {
		size, key := page.V["size"], [2]string{page.V["size"], page.V["node"]}
		if _, err := strconv.ParseUint(cmp.Or(page.V["count"], "0"), 10, 31); err != nil {
			v.refuse("profile-hugepages", page.At, fmt.Sprintf("count is %.40q", page.V["count"]), "Write a whole number.", "The profile's count of huge pages is not a number.")
		}
		if !slices.Contains(sizes, size) {
			v.refuse("profile-hugepages", page.At, fmt.Sprintf("size is %.40q", size), fix, "The profile asks for huge pages of a size that its nodes lack.")
		} else if listed[key] {
			v.refuse("profile-hugepages", page.At, "size is "+size+" again", "Add the counts up in one entry.", "The profile lists huge pages of one size and node twice.")
		}
		listed[key] = true
	}
}

var pciID = regexp.MustCompile(`^0x[0-9a-fA-F]{1,4}$`)

func (v *vetting) network() {
	if policy := v.Settings["numa.topologyPolicy"]; policy.Known {
		if policies := []string{"none", "best-effort", "restricted", "single-numa-node"}; !slices.Contains(policies, policy.V) {
			v.refuseKey("profile-topology-policy", "numa.topologyPolicy", "Correct it: "+source.Suggest(policy.V, policies), "The profile's topology policy is not one of the four.")
		}
	}
	if v.Is("net.userLevelNetworking", true) && v.Settings["cpu.reserved"].V == "" {
		v.refuseKey("profile-net", "net.userLevelNetworking", "Give spec.cpu.reserved.", "User-level networking sets a queue for each reserved CPU, and there is none.")
	}
	for _, device := range v.Devices {
		name, isNamed := device.V["interfaceName"]
		_, hasVendor := device.V["vendorID"]
		if isNamed && name == "" {
			v.refuse("profile-net", device.At, "interfaceName is empty", "Name it, or remove the key.", "A device in the profile has an empty name.")
		}
		if _, hasID := device.V["deviceID"]; hasID && !hasVendor {
			v.refuse("profile-net", device.At, "it has no vendorID", "Add its vendorID.", "A device in the profile has a deviceID without a vendor.")
		}
		for _, key := range []string{"vendorID", "deviceID"} {
			if id, has := device.V[key]; has && !pciID.MatchString(id) {
				v.refuse("profile-net", device.At, fmt.Sprintf("%s is %.40q", key, id), `Write 0x and up to four hex digits, in quotes: "0x15b3".`, "A device in the profile has a wrong %s.", key)
			}
		}
	}
}

func (v *vetting) hints() {
	const rule = "profile-hints"
	if v.Is("realTimeKernel.enabled", true) && v.Is("workloadHints.realTime", false) {
		v.refuseKey(rule, "workloadHints.realTime", "Drop one of the two.", "The profile asks for the real-time kernel, and turns the real-time hint off.")
	}
	if v.Is("workloadHints.highPowerConsumption", true) && v.Is("workloadHints.perPodPowerManagement", true) {
		v.refuseKey(rule, "workloadHints.perPodPowerManagement", "Drop one of the two.", "The profile asks for both high power and per-pod power management.")
	}
	if v.Is("workloadHints.mixedCpus", true) && v.Settings["cpu.shared"].V == "" {
		v.refuseKey(rule, "workloadHints.mixedCpus", "Give spec.cpu.shared, or drop the hint.", "The profile asks for mixed CPUs, and shares none.")
	}
	keys := []string{"hardwareTuning.isolatedCpuFreq", "hardwareTuning.reservedCpuFreq"}
	for _, key := range keys {
		if khz, _ := strconv.Atoi(v.Settings[key].V); khz <= 0 && (v.Settings[keys[0]].Known || v.Settings[keys[1]].Known) {
			v.refuseKey("profile-frequency", key, "Give both, in kHz, or remove hardwareTuning.", "The profile's hardware tuning lacks a frequency above zero.")
		}
	}
}

func unknownKey(slip seen.Fact[seen.Slip]) []finding.Finding {
	return found("manifest-key", finding.Warn, "Kubernetes does not know the key %.40q, so its value has no effect.", slip.V.Key).
		because("Letter case counts. The cluster drops such a key or refuses the manifest, and it was left out here too.").
		cite(slip.At, "%.40s", slip.V.Key).next("Correct it: %s", slip.V.Fix)
}
