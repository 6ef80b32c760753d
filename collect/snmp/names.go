package snmp

import (
	"strconv"
	"strings"
	"sync"
)

// nodes are the names that net-snmp prints for a column, or for the last node above it that its MIBs know.
var nodes = sync.OnceValue(func() map[string]string {
	oids := map[string]string{
		"iso": ".1", "std": ".1.0", "iso8802": ".1.0.8802", "org": ".1.3", "dod": ".1.3.6", "internet": ".1.3.6.1",
		"mgmt": ".1.3.6.1.2", "mib-2": mib2, "transmission": mib2 + ".10", "private": ".1.3.6.1.4", "enterprises": ".1.3.6.1.4.1",
		"cisco": ".1.3.6.1.4.1.9", "ciscoMgmt": ciscoMgmt, "ieee802dot1mibs": ".1.3.111.2.802.1.1",
		"sysUpTimeInstance": columns[sysUpTime].oid + ".0",
	}
	for _, c := range columns {
		oids[c.name] = c.oid
	}
	return oids
})

// labels are the enumerations' names, which stand for numbers in values and in indexes. No two clash.
var labels = sync.OnceValue(func() map[string]uint64 {
	numbers := map[string]uint64{
		"up": statusUp, "down": statusDown, "testing": 3, "unknown": statusUnknown, "dormant": 5, "notPresent": 6, "lowerLayerDown": 7,
		"inbound": inbound, "outbound": outbound, "drop": dropClass, "noDrop": noDropClass, "chassis": classChassis,
	}
	for n, name := range statistics[1:] {
		numbers[name] = uint64(n + 1)
	}
	return numbers
})

func numberOrLabel(word string, bits int) (uint64, bool) {
	if word != "" && word[0] > '9' {
		n, ok := labels()[word]
		return n, ok
	}
	n, err := strconv.ParseUint(word, 10, bits)
	return n, err == nil
}

var brackets = strings.NewReplacer("[", ".", "]", "")

// lookUp finds the column of an OID in any of net-snmp's spellings: .1.3.6, iso.3.6, IF-MIB::ifName.7,
// ifName.7, ifName[7] or the whole path of names.
func lookUp(name string) (c column, suffix string, ok bool) {
	const longest = 4096 // far above any column's, and each name in it costs a copy of the rest
	if len(name) > longest {
		return 0, "", false
	}
	if _, afterModule, found := strings.Cut(name, "::"); found {
		name = afterModule
	}
	if strings.HasSuffix(name, "]") {
		name = brackets.Replace(name)
	}
	oid := name
	if !strings.HasPrefix(name, ".1.") {
		oid = "." + name
		for rest := name; rest != ""; {
			var word string
			word, rest, _ = strings.Cut(rest, ".")
			if known, ok := nodes()[word]; ok {
				oid = strings.TrimSuffix(known+"."+rest, ".")
			}
		}
	}
	for c := range columnCount {
		if suffix, ok := c.below(oid); ok {
			return c, suffix, true
		}
	}
	return 0, "", false
}
