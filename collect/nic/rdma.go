package nic

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

const (
	rdmaStatistic kind = "rdma statistic"
	rdmaLink      kind = "rdma link"

	// portHeader labels a block whose own first line said which port it is about.
	portHeader = "port header"
	linkName   = `(?:link|\d+/\d+:) ([\w.-]+)/(\d+):?`
)

var rdmaLayouts = []layout{
	line(rdmaLink, opens, linkName+`( subnet_prefix .*?)? state (\w+)(?: .*?netdev (\S+))?.*`, func(r *reader, m []string) {
		r.readLink(rdmaPort(m[1], m[2]), m[5], m[4], m[3] != "")
	}),
	line(rdmaStatistic, opens, linkName+` cntn .*`, func(r *reader, _ []string) {
		r.block.labels["bound"] = true
		r.note(r.at, rdmaStatistic, "these count some queue pairs only: run rdma statistic show")
	}),
	line(rdmaStatistic, opens, linkName+`((?: \w+ \d+)*(?: \w+)?)`, func(r *reader, m []string) {
		r.block.about = names{rdma: rdmaPort(m[1], m[2])}
		readStatistics(r, m[2:])
	}),
	line(rdmaStatistic, follows, `((?:\w+ )*\d+(?: \w+)*|[a-z]+_[a-z_]+)`, readStatistics),

	line(hardwareCounters, opens, `Port (\d+) hw counters:`, func(r *reader, m []string) {
		r.block.about.rdma, r.block.labels[portHeader] = rdmaPort(r.block.about.rdma, m[1]), true
	}),
}

func rdmaCommand(r *reader, args []string) {
	var about names
	for _, arg := range args {
		if device, port, ok := strings.Cut(arg, "/"); ok {
			about.rdma = rdmaPort(word(device), word(port))
		}
	}
	k := kind("")
	if objects := operands(args); len(objects) > 0 && strings.HasPrefix(objects[0], "st") {
		k = rdmaStatistic
	}
	r.expect(k, about)
}

func showCountersCommand(r *reader, args []string) {
	r.expect(hardwareCounters, asRDMA(strings.Join(operands(args), " ")))
}

func (r *reader) readLink(device, netdev, state string, infiniBand bool) {
	r.block.about = names{rdma: device, netdev: netdev}
	r.nic().Up = here(r, state == "ACTIVE")
	if infiniBand {
		r.nic().InfiniBand = here(r, true)
	}
}

// readStatistics takes names and values in turn, since a line may be wrapped between them.
func readStatistics(r *reader, m []string) {
	if r.block.labels["bound"] {
		return
	}
	for token := range strings.FieldsSeq(m[1]) {
		name := r.block.unpaired
		r.block.unpaired = seen.Fact[string]{}
		switch isValue := token[0] >= '0' && token[0] <= '9'; {
		case isValue != name.Known:
			r.problem("names and values are out of step at %.60s, so a line was broken inside a word: save the output to a file", token)
			r.block.nic.Counts = nil
			r.block.labels["bound"] = true
			return
		case !isValue:
			r.block.unpaired = here(r, token)
		case rdmaCounters[name.V] != "":
			if r.block.labels[name.V] { // grep has removed the line that names the next link
				r.open(rdmaStatistic, names{})
			}
			r.block.labels[name.V] = true
			r.countRDMA(name.V, token)
		}
	}
}

var jsonStart = regexp.MustCompile(`^\s*\[\s*\{\s*(?:\},\s*\{\s*)*"(?:ifindex|ifname)"`)

// readJSON reads the list that rdma -j or ip -j prints, if one starts on this line.
func (r *reader) readJSON(line string) bool {
	if line[0] != '[' || !jsonStart.MatchString(r.rest[:min(len(r.rest), pathLimit)]) {
		return false
	}
	var objects []map[string]json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(r.rest))
	if err := decoder.Decode(&objects); err != nil {
		r.skip = len(r.rest)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			r.skip = strings.LastIndexByte(r.rest[:min(len(r.rest), int(syntax.Offset))], '\n')
		}
		r.problem("the JSON that starts here is cut off or changed (%v): save all of it", err)
		return true
	}
	r.skip = int(decoder.InputOffset())
	for _, object := range objects {
		r.readObject(object)
	}
	return true
}

func (r *reader) readObject(object map[string]json.RawMessage) {
	field := func(key string) string { return tidy(strings.Trim(string(object[key]), `"`)) }
	name, port, _ := strings.Cut(field("ifname"), "/")
	device := rdmaPort(word(name), word(port+field("port")))
	switch {
	case device == "" || object["cntn"] != nil:
	case object["physical_state"] != nil:
		r.open(rdmaLink, names{})
		r.readLink(device, word(field("netdev")), field("state"), object["subnet_prefix"] != nil)
	case object["mtu"] != nil:
		r.open(ipLink, names{})
		if object["link"] == nil && object["link_index"] == nil {
			r.readInterface(name, field("flags"), field("mtu"))
			r.readAddress(field("link_type"), field("address"), field("permaddr"))
		}
	default:
		r.open(rdmaStatistic, names{rdma: device})
		for _, key := range slices.Sorted(maps.Keys(object)) {
			r.countRDMA(key, field(key))
		}
	}
}
