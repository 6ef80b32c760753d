package nxos

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[strings.ReplaceAll(word, "_", " ")] = true
	}
	return set
}

// How lines that are not in the command table start; _ joins two words.
var (
	blockStarts = wordSet(`afd bandwidth class congestion-control dpp drop ecn match mtu pause police priority
		queue-buffers queue-limit random-detect service-policy set shape wrr-queue`)
	controlPlaneStarts = wordSet("class match police service-policy set")
	// qosStarts are QoS wherever they stand.
	qosStarts = wordSet(`afd bandwidth_percent bandwidth_remaining class_type congestion-control flowcontrol
		match_cos match_dscp match_precedence match_qos-group pause_buffer-size pause_no-drop pause_pfc-cos
		priority_level priority-flow-control qos_copy qos_qos-policies qos_shared-policer queue-limit random-detect
		service-policy set_cos set_qos-group system_qos table-map untagged_cos wrr-queue`)
	qosHardware = regexp.MustCompile(`(?i)qos|pfc|buffer|queu|voq|ecn|wred|random|pq-|drain|pause`)
	// stanzaEnds cannot stand under an interface.
	stanzaEnds = wordSet(`boot evpn int interface ip_access-list ipv6_access-list line monitor port-profile role
		route-map router system vlan vpc_domain vrf_context`)
	globalStarts = wordSet(`aaa boot callhome cdp cfs cli clock conf config configure copy crypto errdisable event
		evpn fabric fcoe feature fex hardware hostname install int interface ip ipv6 key ldap-server license line lldp
		logging mac monitor ntp nv nxapi object-group password policy-map port-channel port-profile ptp radius-server
		rmon role route-map router scheduler service sflow sh show slot snmp-server spanning-tree ssh switching-mode
		switchname system tacacs-server telnet terminal track udld username vdc version vlan vpc vrf vsan xml`)
)

const (
	notModelled = "this command, or this form of it, is not modelled"
	longestKept = 200 // characters of a line that is not understood
)

// placeUnknown decides whether a line that is not in the table is about QoS, and which mode it leaves.
func (p *parser) placeUnknown(s *statement, line pastedLine, keyword string, words []string) bool {
	pair := keyword
	if len(words) > 1 {
		pair += " " + strings.ToLower(words[1])
	}
	inBlock := p.mode&qosBlocks != 0
	s.Status, s.Reason = NotUnderstood, notModelled
	switch {
	case resembles(keyword, "class-map", "policy-map"):
		p.open(unreadBlock, line)
	case inBlock && strings.TrimSuffix(keyword, ":") == "description":
		s.Text, s.Status, s.Reason = "description ...", Ignored, "it is only a label"
	case p.mode == controlPlane && controlPlaneStarts[keyword]:
		s.Status, s.Reason = Ignored, forCPU
	case inBlock && (blockStarts[keyword] || resembles(keyword, "class")):
		p.keepInBlock(s, keyword)
	case qosStarts[keyword], qosStarts[pair], resembles(keyword, "service-policy", "priority-flow-control"),
		keyword == "hardware" && qosHardware.MatchString(s.Text):
		if p.mode != portStanza {
			p.mode = global
		}
		if p.mode == global && keyword != "hardware" {
			s.Reason = "it is not modelled, or stands outside the block that it belongs to"
		}
	case p.mode == portStanza:
		if stanzaEnds[keyword] || stanzaEnds[pair] || resembles(keyword, "interface") || p.outdented(line) && globalStarts[keyword] {
			p.mode = global
		}
		return false
	case readsAsProse(words[0]) && !globalStarts[keyword]:
		return false
	case !inBlock || globalStarts[keyword] || p.outdented(line):
		p.mode = global
		return false
	default:
		// It may be a global command that ends the block, and so hold a secret.
		s.Text = words[0] + " ..."
	}
	s.Text = clip(s.Text)
	return true
}

func (p *parser) keepInBlock(s *statement, keyword string) {
	switch {
	case p.mode == unreadBlock:
		s.Reason = "the line that opens its block is not understood"
	case p.mode&policyClasses != 0 && resembles(keyword, "class"):
		p.mode = p.mode.parent() // the actions below it do not belong to the class above
	}
}

// resembles reports whether word is one of the keywords, or a slip away from one.
func resembles(word string, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool {
		slips := min(len(keyword)/4, 2)
		return max(len(word)-len(keyword), len(keyword)-len(word)) <= slips &&
			levenshtein.ComputeDistance(word, keyword) <= slips
	})
}

// readsAsProse reports whether a line that starts with word is a sentence, a rule or a table row.
func readsAsProse(word string) bool {
	runes := []rune(word)
	return len(runes) == 1 || !unicode.IsLetter(runes[0]) || unicode.IsUpper(runes[0]) && !unicode.IsUpper(runes[1])
}

func clip(line string) string {
	if runes := []rune(line); len(runes) > longestKept {
		return string(runes[:longestKept]) + "..."
	}
	return line
}
