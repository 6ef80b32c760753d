// Package isolation judges whether the threads that drive a NIC get their CPUs: profiles, pods, kernel arguments,
// pinning, interrupts, throttling and neighbours. Start at Judge. site.go gathers what is known of one host, and
// each other file holds the rules of one subject.
package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// Rules names every rule, in the order that findings of one verdict take.
var Rules = []string{
	"profile-cpus", "profile-overlap", "profile-selector", "profile-pool", "profile-hugepages", "profile-page-size", "profile-topology-policy",
	"profile-net", "profile-hints", "profile-frequency", "profile-valid", "manifest-key", "profile-applied",
	"cpus-covered", "core-split", "reserved-per-node", "pool-differs", "kernel-args-conflict", "kernel-args-differ", "isolcpus", "tick-kept",
	"pod-qos", "pod-runtime-class", "pod-annotations", "pod-power", "pod-size",
	"pinned-isolated", "pinned-cores", "pinned-numa", "pinned-cache", "nic-numa",
	"irq-affinity", "irq-growth", "tick-runs", "foreign-threads", "involuntary-switches",
	"throttled", "noisy-neighbour", "overcommit", "request-mismatch", "cpu-frequency", "numa-balancing",
}

// A Claim is a finding about a host, a profile or a pod.
type Claim struct {
	finding.Finding
	Subject string
	// Host or Pod is set if the claim is about one.
	Host *seen.Host
	Pod  *seen.Pod
}

// Judge runs every rule. A lab with no manifest, and no host that shows its CPUs, gets no claim.
func Judge(lab *collect.Lab, nameOf func(*seen.Host) string) (claims []Claim) {
	add := func(about Claim, findings ...[]finding.Finding) {
		for _, about.Finding = range slices.Concat(findings...) {
			claims = append(claims, about)
		}
	}
	cluster, sites := &lab.Cluster, sitesOf(lab, nameOf)
	for _, p := range cluster.Profiles {
		add(Claim{Subject: p.Name}, judgeProfile(p, cluster, sites), applied(p, cluster), poolDiffers(p, sites))
	}
	for _, slip := range cluster.Slips {
		add(Claim{Subject: slip.V.Object}, unknownKey(slip))
	}
	for _, pod := range cluster.Pods {
		if pod.UsesNIC() || pod.AsksForTuning() {
			add(Claim{Subject: pod.Title(), Pod: pod}, judgePod(pod, cluster, sites))
		}
	}
	for _, s := range sites {
		for _, rule := range siteRules {
			add(Claim{Subject: s.name, Host: s.host}, rule(s))
		}
	}
	add(Claim{}, unplacedPods(cluster, sites))
	return claims
}

// A draft is a finding that is being worded.
type draft finding.Finding

func found(rule string, verdict finding.Verdict, format string, args ...any) *draft {
	return &draft{Rule: rule, Verdict: verdict, Summary: fmt.Sprintf(format, args...), Evidence: []finding.Evidence{}}
}

func (d *draft) because(format string, args ...any) *draft {
	d.Detail = strings.TrimSpace(d.Detail + " " + fmt.Sprintf(format, args...))
	return d
}

// cite leaves out what no file shows, and all but the first few.
func (d *draft) cite(at source.Position, format string, args ...any) *draft {
	const mostQuoted = 8
	if at.File != "" && len(d.Evidence) < mostQuoted {
		if e := (finding.Evidence{At: at, Text: fmt.Sprintf(format, args...)}); !slices.Contains(d.Evidence, e) {
			d.Evidence = append(d.Evidence, e)
		}
	}
	return d
}

// next ends the draft with the fix or, if it is unknown, the command that would settle it.
func (d *draft) next(format string, args ...any) []finding.Finding {
	d.Next = fmt.Sprintf(format, args...)
	return []finding.Finding{finding.Finding(*d)}
}

func (d *draft) keep() []finding.Finding {
	return d.next("Check again after a change to the host or its workloads.")
}

func failIf(sure bool) finding.Verdict {
	if sure {
		return finding.Fail
	}
	return finding.Warn
}

// cpus writes "CPU 4" or "CPUs 4-6".
func cpus(set seen.CPUSet) string { return numbered("CPU", set) }

func numbered(noun string, set seen.CPUSet) string {
	switch set.Size() {
	case 0:
		return "no " + noun
	case 1:
		return noun + " " + set.Short()
	}
	return noun + "s " + set.Short()
}

func some(names []string) string { return output.Some(names, 3) }

// The commands that supply what a rule lacks.
const (
	addTopology  = "Add the whole output of `lscpu --extended`."
	addPinning   = "Add the output of `crictl inspect CONTAINER`, or of `grep -rH . /sys/fs/cgroup --include=cpuset.cpus.effective`."
	addCmdline   = "Add the output of `cat /proc/cmdline`."
	addTwice     = "Add two outputs, some seconds apart and under load, of `%s`."
	groupCounter = "grep -rH . /proc/uptime /sys/fs/cgroup --include=uptime --include='cpu.*'"
)
