package isolation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

// poolOf goes by a pool's labels and, as a listing shows none, by the role that the profile names.
func poolOf(p *seen.Profile, cluster *seen.Cluster) *seen.MachinePool {
	selector := p.Selectors["machineConfigPoolSelector"].V
	role := roleIn(p.Selectors["nodeSelector"].V)
	if len(selector) == 0 {
		selector = map[string]string{"machineconfiguration.openshift.io/role": role}
	}
	var named *seen.MachinePool
	for _, pool := range cluster.Pools {
		for key, value := range selector {
			if own, has := pool.Labels[key]; has && own == value {
				return pool
			}
			if value == pool.Name || strings.HasSuffix(key, "/"+pool.Name) || named == nil && pool.Name == role {
				named = pool
			}
		}
	}
	return named
}

func applied(p *seen.Profile, cluster *seen.Cluster) []finding.Finding {
	const rule = "profile-applied"
	pool := poolOf(p, cluster)
	if pool == nil {
		return found(rule, finding.Unknown, "No file shows the profile's pool, so it may not have been rolled out.").
			because("A profile takes effect only when its pool has rebooted each node.").cite(p.At, "profile %s", p.Name).next("Add the output of `oc get mcp`.")
	}
	say := func(verdict finding.Verdict, state string) *draft {
		d := found(rule, verdict, "Pool %s %s.", pool.Name, state).because("A profile takes effect only when its pool has rebooted each node.")
		if pool.Machines.Known {
			return d.cite(pool.At, "%d of its %d machines are updated", pool.Done.V, pool.Machines.V)
		}
		return d.cite(pool.At, "pool %s", pool.Name)
	}
	switch {
	case pool.Degraded:
		return say(finding.Fail, "is degraded, so some nodes may lack the profile").next("Read the cause in `oc describe mcp %s`.", pool.Name)
	case pool.Machines.Known && pool.Machines.V == 0:
		return say(finding.Fail, "has no machine, so the profile applies to none").next("Give the nodes the label in the profile's nodeSelector.")
	case !pool.Updated && pool.Paused:
		return say(finding.Fail, "is paused, and has not rolled out its latest config").next("Set spec.paused to false when its nodes may reboot.")
	case !pool.Updated || pool.Done.V < pool.Machines.V:
		return say(finding.Warn, "has not finished rolling out").next("Wait until `oc get mcp %s` shows UPDATED True, and check again.", pool.Name)
	case pool.Sources != nil && !slices.ContainsFunc(pool.Sources, func(name string) bool { return strings.HasSuffix(name, "performance-"+p.Name) }):
		return say(finding.Fail, "is up to date, but its config does not hold the profile").next("Compare the profile's machineConfigLabel with the pool's machineConfigSelector.")
	}
	return say(finding.Pass, "has rolled its config out to all its machines").because("Only a node's /proc/cmdline shows what is in that config.").keep()
}

// layout is the same for hosts on which one list of CPUs means the same.
func (s *site) layout() (key string) {
	for _, c := range s.CPUs {
		key += fmt.Sprint(c.ID, c.Node.V, c.Core.V, ";")
	}
	return key
}

func poolDiffers(p *seen.Profile, sites []*site) []finding.Finding {
	own := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return s.profile != p || !s.Online.Known || !s.Where(func(c *seen.CPU) bool { return c.Core.Known && c.Node.Known }).Is(s.Online.V)
	})
	if len(own) < 2 {
		return nil
	}
	cite := func(d *draft, s *site) *draft {
		nodes, _ := s.NodesOf(s.Online.V)
		first := s.CPUs[0]
		return d.cite(first.Core.At, "%s has %d CPUs on %d NUMA nodes; node %d has %s, and the first core %s",
			s.name, len(s.CPUs), nodes.Size(), first.Node.V, s.OnNode(first.Node.V).Short(), first.Core.V)
	}
	first := own[0].layout()
	if i := slices.IndexFunc(own, func(s *site) bool { return s.layout() != first }); i >= 0 {
		d := found("pool-differs", finding.Fail, "The profile's hosts lay their CPUs out differently.").because("One list of CPUs then means other cores and NUMA nodes on each.")
		return cite(cite(d, own[0]), own[i]).next("Match their BIOS settings, or make a pool and a profile for each kind.")
	}
	return cite(found("pool-differs", finding.Pass, "The profile's %d hosts lay their CPUs out alike.", len(own)).because("Cores and NUMA nodes were compared."), own[0]).keep()
}
