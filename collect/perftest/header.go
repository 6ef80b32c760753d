package perftest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

const titleWords = `(?:Send|RDMA_Write|RDMA_Read|Atomic)(?:_imm)?[ _](?:(?:FETCH_AND_ADD|CMP_AND_SWAP|Bidirectional|Post[ _]List)[ _])*(?:BW|Latency)[ _](?:(?:forwarding|Multicast)[ _])*Test`

var settingNames = []string{
	"Dual-port", "Device", "Number of qps", "Connection type", "PCIe relax order", "TX depth", "Outstand reads", "Mtu", "Link type",
	"Max inline data", "Use ROCm memory", "TOS", "NUMA node",
}

func (r *reader) command(m []string) {
	// Prose names the tests too, and a run that has begun is no place for a command.
	if m[2] == "" || !strings.Contains(m[2], " -") && r.run != nil {
		if r.run == nil {
			r.typed, r.typedAt = m, r.at
		}
		return
	}
	r.finish()
	r.typed, r.typedAt = m, r.at
}

func (r *reader) title(m []string) {
	test := testOf(m[1])
	// Server and client may write to one terminal. Then the second title comes before the first has an address.
	if b := r.run; b != nil && (len(b.Rows) > 0 || b.Failure.Known || r.table.columns != nil || r.titles > 1 || r.titles == 1 && (b.Local != "" || b.Test != test)) {
		waits, onGPU := r.waits && b.Server.V && r.table.columns == nil, r.onGPU
		r.waits = r.waits && !waits
		r.finish()
		r.waits, r.onGPU = waits, onGPU
	}
	if r.run == nil && r.typed != nil && r.typed[1] != test {
		r.typed = nil
	}
	b := r.current()
	r.titles++
	b.Test, b.BothWays, b.Paced = test, strings.Contains(m[1], "Bidirectional"), b.Paced || strings.Contains(test, "atomic")
}

func testOf(title string) string {
	verb := strings.FieldsFunc(strings.TrimPrefix(title, "RDMA_"), func(c rune) bool { return c == ' ' || c == '_' })[0]
	if strings.Contains(title, "Latency") {
		return "ib_" + strings.ToLower(verb) + "_lat"
	}
	return "ib_" + strings.ToLower(verb) + "_bw"
}

func (r *reader) setting(name, value string) {
	if r.run == nil && name != "Dual-port" || r.table.columns != nil { // other tools print a Device and a NUMA node too
		return
	}
	b := r.current()
	number := count(strings.TrimSuffix(value, "[B]"), r.at)
	bytes := seen.Fact[unit.Bytes]{V: unit.Bytes(number.V), At: number.At, Known: number.Known}
	switch name {
	case "Dual-port":
		b.DualPort = value == "ON"
	case "Device":
		if device, _, _ := strings.Cut(b.Device.V, "/"); device != value {
			b.Device = here(r, value)
		}
	case "Number of qps":
		b.Streams = number
	case "Connection type":
		b.Transport = value
	case "PCIe relax order":
		if ordering := seen.Ordering(strings.ToLower(value)); slices.Contains([]seen.Ordering{seen.RelaxedOn, seen.RelaxedOff, seen.RelaxedUnsupported}, ordering) {
			b.Ordering = here(r, ordering)
		}
	case "TX depth", "Outstand reads":
		if number.V > 0 && (!b.Depth.Known || number.V < b.Depth.V) {
			b.Depth = number
		}
	case "Mtu":
		if bytes.V > 0 {
			b.MTU = bytes
		}
	case "Link type":
		// Amazon's EFA says IB, and is neither.
		if value == "Ethernet" || value == "IB" && b.Transport != "SRD" {
			b.InfiniBand = here(r, value == "IB")
		}
	case "Max inline data":
		b.Inline = bytes
	case "Use ROCm memory":
		b.GPUMemory = b.GPUMemory || value == "ON"
	case "TOS":
		b.ToS = number
	case "NUMA node":
		b.NUMANode = number
	}
}

func count(digits string, at source.Position) seen.Fact[int] {
	if n, err := strconv.ParseUint(digits, 0, 24); err == nil {
		return seen.Shown(int(n), at)
	}
	return seen.Fact[int]{}
}

// address keeps the first queue pair of each end. Its number and first sequence number, which is random, are its own.
func (r *reader) address(m []string) {
	b := r.current()
	r.local = m[1] == "local"
	end := map[bool]*string{true: &b.Local, false: &b.Remote}[r.local]
	if *end == "" {
		*end, r.lids[r.local] = "QPN "+m[3]+" PSN "+m[4], m[2]
	} else if r.titles > 1 && !r.local && b.Remote == b.Local { // the other process printed its line first
		b.Remote, r.lids[false] = "QPN "+m[3]+" PSN "+m[4], m[2]
	}
}

func (r *reader) gid(m []string) {
	if r.run != nil && r.titles < 2 {
		r.gids[r.local] = cmp.Or(r.gids[r.local], m[1])
	}
}

var (
	boundTo = regexp.MustCompile(`^numactl\s.*?(?:-N\s*|--cpunodebind[= ]|-m\s*|--membind[= ])(\d+)\s`)
	// The options that take no value, so that the word after one is the server's name.
	bare = regexp.MustCompile(`^(-[aFegzRvhbNVCHUOZP]+|--\S+=.*|--(all|bidirectional|report\S*|run_infinitely|rdma_cm|CPU-freq|noPeak|reversed|cpu_util|out_json|` +
		`disable_\w+|use_hugepages|use_old_post_send|use_data_direct|use_cuda_pcie_mapping|use_ooo|\w+_with_imm|no_\w+|comm_rdma_cm|dont_xchg_versions|use_\w+_dmabuf|mr_per_qp|perform_warm_up|events|dualport|ipv6\S*|odp|use-srq))$`)
	gpuOption = regexp.MustCompile(`\s--?use_(cuda|rocm|musa|neuron|hl|mlu|opencl|supa|ze)`)
)

// applyCommand takes what only the command line says. The header, which comes later, overrules it.
func applyCommand(b *seen.Benchmark, typed []string, at source.Position) {
	b.Test, b.Command = typed[1], seen.Shown(strings.Join(strings.Fields(typed[0]), " "), at)
	args := strings.Fields(typed[2])
	has := func(flags ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { name, _, _ := strings.Cut(arg, "="); return slices.Contains(flags, name) })
	}
	option := func(flags ...string) string { return paste.Option(args, flags...) }
	b.Server = seen.Shown(true, at)
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || bare.MatchString(args[i-1]) || !strings.HasPrefix(args[i-1], "-")) {
			b.Server.V, b.Peer = false, arg
		}
	}
	if device := option("-d", "--ib-dev"); device != "" && !strings.ContainsAny(device, `$<"`) {
		if port := option("-i", "--ib-port"); count(port, at).V > 1 {
			device += "/" + port
		}
		b.Device = seen.Shown(device, at)
	}
	b.BothWays, b.GPUMemory = has("-b", "--bidirectional"), gpuOption.MatchString(typed[2])
	b.HugePages, b.Paced = has("--use_hugepages"), has("--rate_limit") || strings.Contains(b.Test, "atomic")
	if m := boundTo.FindStringSubmatch(typed[0]); m != nil {
		b.NUMANode = count(m[1], at)
	}
	if has("-R", "--rdma_cm") {
		b.ToS = count(option("-T", "--tos"), at)
	} else {
		b.ToS = count(cmp.Or(option("--tclass"), "0"), at)
	}
}
