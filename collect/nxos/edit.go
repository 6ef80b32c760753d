package nxos

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/unit"
)

// An editor plays statements into a model. This file holds what its commands share.
type editor struct {
	*model
	*identity
	problems problems

	// The statement being played, and its entry in Config.Lines.
	*statement
	line *Line
	// What the last opening lines selected.
	classMap *classMap
	policy   *policy
	class    *class
	stanzas  []*stanza
	profile  *portProfile

	blocks     []*block // all that were ever opened
	portsNamed int
	sawSystem  bool
}

func (e *editor) play(s *statement, line *Line) {
	e.statement, e.line = s, line
	if c := s.command; c != nil && c.edit != nil {
		c.edit(e)
		e.noteFamily(c.family)
	}
	switch {
	case s.mode&classMaps != 0:
		e.classMap.lines = append(e.classMap.lines, line)
		e.classMap.opaque = e.classMap.opaque || line.Status == NotUnderstood
	case s.mode&policyClasses != 0:
		e.class.lines = append(e.class.lines, line)
	case s.mode&policyMaps != 0:
		e.policy.lines = append(e.policy.lines, line)
	case s.mode == portStanza && e.profile != nil:
		e.profile.lines = append(e.profile.lines, line)
	}
}

func (e *editor) noteFamily(f family) {
	if f != anyFamily {
		e.signs[f] = append(e.signs[f], e.line)
	}
}

func (e *editor) problem(format string, args ...any) { e.problems.add(e.At, format, args...) }

// kind returns the type that the line names.
func (e *editor) kind() kind { return cmp.Or(kind(e.args.get("type")), kindQoS) }

// say returns v as this line states it: absent, if the line is a `no` form.
func say[T comparable](e *editor, v T) stated[T] {
	if e.negated {
		return stated[T]{}
	}
	return stated[T]{v, e.line}
}

// replace states v in place of whatever an earlier line stated.
func replace[T comparable](e *editor, target *stated[T], v T) {
	if target.given() {
		target.line.mark(Ignored, "overridden at "+e.At.String())
	}
	*target = say(e, v)
}

func (l *Line) mark(status Status, reason string) {
	if l != nil {
		l.Status, l.Reason = status, reason
	}
}

// number reads an argument, which is zero if the line leaves it out or gets it wrong.
func (e *editor) number(arg, what string, least, most int64) int64 {
	word := e.args.get(arg)
	if word == "" {
		return 0
	}
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil || n < least || n > most {
		e.problem("%s cannot be %.40q: write a whole number from %d to %d", what, word, least, most)
		return 0
	}
	return n
}

// largestSize is far above any switch's buffer.
const largestSize = unit.GB

// size reads an amount of buffer. A kbyte is taken as 1000 bytes.
func (e *editor) size(arg, unitArg, what string) unit.Bytes {
	scale := unit.Byte
	switch e.args.get(unitArg) {
	case "kbytes":
		scale = unit.KB
	case "mbytes":
		scale = unit.MB
	}
	return scale * unit.Bytes(e.number(arg, what, 1, int64(largestSize/scale)))
}

// longestQueue is far above what any switch's buffer holds, even at 1 Gb/s.
const longestQueue = 10 * unit.Second

// depth reads an amount of queue. Without a unit it is in packets, as the guides are recalled to have it.
func (e *editor) depth(arg, unitArg, what string) depth {
	lasting := func(scale unit.Time) depth {
		return depth{time: scale * unit.Time(e.number(arg, what, 1, int64(longestQueue/scale)))}
	}
	switch e.args.get(unitArg) {
	case "packets", "":
		return depth{packets: e.number(arg, what, 1, int64(largestSize))}
	case "ms":
		return lasting(unit.Millisecond)
	case "us":
		return lasting(unit.Microsecond)
	default:
		return depth{size: e.size(arg, unitArg, what)}
	}
}

// A numbering is a field that a list can name values of.
type numbering struct {
	size  int
	names map[string]int
}

var numberings = map[string]numbering{
	"dscp": {64, dscpNames()},
	"precedence": {8, map[string]int{ // RFC 791
		"routine": 0, "priority": 1, "immediate": 2, "flash": 3, "flash-override": 4, "critical": 5, "internet": 6, "network": 7,
	}},
	"cos":       {size: 8},
	"qos-group": {size: 8},
}

// dscpNames returns the code points of RFC 2474, 2597 and 3246.
func dscpNames() map[string]int {
	names := map[string]int{"default": 0, "ef": 46}
	for class := range 8 {
		names[fmt.Sprintf("cs%d", class)] = 8 * class
	}
	for class := 1; class <= 4; class++ {
		for drop := 1; drop <= 3; drop++ {
			names[fmt.Sprintf("af%d%d", class, drop)] = 8*class + 2*drop
		}
	}
	return names
}

var rangeSpaces = strings.NewReplacer(" - ", "-", " -", "-", "- ", "-")

// list reads numbers, names and ranges, such as "0, 24-26 cs6", as a bit for each value.
func (e *editor) list(arg, field string) (bits uint64) {
	n, typed := numberings[field], rangeSpaces.Replace(strings.ToLower(e.args.get(arg)))
	if strings.HasSuffix(typed, ",") {
		e.problem("the %s list ends in a comma: put the whole list on one line", field)
	}
	for item := range strings.FieldsSeq(strings.ReplaceAll(typed, ",", " ")) {
		first, last, ok := n.span(item)
		if !ok {
			e.problem("%.40q is not a %s value: write numbers from 0 to %d, or a rising range such as 3-4", item, field, n.size-1)
			continue
		}
		for value := first; value <= last; value++ {
			bits |= 1 << value
		}
	}
	return bits
}

func (n numbering) span(item string) (first, last int, ok bool) {
	if value, ok := n.value(item); ok {
		return value, value, true
	}
	from, to, _ := strings.Cut(item, "-")
	first, firstOK := n.value(from)
	last, lastOK := n.value(to)
	return first, last, firstOK && lastOK && first <= last
}

func (n numbering) value(word string) (int, bool) {
	if value, named := n.names[word]; named {
		return value, true
	}
	value, err := strconv.ParseUint(word, 10, 8)
	return int(value), err == nil && int(value) < n.size
}
