package nic

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
)

const (
	hardwareCounters kind = "hw_counters"
	parameterFiles   kind = "DCQCN parameters"
	sysfsFiles       kind = "sysfs"
)

var (
	// As grep and loops print a file, and as ethtool -S prints a counter.
	pair = regexp.MustCompile(`^((?:\S*/)?[\w.]+)(?: ?[:=] ?| |$)(.*)$`)
	// As head and tail title a file.
	fileTitle   = regexp.MustCompile(`^==> (\S+) <==$`)
	sysfsFolder = regexp.MustCompile(`hw_counters|roce_[rn]p|cc_params`)
	enableFile  = regexp.MustCompile(`(?:^|/)roce_[rn]p/enable/[0-7]$`)
	portFile    = regexp.MustCompile(`(?:(?:class/net/[^/]+|(?:^|/)(?:` + netdevName + `))/(?:address|mtu|speed)|ports/\d+/link_layer|qos/trust)$`)
	portFiles   = []string{"address", "mtu", "speed", "link_layer", "trust"}
	oneValue    = regexp.MustCompile(`^(?:-?\d\S*|` + macAddress + `|Ethernet|InfiniBand|dscp|pcp|Global tclass=\d+)$`)
)

// parameters maps the names in sysfs, in debugfs (cong.c of Linux's mlx5_ib) and, in lower case, in
// the firmware to the keys of a scenario's nic block.
var parameters = func() map[string]string {
	keys := map[string]string{
		"rp_clamp_tgt_rate_ati": "dcqcn.clamp_tgt_rate_after_time_inc",
		"np_cnp_prio":           "dcqcn.cnp_802p_prio",
	}
	for prefix, list := range map[string]string{
		"rp_": "rpg_time_reset rpg_byte_reset rpg_threshold rpg_ai_rate rpg_hai_rate rpg_max_rate rpg_min_rate rpg_gd " +
			"rpg_min_dec_fac rate_to_set_on_first_cnp rate_reduce_monitor_period dce_tcp_g dce_tcp_rtt " +
			"initial_alpha_value clamp_tgt_rate clamp_tgt_rate_after_time_inc",
		"np_": "min_time_between_cnps cnp_dscp cnp_802p_prio",
	} {
		for name := range strings.FieldsSeq(list) {
			keys[name], keys[prefix+strings.TrimPrefix(name, "rpg_")] = "dcqcn."+name, "dcqcn."+name
		}
	}
	return keys
}()

// fileKind returns the kind of a file or counter that holds one value, or "" if it is not read.
func fileKind(file string) kind {
	name := path.Base(file)
	switch {
	case rdmaCounters[name] != "":
		return hardwareCounters
	case parameters[name] != "" || name == "roce_dcqcn_enable":
		return parameterFiles
	case name == "traffic_class":
		return forcedClass
	case name == "default_roce_tos":
		return managerClass
	case name == file:
		return ""
	case len(name) == 1 && enableFile.MatchString(file):
		return parameterFiles
	case slices.Contains(portFiles, name) && portFile.MatchString(file):
		return sysfsFiles
	}
	return ""
}

// readAwaited reads a line that is the value of a file named before it.
func (r *reader) readAwaited(line string) bool {
	if len(r.awaited) == 0 {
		return false
	}
	file := r.awaited[0]
	if r.awaited = r.awaited[1:]; !oneValue.MatchString(line) {
		r.awaited = nil // an error, or a file of several lines: the rest would be out of step
		return false
	}
	r.readFile(file, line)
	return true
}

func (r *reader) readPair(line string) {
	if title := fileTitle.FindStringSubmatch(line); title != nil {
		r.awaited = []string{inFolder(r.shell.folder, title[1])}
		return
	}
	match := pair.FindStringSubmatch(line)
	if match == nil {
		return
	}
	name, value := match[1], match[2]
	if m, ok := portCounters[name]; ok && (value != "" || r.command.kind == ethtoolStats || r.inside(ethtoolStats)) {
		r.enter(ethtoolStats, r.context(), name)
		r.count(name, value, m)
		return
	}
	if measure, ok := bnxtTotals[name]; ok && r.inside(ethtoolStats) && r.block.nic.Driver.V == bnxt {
		r.count(name, value, meaning{measure: measure})
		return
	}
	file := inFolder(r.command.folder, name)
	if strings.Contains(name, "/") {
		file = inFolder(r.shell.folder, name)
	}
	switch {
	case value == "" && strings.HasSuffix(line, ":") && r.onLastLine() && (fileKind(file) != "" || r.inside(ethtoolStats) || r.inside(hardwareCounters)):
		r.number(name, "", 64)
	case value == "":
		r.awaited = []string{file}
	case oneValue.MatchString(value) && (file != "traffic_class" || r.command.folder != ""):
		r.readFile(file, value)
	}
}

func (r *reader) onLastLine() bool {
	_, after, _ := strings.Cut(r.rest, "\n")
	return strings.TrimLeft(after, " \t\n") == ""
}

func (r *reader) inside(k kind) bool { return r.block != nil && r.block.kind == k }

// enter stays in the current block unless the label shows that another output has begun.
func (r *reader) enter(k kind, about names, label string) {
	if !r.inside(k) || r.block.about != about && r.block.shown || r.block.labels[label] {
		r.open(k, about)
	}
	r.block.labels[label] = true
}

// readFile takes the value of one file of sysfs, debugfs or configfs.
func (r *reader) readFile(file, value string) {
	k := fileKind(file)
	if k == "" {
		return
	}
	folder, name := path.Split(file)
	if folder != r.lastFolder {
		r.lastFolder, r.inLastFolder = folder, namesInPath(folder)
	}
	about := r.inLastFolder
	if about == (names{}) && r.inside(k) && r.block.labels[portHeader] {
		about = r.block.about
	}
	r.enter(k, cmp.Or(about, r.context()), file)
	switch k {
	case hardwareCounters:
		r.countRDMA(name, value)
	case forcedClass, managerClass:
		r.deviceClass(strings.TrimPrefix(value, "Global tclass="))
	case sysfsFiles:
		r.readPortFile(name, value)
	default:
		r.readParameter(file, value)
	}
}

func (r *reader) readParameter(file, digits string) {
	name := path.Base(file)
	value, ok := r.number(name, digits, 32)
	switch {
	case !ok:
	case name == "roce_dcqcn_enable":
		r.nic().RunsDCQCN = here(r, value != 0)
	case parameters[name] != "":
		r.set(r.nic(), parameters[name], strconv.FormatUint(value, 10))
	case strings.HasSuffix(path.Dir(file), "roce_rp/enable"):
		put(&r.nic().Reacts, priority(name), here(r, value != 0))
	default:
		put(&r.nic().Notifies, priority(name), here(r, value != 0))
	}
}

// priority reads a digit that a pattern has held to 0-7.
func priority(digit string) device.Priority { return device.Priority(digit[0] - '0') }

func (r *reader) readPortFile(name, value string) {
	switch name {
	case "address":
		r.setMAC(value)
	case "mtu":
		r.setMTU(value)
	case "speed":
		r.setRate(value, "Mbps")
	case "link_layer":
		r.setLinkLayer(value)
	case "trust":
		r.nic().TrustsDSCP = here(r, value == "dscp")
	}
}

// set records a value as a scenario spells it. One that no scenario takes is reported, and stays unknown.
func (r *reader) set(n *seen.NIC, key, value string) {
	field, err := setting.Find(new(device.NIC), strings.Split(key, "."))
	if err != nil {
		panic(fmt.Sprintf("nic: %s is no setting: %v", key, err))
	}
	if err := field.Set(value, source.Origin{}); err != nil {
		r.note(r.at, r.block.kind, fmt.Sprintf("the simulator cannot take this %s: %v", key, err))
		return
	}
	put(&n.Settings, key, seen.Shown(field.Text(), r.at))
}
