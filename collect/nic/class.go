package nic

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/seen"
)

const (
	forcedClass  kind = "traffic_class"
	managerClass kind = "cma_roce_tos"
	environment  kind = "environment"
	ncclLog      kind = "NCCL log"
	perftest     kind = "perftest"
)

// A jobState gathers what a file says of one host's jobs, which may come in any order.
type jobState struct {
	classes []seen.JobClass
	// levels are by library: NCCL, UCX or NVSHMEM.
	levels map[string]seen.Fact[device.Priority]
	// NCCL's log says which devices it uses, whether it has connected over them, and whether it has finished starting.
	devices            []string
	listed             bool
	connected, started seen.Fact[uint8]
}

var classLayouts = []layout{
	line(forcedClass, stands, `(?:(\S*traffic_class): ?)?Global tclass=(\d+)`, func(r *reader, m []string) {
		r.readFile(inFolder(r.command.folder, cmp.Or(m[1], "traffic_class")), m[2])
	}),
	line(forcedClass, stands, `(?:\S*traffic_class: ?)?(?:(?:src|dst)_ip6?=\S+,)+tclass=\d+`, func(r *reader, _ []string) {
		r.note(r.at, forcedClass, "a class that is forced for some addresses only is not traced")
	}),
	line(managerClass, follows, `\d+`, func(r *reader, m []string) {
		r.enter(managerClass, r.context(), "tos")
		r.deviceClass(m[0])
	}),
	line(perftest, opens, `Dual-port ?: \w+ Device ?: (\S+)`, titleRDMA),
	line(perftest, follows, `Link type ?: (IB)`, readLinkLayer),
	line(perftest, follows, `(?:Data ex\. method ?: \w+ )?TOS ?: (\d+)`, func(r *reader, m []string) {
		r.jobClass(perftest, seen.JobClass{SetBy: "perftest --tos", Device: r.block.about.rdma}, m[1])
	}),
}

func managerCommand(r *reader, args []string) {
	r.expect(managerClass, names{rdma: rdmaPort(word(paste.Option(args, "-d")), word(paste.Option(args, "-p")))})
}

// deviceClass records the class that the block's device forces or defaults to. Writing -1 clears it.
func (r *reader) deviceClass(digits string) {
	job := seen.JobClass{SetBy: string(r.block.kind), Device: r.block.about.rdma, Scope: seen.ManagerDefault}
	if r.block.kind == forcedClass {
		job.Scope = seen.Forced
	}
	r.block.shown = job.Device != ""
	host := r.target().host
	host.Jobs = slices.DeleteFunc(host.Jobs, func(old seen.JobClass) bool { return old.Scope == job.Scope && old.Device == job.Device })
	r.note(r.at, r.block.kind, "")
	if job.Device == "" && r.command.unnamedClass != "" && r.command.unnamedClass != digits {
		r.command.unnamedClass = "mixed"
		r.note(r.at, r.block.kind, "the devices' classes differ, and the output does not say whose each is: print each device's name too")
		return
	}
	if job.Device == "" {
		r.command.unnamedClass = digits
	}
	if digits == "-1" {
		return
	}
	if tos, ok := r.number(job.SetBy, digits, 8); ok && len(host.Jobs) < nicLimit {
		job.ToS = here(r, uint8(tos))
		host.Jobs = append(host.Jobs, job)
	}
}

func (r *reader) jobClass(k kind, job seen.JobClass, digits string) {
	if tos, ok := r.number(job.SetBy, digits, 8); ok {
		job.ToS, job.Scope = here(r, uint8(tos)), seen.OneJob
		r.addClass(&r.target().jobs.classes, job)
		r.note(r.at, k, "")
	}
}

func (r *reader) addClass(classes *[]seen.JobClass, job seen.JobClass) {
	if *classes = withClass(*classes, job); len(*classes) > nicLimit {
		*classes = (*classes)[:nicLimit]
		r.problem("more than %d classes on one host: keep the logs of the jobs in question", nicLimit)
	}
}

func withClass(classes []seen.JobClass, job seen.JobClass) []seen.JobClass {
	if slices.ContainsFunc(classes, func(old seen.JobClass) bool {
		return old.SetBy == job.SetBy && old.Device == job.Device && old.ToS.V == job.ToS.V
	}) {
		return classes
	}
	return append(classes, job)
}

const variableName = `\b((NCCL|UCX|NVSHMEM)_IB_(?:TC|TRAFFIC_CLASS|SL))`

var (
	// As in a shell, nccl.conf, JSON, YAML, Python and NCCL's log.
	assignment    = regexp.MustCompile(variableName + `(?:["'\]]* ?(?:=|: ) ?|":| set by environment to )["']?(-?\w+|\$)`)
	manifestName  = regexp.MustCompile(`^(?:- )?name: ["']?` + variableName + `["']?$`)
	manifestValue = regexp.MustCompile(`^value: ["']?(\w+)`)
	ncclLine      = regexp.MustCompile(`([\w.-]+):\d+:\d+ \[\d+\] $`)
	ncclDevice    = regexp.MustCompile(`\[\d+\]([\w.-]+):(\d+)/(RoCE|IB)`)
	perftestName  = regexp.MustCompile(`^ib_(?:write|read|send|atomic)_(?:bw|lat)$`)
)

func (r *reader) readVariables(line string) bool {
	if name := r.variable; name != "" {
		r.variable = ""
		if value := manifestValue.FindStringSubmatch(line); value != nil {
			line = name + "=" + value[1]
		}
	}
	if !strings.Contains(line, "_IB_") || line[0] == '#' {
		return false
	}
	line, _, _ = strings.Cut(line, " # ")
	if name := manifestName.FindStringSubmatch(line); name != nil {
		r.variable = name[1]
	}
	matches := assignment.FindAllStringSubmatch(line, -1)
	for _, m := range matches {
		switch name, value := m[1], m[3]; {
		case value[0] < '0' || value[0] > '9':
			r.note(r.at, environment, name+" is not set to a number here: add the job's log")
		case !strings.HasSuffix(name, "_SL"):
			r.jobClass(environment, seen.JobClass{SetBy: name}, value)
		default:
			put(&r.target().jobs.levels, m[2], r.level(name, value))
			r.note(r.at, environment, "")
		}
	}
	return matches != nil
}

// level reads a service level, whose low three bits are the priority.
func (r *reader) level(name, digits string) seen.Fact[device.Priority] {
	if level, ok := r.number(name, digits, 4); ok {
		return here(r, device.Priority(level%device.Priorities))
	}
	return seen.Fact[device.Priority]{}
}

// readNCCL reads a line of NCCL's log, which names the host that wrote it.
func (r *reader) readNCCL(line string) bool {
	before, message, ok := strings.Cut(line, "NCCL INFO ")
	if !ok {
		return false
	}
	using := strings.Contains(message, "NET/IB : Using ")
	connects := strings.Contains(message, " via NET/IB")
	starts := strings.Contains(message, "Connected all ")
	if !using && !connects && !starts && !strings.Contains(message, "_IB_") {
		return true
	}
	r.close()
	if host := ncclLine.FindStringSubmatch(before); host != nil {
		r.writer = seen.ShortName(host[1])
	}
	r.readVariables(message)
	switch {
	case connects:
		r.target().jobs.connected = here(r, uint8(0))
	case starts && r.targets[cmp.Or(r.writer, r.owner)] != nil:
		r.target().jobs.started = here(r, uint8(0))
	case using:
		r.readNCCLDevices(message)
	}
	return true
}

func (r *reader) readNCCLDevices(message string) {
	for _, m := range ncclDevice.FindAllStringSubmatch(message, -1) {
		jobs, device := &r.target().jobs, rdmaPort(m[1], m[2])
		jobs.listed = true
		if slices.Contains(jobs.devices, device) {
			continue
		}
		if m[3] == "RoCE" && len(jobs.devices) < nicLimit {
			jobs.devices = append(jobs.devices, device)
		}
		r.open(ncclLog, names{rdma: device})
		r.nic().InfiniBand = here(r, m[3] == "IB")
		r.close()
	}
}

// perftestCommand takes --tos if the test connects through RDMA-CM, and --tclass if not.
func (r *reader) perftestCommand(args []string) {
	job := seen.JobClass{Device: rdmaPort(word(paste.Option(args, "-d", "--ib-dev")), word(paste.Option(args, "-i", "--ib-port")))}
	if slices.ContainsFunc(args, func(arg string) bool {
		return strings.ContainsAny(arg, `$\`) || arg == "-h" || arg == "--help" || arg == "--version"
	}) {
		return
	}
	if level := paste.Option(args, "-S", "--sl"); level != "" {
		job.Level = r.level("--sl", level)
	}
	digits := paste.Option(args, "--tclass")
	switch {
	case slices.Contains(args, "-R") || slices.Contains(args, "--rdma_cm"):
		job.SetBy, digits = "perftest --tos", paste.Option(args, "-T", "--tos")
	case digits != "":
		job.SetBy = "perftest --tclass"
	default:
		job.SetBy, digits = "perftest's default", "0"
	}
	if digits != "" {
		r.jobClass(perftest, job, digits)
	}
}

// addJobs gives the host its jobs' classes. NCCL logs NCCL_IB_TC when it connects, so a log that gets
// past that without it shows a job that sets none.
func (t *target) addJobs() {
	jobs := &t.jobs
	if jobs.connected.Known && jobs.started.Known && jobs.listed &&
		!slices.ContainsFunc(jobs.classes, func(job seen.JobClass) bool { return job.SetBy == "NCCL_IB_TC" }) {
		jobs.classes = append(jobs.classes, seen.JobClass{SetBy: "NCCL's default", ToS: jobs.connected, Scope: seen.OneJob})
	}
	for _, job := range jobs.classes {
		library := job.SetBy[:strings.IndexAny(job.SetBy, "_' ")]
		job.Level = cmp.Or(job.Level, jobs.levels[library])
		devices := []string{job.Device}
		if library == "NCCL" && jobs.listed {
			devices = jobs.devices
		}
		for _, job.Device = range devices {
			if len(t.host.Jobs) < nicLimit {
				t.host.Jobs = withClass(t.host.Jobs, job)
			}
		}
	}
}
