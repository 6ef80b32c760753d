package kube

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// The annotations by which a pod says what no limit does.
const (
	PeakKey      = "rocelab/peak-cpu"
	PeaksWithKey = "rocelab/peaks-with"
)

var (
	tuningKey  = regexp.MustCompile(`^(cpu|irq)-[a-z-]+\.crio\.io(/|$)`)
	pciAddress = regexp.MustCompile(`\b[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b`)
)

// readPod takes the pod itself as its template, unless the object makes pods.
func (r *reader) readPod(object, template node) {
	spec, status := template.get("spec"), object.get("status")
	if phase := status.text("phase"); phase == "Succeeded" || phase == "Failed" {
		return
	}
	p := &seen.Pod{
		Name: cmp.Or(object.text("metadata", "name"), object.text("metadata", "generateName")), Namespace: object.text("metadata", "namespace"), At: object.at(),
		Node: spec.text("nodeName"), RuntimeClass: spec.get("runtimeClassName").fact(), Annotations: map[string]seen.Setting{},
	}
	r.noteSlips(p.Title(), object, objectKeys, true)
	r.noteSlips(p.Title(), template.get("metadata"), "name namespace annotations", false)
	r.noteSlips(p.Title(), spec, "containers initContainers runtimeClassName nodeName", false)
	r.readAnnotations(p, template.get("metadata", "annotations"))
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range spec.get(list).items() {
			c := r.readContainer(p, container)
			c.Init = list != "containers" && container.text("restartPolicy") != "Always"
			p.Containers = append(p.Containers, c)
		}
	}
	if p.Containers == nil {
		r.fail(object.at(), "this pod has no spec.containers: check the keys' spelling and indentation")
		return
	}
	for _, state := range slices.Concat(status.get("containerStatuses").items(), status.get("initContainerStatuses").items()) {
		if i := slices.IndexFunc(p.Containers, func(c *seen.ContainerSpec) bool { return c.Name == state.text("name") }); i >= 0 {
			_, p.Containers[i].ID, _ = strings.Cut(state.text("containerID"), "://")
		}
	}
	put(&r.Pods, p, func(old *seen.Pod) bool { return old.Name == p.Name && old.Namespace == p.Namespace })
}

func (r *reader) readAnnotations(p *seen.Pod, annotations node) {
	for key, value := range annotations.pairs() {
		switch name := key.Value; {
		case tuningKey.MatchString(name):
			p.Annotations[name] = value.fact()
		case name == PeakKey:
			p.Peak = r.amount(value)
		case name == PeaksWithKey:
			p.PeaksWith = value.fact().V
		case name == "k8s.v1.cni.cncf.io/network-status":
			p.Devices = devicesIn(value.fact())
		}
	}
}

func devicesIn(shown seen.Fact[string]) (devices []seen.Fact[string]) {
	for _, address := range slices.Compact(pciAddress.FindAllString(shown.V, -1)) {
		devices = append(devices, seen.Shown(address, shown.At))
	}
	return devices
}

func (r *reader) readContainer(p *seen.Pod, container node) *seen.ContainerSpec {
	resources := container.get("resources")
	limits, requests := resources.get("limits"), resources.get("requests")
	c := &seen.ContainerSpec{
		Name: container.text("name"), At: cmp.Or(resources.at(), container.at()),
		Limit: r.amount(limits.get("cpu")), MemoryLimit: r.size(limits.get("memory")),
	}
	c.Request, c.MemoryRequest = cmp.Or(r.amount(requests.get("cpu")), c.Limit), cmp.Or(r.size(requests.get("memory")), c.MemoryLimit)
	r.noteSlips(p.Title(), container, "name resources", false)
	r.noteSlips(p.Title(), resources, "limits requests claims", true)
	for _, side := range []node{requests, limits} {
		r.noteSlips(p.Title(), side, "cpu memory", false)
		for key, value := range side.pairs() {
			if size, isPages := strings.CutPrefix(key.Value, "hugepages-"); isPages {
				if c.HugePages == nil {
					c.HugePages = map[unit.Bytes]seen.Fact[unit.Bytes]{}
				}
				page, _ := parseQuantity(size)
				c.HugePages[unit.Bytes(page)] = r.size(value)
			} else if strings.Contains(key.Value, "/") && !slices.Contains(c.Resources, key.Value) {
				c.Resources = append(c.Resources, key.Value)
			}
		}
	}
	return c
}

func (r *reader) amount(n node) seen.Fact[cpu.Amount] {
	typed := n.fact()
	amount := seen.Fact[cpu.Amount]{At: typed.At, Known: typed.Known}
	if err := amount.V.UnmarshalText([]byte(typed.V)); err != nil && typed.Known {
		r.fail(typed.At, "%v", err)
	}
	return amount
}

func (r *reader) size(n node) seen.Fact[unit.Bytes] {
	typed := n.fact()
	value, ok := parseQuantity(typed.V)
	if typed.Known && !ok {
		r.fail(typed.At, "%.60q is not an amount of memory: write it as 512Mi, 2Gi or 1G", typed.V)
	}
	return seen.Fact[unit.Bytes]{V: unit.Bytes(math.Ceil(value)), At: typed.At, Known: ok}
}
