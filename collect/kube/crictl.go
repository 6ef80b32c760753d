package kube

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

var (
	inspected = regexp.MustCompile(`\bCONTAINER_(RUNNING|EXITED|CREATED|UNKNOWN)\b`)
	// As crictl ps ends a row: the state, name, attempt and pod ID, and in later releases the pod and its namespace.
	psRow = regexp.MustCompile(`^\s*([0-9a-f]{12,64})\s.*\sRunning\s+(\S+)\s+\d+\s+[0-9a-f]{12,64}(?:\s+(\S+))?(?:\s+(\S+))?\s*$`)
	// inspectCommand matches one whose output a filter or a template may have cut down.
	inspectCommand = regexp.MustCompile(`\bcrictl\b.*\binspect\b(?:[^|]*\s([0-9a-f]{4,64})\b)?`)
	keptLine       = regexp.MustCompile(`^\s*(?:"?(pid|cpus|cpusetCpus|cpusetMems)"?:\s*)?"?([\d,-]*\d)"?,?\s*$`)
	lastKey        = regexp.MustCompile(`\.(pid|cpus|cpusetCpus|cpusetMems)\b[^.]*$`)
)

// HoldsContainers reports whether a text has anything that ReadContainers knows.
func HoldsContainers(file text.File) bool {
	var host seen.Host
	return ReadContainers(file, &host) != nil || host.Sections != nil
}

// ReadContainers adds the running containers in the output of crictl inspect, whole or filtered, and of crictl ps.
func ReadContainers(file text.File, into *seen.Host) error {
	if !strings.Contains(file.Text, "crictl") && !strings.Contains(file.Text, "CONTAINER") {
		return nil
	}
	r := &runtimeReader{host: into}
	for _, block := range sysroot.Blocks(file) {
		documents, err := documentsIn(block, inspected)
		r.faults = append(r.faults, err)
		for _, document := range documents {
			r.readInspection(document)
		}
		if documents == nil && err == nil {
			r.readLines(block)
		}
	}
	return errors.Join(r.faults...)
}

type runtimeReader struct {
	host   *seen.Host
	faults []error
}

func (r *runtimeReader) found(kind string, at source.Position) {
	if !slices.ContainsFunc(r.host.Sections, func(s seen.Section) bool { return s.Kind == kind }) {
		r.host.Sections = append(r.host.Sections, seen.Section{At: at, Kind: kind})
	}
}

func (r *runtimeReader) container(id string, at source.Position) *seen.Container {
	all := &r.host.EnsureCompute().Containers
	i := slices.IndexFunc(*all, func(c *seen.Container) bool { return c.ID == id || seen.SameContainer(c.ID, id) })
	if i < 0 {
		i, *all = len(*all), append(*all, &seen.Container{At: at})
	}
	c := (*all)[i]
	c.ID = max(c.ID, id)
	return c
}

func (r *runtimeReader) list(shown seen.Fact[string]) seen.Fact[seen.CPUSet] {
	set, err := seen.ParseCPUs(shown.V)
	if err != nil {
		r.faults = append(r.faults, source.Problemf(shown.At, "%v: save the output again", err))
	}
	return seen.Fact[seen.CPUSet]{V: set, At: shown.At, Known: shown.Known && err == nil}
}

func (r *runtimeReader) readInspection(document node) {
	status, spec := document.get("status"), document.get("info", "runtimeSpec")
	if !inspected.MatchString(status.text("state")) {
		return
	}
	if r.found("crictl inspect", document.at()); status.text("state") != "CONTAINER_RUNNING" {
		return
	}
	c, labels := r.container(status.text("id"), status.at()), status.get("labels")
	c.Name, c.Pod, c.Namespace = status.text("metadata", "name"), labels.text("io.kubernetes.pod.name"), labels.text("io.kubernetes.pod.namespace")
	c.Process, c.Parent = document.get("info", "pid").number().V, spec.text("linux", "cgroupsPath")
	// The status follows the CPU manager's changes. The spec, which older runtimes alone show, is as at the start.
	now, start := status.get("resources", "linux"), spec.get("linux", "resources", "cpu")
	c.CPUs = r.list(cmp.Or(now.get("cpusetCpus").fact(), start.get("cpus").fact()))
	c.Memory = r.list(cmp.Or(now.get("cpusetMems").fact(), start.get("mems").fact()))
	number := func(nowKey, startKey string) seen.Fact[int] {
		if n := now.get(nowKey).number(); n.Known {
			return n
		}
		return start.get(startKey).number()
	}
	c.Shares = number("cpuShares", "shares")
	if quota := number("cpuQuota", "quota"); quota.Known {
		c.Limit = seen.Shown(cpu.LimitOf(int64(quota.V), int64(number("cpuPeriod", "period").V)), quota.At)
	}
	// Of the environment, which may hold secrets, only the SR-IOV device plugin's addresses are kept.
	c.Devices = nil
	for _, variable := range spec.get("process", "env").items() {
		if name, _, _ := strings.Cut(variable.fact().V, "="); strings.HasPrefix(name, "PCIDEVICE_") && !strings.HasSuffix(name, "_INFO") {
			c.Devices = append(c.Devices, devicesIn(variable.fact())...)
		}
	}
}

// readLines takes the rows of crictl ps, and what jq or grep left of crictl inspect.
func (r *runtimeReader) readLines(b sysroot.Block) {
	command, asked := inspectCommand.FindStringSubmatch(b.Command), ""
	if m := lastKey.FindStringSubmatch(b.Command); m != nil {
		asked = m[1]
	}
	for at, line := range b.Lines() {
		if !strings.Contains(line, "Running") && command == nil {
			continue
		}
		if m := psRow.FindStringSubmatch(line); m != nil {
			c := r.container(m[1], at)
			c.Name, c.Pod, c.Namespace = m[2], cmp.Or(m[3], c.Pod), cmp.Or(m[4], c.Namespace)
			r.found("crictl ps", at)
		} else if m := keptLine.FindStringSubmatch(line); m != nil && command != nil && m[1]+asked != "" {
			switch c := r.container(command[1], at); cmp.Or(m[1], asked) {
			case "pid":
				c.Process, _ = strconv.Atoi(m[2])
			case "cpusetMems":
				c.Memory = r.list(seen.Shown(m[2], at))
			case "cpusetCpus":
				c.CPUs = r.list(seen.Shown(m[2], at))
			default:
				if !c.CPUs.Known {
					c.CPUs = r.list(seen.Shown(m[2], at))
				}
			}
			r.found("crictl inspect", at)
		}
	}
}
