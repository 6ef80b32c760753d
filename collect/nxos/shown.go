package nxos

import (
	"regexp"
	"strings"
	"unicode"
)

// This file reads `show policy-map system` and `show policy-map interface` as the commands that would
// lead to them. Plain `show policy-map` and `show class-map` already are commands.

// shownOutput is where the parser stands in such output.
type shownOutput struct {
	ofSystem bool     // the command was seen, and is `show policy-map system`
	target   string   // the interface that the policies below are attached to; empty for the system
	listed   []string // the network-qos policies under the last heading
	listing  bool     // that heading is the last one seen
	skipping bool     // in a control-plane policy
	// The lines that open the present policy, its present class, and that class's map.
	policy, class, classMap string
}

var (
	showSystem   = regexp.MustCompile(`(?i)^(!Command: |\x60)?sh\w* policy-m\S* sy`)
	shownHeading = regexp.MustCompile(`(?i)^Type (\S+) (policy|class)-maps$`)
	shownTarget  = regexp.MustCompile(`(?i)^((ethernet|port-channel|vlan|nve|tunnel|vethernet) ?\d[\d/.]*|control plane)$`)
	shownPolicy  = regexp.MustCompile(`(?i)^Service-policy (?:\((qos|queuing)\) )?(input|output) ?: (\S+)`)
	shownClass   = regexp.MustCompile(`(?i)^Class-map \((qos|queuing)\) ?: (\S+)(?: \((match-a\w+)\))?`)
)

var counterStarts = wordSet("queue slot conformed exceeded violated")

// readShown reports whether it has dealt with the line.
func (p *parser) readShown(line pastedLine, words []string) bool {
	s := &p.shown
	if line.prompt != "" || strings.HasPrefix(line.text, "!Command:") || showSystem.MatchString(line.text) {
		*s = shownOutput{ofSystem: showSystem.MatchString(line.text)}
		return false
	}
	if len(words) == 0 {
		return false
	}
	joined := strings.Join(words, " ")
	if heading := shownHeading.FindStringSubmatch(joined); heading != nil {
		isPolicies := strings.EqualFold(heading[2], "policy")
		*s = shownOutput{ofSystem: s.ofSystem, listing: isPolicies && strings.EqualFold(heading[1], string(kindNetwork))}
		p.mode, p.partial = global, p.partial || isPolicies
	} else if shownTarget.MatchString(joined) {
		*s = shownOutput{target: joined, skipping: strings.EqualFold(joined, "control plane")}
		p.mode = global
	} else if attached := shownPolicy.FindStringSubmatch(joined); attached != nil && attached[1] != "" {
		p.readShownPolicy(line, attached[1], attached[2], attached[3])
		return true
	} else if !s.skipping {
		return p.readInShown(line, words, joined)
	}
	p.others++
	return true
}

func (p *parser) readShownPolicy(line pastedLine, kind, way, name string) {
	s := &p.shown
	if len(s.listed) == 1 && !s.ofSystem { // only `show policy-map system` has this order
		p.imply(line, "system qos", "service-policy type network-qos "+s.listed[0])
	}
	*s = shownOutput{target: s.target, policy: "policy-map type " + kind + " " + name}
	p.partial = true
	if s.target == "" {
		p.imply(line, "system qos")
	} else {
		p.imply(line, "interface "+s.target)
	}
	p.restate(line, "service-policy type "+kind+" "+way+" "+name)
	p.imply(line, s.policy)
}

func (p *parser) readInShown(line pastedLine, words []string, joined string) bool {
	s, keyword := &p.shown, strings.ToLower(words[0])
	if s.listing && keyword == "policy-map" {
		name := words[len(words)-1]
		if s.listed = append(s.listed, name); s.ofSystem {
			p.imply(line, "system qos", "service-policy type network-qos "+name)
		}
	}
	if s.policy == "" {
		return false
	}
	switch class := shownClass.FindStringSubmatch(joined); {
	case class != nil:
		s.class = "class type " + class[1] + " " + class[2]
		s.classMap = "class-map type " + class[1] + " " + class[3] + " " + class[2]
		p.imply(line, s.policy)
		p.restate(line, s.class)
	case keyword == "match:" && s.class != "" && !strings.EqualFold(joined, "match: any"):
		p.imply(line, s.classMap)
		p.restate(line, "match"+joined[len(keyword):])
		p.imply(line, s.policy, s.class)
	case globalStarts[keyword] && keyword != "slot", keyword == "class-map":
		*s = shownOutput{} // a config follows
		return false
	case counterStarts[keyword], strings.Contains(joined, ":"), unicode.IsDigit(rune(keyword[0])):
		p.others++
	default:
		return false
	}
	return true
}

// restate reads a line of output as the command that it stands for.
func (p *parser) restate(line pastedLine, command string) {
	line.text, line.indent = command, 0
	p.readCommand(line, strings.Fields(command))
}

// imply reads commands that the output has no line for.
func (p *parser) imply(line pastedLine, commands ...string) {
	count := len(p.statements)
	for _, command := range commands {
		p.restate(line, command)
	}
	for i := count; i < len(p.statements); i++ {
		p.statements[i].implied = true
	}
}

// markPerhapsAttached doubts the policies that `show policy-map` lists, as it does not say where they
// are attached, unless the file has shown what the system and some port do attach.
func (e *editor) markPerhapsAttached() {
	if !e.partial {
		return
	}
	for _, p := range e.policies {
		placed := e.sawSystem && (p.kind == kindNetwork || len(e.ports) > 0) || p.kind == kindQoS && len(e.ports) > 0
		if !p.inUse && !p.readOnly() && !placed {
			p.header.mark(NotUnderstood, "the file does not say where it is attached: add `show policy-map system` and `show policy-map interface`")
		}
	}
}
