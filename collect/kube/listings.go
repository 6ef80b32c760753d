package kube

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/fabric/seen"
)

var (
	poolHeader = regexp.MustCompile(`\bNAME\s+CONFIG\s+UPDATED\s+UPDATING\s+DEGRADED\b`)
	// A pool that has never been rendered has no config.
	poolRow   = regexp.MustCompile(`^\s*(?:\S+/)?([a-z0-9.-]+)\s+(?:rendered-\S+\s+)?(True|False)\s+(?:True|False)\s+(True|False)(?:\s+(\d+)\s+\d+\s+(\d+)\s+\d+)?\b`)
	podHeader = regexp.MustCompile(`\bNAME\s+READY\s+STATUS\s+RESTARTS\s+AGE\s+IP\s+NODE\b`)
	podRow    = regexp.MustCompile(`([a-z0-9.-]+)\s+\d+/\d+\s+Running\s+\d+(?: \([^)]*\))?\s+\S+\s+\S+\s+([\w.-]+)`)
)

func holdsListing(text string) bool {
	return strings.Contains(text, "UPDATING") && poolHeader.MatchString(paste.Plain(text)) || strings.Contains(text, "RESTARTS") && podHeader.MatchString(paste.Plain(text))
}

// readListings takes the tables of `oc get mcp` and `oc get pods -o wide`.
func (r *reader) readListings(b sysroot.Block) {
	if !holdsListing(b.Text) {
		return
	}
	for at, line := range b.Lines() {
		if m := poolRow.FindStringSubmatch(line); m != nil {
			count := func(text string) seen.Fact[int] {
				n, err := strconv.Atoi(text)
				return seen.Fact[int]{V: n, At: at, Known: err == nil}
			}
			pool := &seen.MachinePool{Name: m[1], At: at, Updated: m[2] == "True", Degraded: m[3] == "True", Machines: count(m[4]), Done: count(m[5])}
			if i := slices.IndexFunc(r.Pools, func(old *seen.MachinePool) bool { return old.Name == pool.Name }); i >= 0 {
				pool.Labels = r.Pools[i].Labels
			}
			put(&r.Pools, pool, func(old *seen.MachinePool) bool { return old.Name == pool.Name })
		} else if m := podRow.FindStringSubmatch(line); m != nil {
			if r.Placements == nil {
				r.Placements = map[string]string{}
			}
			r.Placements[m[1]] = m[2]
		}
	}
}
