package nxos

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// newBlock starts the block that the line opens. Its lines are ignored for the given reason unless it is used.
func (e *editor) newBlock(b *block, name mapName, unused string) {
	*b = block{mapName: name, header: e.line, unused: unused}
	e.blocks = append(e.blocks, b)
}

const unattached = "its policy is attached to neither system qos nor a port"

// Opening a block again edits it, and a `no` form deletes it.
func (e *editor) openClassMap() {
	name := mapName{e.kind(), e.args.get("name")}
	if e.negated {
		delete(e.classMaps, name)
		return
	}
	if e.classMap = e.classMaps[name]; e.classMap == nil {
		e.classMap = &classMap{matches: map[string][]*Line{}}
		e.classMaps[name] = e.classMap
		e.newBlock(&e.classMap.block, name, "no attached policy uses this class")
	}
	if how := e.args.get("match"); how != "" {
		e.classMap.matchAny, e.classMap.header = how == "match-any", e.line
	}
}

func (e *editor) openPolicy() {
	name := mapName{e.kind(), e.args.get("name")}
	if e.negated {
		delete(e.policies, name)
		return
	}
	if e.policy = e.policies[name]; e.policy == nil {
		e.policy = &policy{byName: map[string]*class{}}
		e.policies[name] = e.policy
		e.newBlock(&e.policy.block, name, unattached)
	}
}

func (e *editor) openClass() {
	p, name := e.policy, e.args.get("name")
	if typed := e.args.get("type"); typed != "" && !strings.EqualFold(typed, string(p.kind)) {
		e.problem("a class of type %.40q cannot stand in %s policy %s: write `class type %[2]s`, or add the missing policy-map line",
			typed, p.kind, clip(p.name))
	}
	if strings.EqualFold(name, defaultClass) {
		name = defaultClass
	}
	if p.kind != kindQoS && queueClass.MatchString(name) {
		e.noteFamily(family9000)
	}
	switch e.class = p.byName[name]; {
	case e.negated && e.class != nil:
		e.class.unused = "its class is removed at " + e.At.String()
		delete(p.byName, name)
	case !e.negated && e.class == nil:
		e.class = &class{}
		p.byName[name], p.classes = e.class, append(p.classes, e.class)
		e.newBlock(&e.class.block, mapName{p.kind, name}, unattached)
	}
}

// match adds to or takes from a class-map's list; the switch keeps one list for each field.
func (e *editor) match() {
	field := e.args.get("by")
	values := e.list("list", field)
	if e.args.get("list") == "" {
		values = math.MaxUint64
	}
	lines := e.classMap.matches[field]
	if lines == nil {
		lines = make([]*Line, numberings[field].size)
	}
	for value := range lines {
		if values>>value&1 == 1 {
			lines[value] = say(e, true).line
		}
	}
	e.classMap.matches[field] = lines
	if !slices.ContainsFunc(lines, isLine) {
		delete(e.classMap.matches, field)
	}
}

func isLine(l *Line) bool { return l != nil }

func (e *editor) group() device.Group {
	return device.Group(e.number("group", "qos-group", 0, device.Groups-1))
}

func (e *editor) setGroup() { replace(e, &e.class.group, e.group()) }

func (e *editor) noteShownGroup() { e.class.group = say(e, e.group()) }

func (e *editor) setBandwidth() {
	replace(e, &e.class.bandwidth, share{int(e.number("percent", "bandwidth percent", 0, 100)), e.args.get("of") != ""})
}

func (e *editor) setPriority() {
	replace(e, &e.class.strict, max(int(e.number("level", "priority level", 1, device.Groups)), 1))
}

func (e *editor) setQueueLimit() {
	replace(e, &e.class.queueLimit, e.depth("size", "unit", "queue-limit"))
}

func (e *editor) setReserve() { replace(e, &e.class.reserve, e.size("size", "unit", "queue-limit")) }

// The recalled meanings of `queue-limit dynamic`, by ASIC.
var (
	cloudScaleAlphas = []unit.Factor{1.0 / 8, 1.0 / 4, 1.0 / 2, 3.0 / 4, 9.0 / 8, 7.0 / 4, 3, 5, 8, 14, 18}
	broadcomAlphas   = []unit.Factor{1.0 / 128, 1.0 / 64, 1.0 / 32, 1.0 / 16, 1.0 / 8, 1.0 / 4, 1.0 / 2, 1, 2, 4, 8}
)

// alphas returns those of a class, or nil where the config does not tell the ASIC.
func (d Dialect) alphas(className string) []unit.Factor {
	switch {
	case strings.Contains(strings.ToLower(className), "-8q-"):
		return cloudScaleAlphas
	case d == Nexus3000:
		return broadcomAlphas
	default:
		return nil
	}
}

func (e *editor) setQueueAlpha() {
	replace(e, &e.class.queueAlpha, int(e.number("step", "queue-limit dynamic", 0, int64(len(cloudScaleAlphas)-1))))
}

func (e *editor) setRamp() {
	kmin, kmax := e.depth("min", "min-unit", "minimum-threshold"), e.depth("max", "max-unit", "maximum-threshold")
	switch {
	case kmin == depth{} || kmax == depth{}:
	case (kmin.time > 0) != (kmax.time > 0) || (kmin.packets > 0) != (kmax.packets > 0):
		e.problem("the two thresholds measure different things: give both as sizes, as packets or as times")
	case kmin.size > kmax.size:
		e.problem("minimum-threshold %s is above maximum-threshold %s: lower the first or raise the second", kmin.size.Short(), kmax.size.Short())
	case kmin.time > kmax.time || kmin.packets > kmax.packets:
		e.problem("minimum-threshold is above maximum-threshold: lower the first or raise the second")
	}
	r := ramp{kmin: kmin, kmax: kmax, drops: e.args.get("ecn") == ""}
	if r.drops && kmin != kmax && !e.negated {
		e.line.mark(NotUnderstood, "without ecn it drops: the queue ends at maximum-threshold, but drops below that are not modelled")
	}
	if e.args.get("percent") != "" {
		r.pmax = say(e, unit.Fraction(e.number("percent", "drop-probability", 0, 100))/100)
	}
	if e.args.get("weight") != "" {
		r.weight = say(e, int(e.number("weight", "weight", 0, 15)))
	}
	replace(e, &e.class.ramp, r)
}

func (e *editor) setDefaultRamp() { replace(e, &e.class.ramp, ramp{}) }

func (e *editor) setPause() {
	p := pause{
		cos:    device.PrioritySet(e.list("cos", "cos")),
		buffer: e.size("buffer", "", "buffer-size"),
		xoff:   e.size("xoff", "", "pause-threshold"),
		xon:    unit.Bytes(e.number("xon", "resume-threshold", 0, int64(largestSize))),
	}
	if p.xoff > p.buffer && p.buffer > 0 {
		e.problem("pause-threshold %d is above buffer-size %d: lower it, leaving room for what arrives after a pause", p.xoff, p.buffer)
	}
	if p.xon > p.xoff && p.xoff > 0 {
		e.problem("resume-threshold %d is above pause-threshold %d: lower it", p.xon, p.xoff)
	}
	replace(e, &e.class.pause, p)
	if bits.OnesCount8(uint8(p.cos)) > 1 && !e.negated {
		e.line.mark(NotUnderstood, "the class is taken as no-drop, but on only one of these CoS values")
	}
}

// setDynamicPause reads the line by which a simulated switch shows a dynamic threshold. NX-OS's object
// model has these three values; no real switch's spelling of them has been seen.
func (e *editor) setDynamicPause() {
	p := pause{
		dynamic:      true,
		headroom:     unit.Bytes(e.number("headroom", "headroom", 0, int64(largestSize))),
		resumeOffset: unit.Bytes(e.number("gap", "resume-offset", 0, int64(largestSize))),
	}
	if e.args.get("step") != "" {
		p.alpha = broadcomAlphas[e.number("step", "pause dynamic", 0, int64(len(broadcomAlphas)-1))]
	}
	replace(e, &e.class.pause, p)
}

func (e *editor) setCoS() {
	replace(e, &e.class.setCoS, device.Priority(e.number("cos", "cos", 0, device.Priorities-1)))
}

const smallestMTU, largestMTU = 576, 9216

func (e *editor) mtu() unit.Bytes {
	return unit.Bytes(e.number("size", "mtu", smallestMTU, largestMTU))
}

func (e *editor) setMTU() { replace(e, &e.class.mtu, e.mtu()) }
