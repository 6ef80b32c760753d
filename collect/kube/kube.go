// Package kube reads Kubernetes and OpenShift manifests and listings into seen.Cluster, and what crictl prints into
// a host's containers. Start at Read and at ReadContainers (crictl.go). documents.go finds YAML and JSON in a
// terminal session. They are parsed by go-yaml, as in Kubernetes, with keys whose case counts, unlike a scenario's.
package kube

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

var knownKind = regexp.MustCompile(`(?im)\bkind"?\s*:\s*["']?(PerformanceProfile|MachineConfigPool|Node|Pod|Deployment|StatefulSet|DaemonSet|Job)(List)?["']?\s*(?:[,}#]|$)`)

// Holds reports whether a text has anything that Read knows.
func Holds(file text.File) bool {
	hasVersion := strings.Contains(file.Text, "apiVersion") || strings.Contains(file.Text, "apiversion") || strings.Contains(file.Text, "ApiVersion")
	return hasVersion && knownKind.MatchString(paste.Plain(file.Text)) || holdsListing(file.Text)
}

type reader struct {
	*seen.Cluster
	faults []error
}

// Read adds a text's manifests and listings. An object that comes again replaces the earlier one.
func Read(file text.File, into *seen.Cluster) error {
	r := &reader{Cluster: into}
	for _, block := range blocksOf(file) {
		r.readListings(block)
		documents, err := documentsIn(block, knownKind)
		r.faults = append(r.faults, err)
		for _, document := range documents {
			kind := kindOf(document)
			if !strings.HasSuffix(kind, "list") {
				r.readObject(document, kind)
			}
			for _, item := range document.get("items").items() {
				r.readObject(item, cmp.Or(kindOf(item), strings.TrimSuffix(kind, "list")))
			}
		}
	}
	return errors.Join(r.faults...)
}

func kindOf(object node) string {
	for key, value := range object.pairs() {
		if strings.EqualFold(key.Value, "kind") {
			return strings.ToLower(value.fact().V)
		}
	}
	return ""
}

func (r *reader) readObject(object node, kind string) {
	switch kind {
	case "performanceprofile":
		r.readProfile(object)
	case "machineconfigpool":
		r.readPool(object)
	case "node":
		r.readNode(object)
	case "pod":
		r.readPod(object, object)
	case "deployment", "statefulset", "daemonset", "job":
		if template := object.get("spec", "template"); template.get("spec", "containers").items() != nil { // a patch may have none
			r.readPod(object, template)
		}
	}
}

func (r *reader) fail(at source.Position, format string, args ...any) {
	r.faults = append(r.faults, source.Problemf(at, format, args...))
}

// put adds an item, in place of one that is the same.
func put[T any](list *[]T, item T, isSame func(T) bool) {
	if i := slices.IndexFunc(*list, isSame); i >= 0 {
		(*list)[i] = item
	} else {
		*list = append(*list, item)
	}
}

// noteSlips notes the keys that differ from a known one only by case or, if all are known, any others too.
func (r *reader) noteSlips(object string, n node, keys string, areAll bool) {
	known := strings.Fields(keys)
	for key := range n.pairs() {
		isAlike := slices.ContainsFunc(known, func(own string) bool { return strings.EqualFold(own, key.Value) })
		if !slices.Contains(known, key.Value) && (areAll || isAlike) {
			r.Slips = append(r.Slips, seen.Shown(seen.Slip{Object: object, Key: key.Value, Fix: source.Suggest(key.Value, known)}, key.at()))
		}
	}
}

const objectKeys = "apiVersion kind metadata spec status"

func (r *reader) readNode(object node) {
	n := &seen.Node{
		Name: object.text("metadata", "name"), At: object.at(), Labels: object.get("metadata", "labels").table().V,
		Architecture: object.text("status", "nodeInfo", "architecture"), Capacity: r.amount(object.get("status", "capacity", "cpu")),
	}
	put(&r.Nodes, n, func(old *seen.Node) bool { return old.Name == n.Name })
}

func (r *reader) readPool(object node) {
	status := object.get("status")
	if status.get("conditions").items() == nil {
		return // as it was typed, it says nothing of its state
	}
	pool := &seen.MachinePool{
		Name: object.text("metadata", "name"), At: status.at(), Labels: object.get("metadata", "labels").table().V,
		Paused: object.text("spec", "paused") == "true", Machines: status.get("machineCount").number(), Done: status.get("updatedMachineCount").number(),
	}
	for _, condition := range status.get("conditions").items() {
		holds := condition.text("status") == "True"
		pool.Updated = pool.Updated || holds && condition.text("type") == "Updated"
		pool.Degraded = pool.Degraded || holds && strings.HasSuffix(condition.text("type"), "Degraded")
	}
	for _, config := range status.get("configuration", "source").items() {
		pool.Sources = append(pool.Sources, config.text("name"))
	}
	put(&r.Pools, pool, func(old *seen.MachinePool) bool { return old.Name == pool.Name })
}
