package snmp

import (
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gosnmp/gosnmp"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

var (
	escaped   = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	unescaped = strings.NewReplacer(`\\`, `\`, `\"`, `"`)
)

// appendLine writes a cell as `snmpwalk -On` does without MIBs, but always on one line.
func (c cell) appendLine(to []byte, syntax gosnmp.Asn1BER) []byte {
	to = append(c.appendOID(to), " = "...)
	switch {
	case syntax == gosnmp.OctetString && c.text == "":
		return append(to, "\"\"\n"...)
	case syntax == gosnmp.OctetString && strings.ContainsFunc(c.text, func(r rune) bool { return r < ' ' || r > '~' }):
		return fmt.Appendf(to, "Hex-STRING: % X \n", c.text)
	case syntax == gosnmp.OctetString:
		return fmt.Appendf(to, "STRING: \"%s\"\n", escaped.Replace(c.text))
	case syntax == gosnmp.TimeTicks:
		n, days := c.number, ""
		if count := n / ticksInDay; count > 1 {
			days = fmt.Sprint(count, " days, ")
		} else if count == 1 {
			days = "1 day, "
		}
		return fmt.Appendf(to, "Timeticks: (%d) %s%d:%02d:%02d.%02d\n", n, days, n/360000%24, n/6000%60, n/100%60, n%100)
	case syntax == gosnmp.Integer:
		to = append(to, "INTEGER"...)
	default:
		to = append(to, syntax.String()...)
	}
	return append(strconv.AppendUint(append(to, ": "...), c.number, 10), '\n')
}

const (
	tick       = 10 * time.Millisecond
	ticksInDay = 24 * 3600 * 100
)

// An entry is a line of a walk that is of one of the columns, with the lines that continue it.
type entry struct {
	column column
	suffix string
	kind   string // such as Counter64; empty in net-snmp's quick forms
	value  string
	at     source.Position
}

var (
	kinds = []string{
		"Counter64", "Counter32", "Gauge32", "INTEGER", "STRING", "Hex-STRING", "Timeticks", "BITS", "Unsigned32", "UInteger32",
		"OID", "IpAddress", "Opaque",
	}
	hexPairs = regexp.MustCompile(`^\s*(?:[0-9A-Fa-f]{2}(?:\s+|$))+$`)
)

// mostQuoted is far above the 255 bytes of any string that is read.
const mostQuoted = 4096

// entries passes over all other lines, such as prompts and other objects.
func entries(f text.File) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		at := source.Position{File: f.Name}
		for rest := f.Text; rest != ""; {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			at.Line++
			line = strings.TrimLeft(strings.ReplaceAll(line, "\u00a0", " "), " \t>") // as pasted from a page or a mail
			gap := strings.IndexAny(line, " \t")
			if gap < 0 || !strings.ContainsAny(line[:gap], ".:[") && line[:gap] != "sysUpTimeInstance" {
				continue
			}
			c, suffix, ok := lookUp(line[:gap])
			if !ok {
				continue
			}
			e := entry{column: c, suffix: suffix, at: at}
			value, hasSign := strings.CutPrefix(strings.TrimSpace(line[gap:]), "=")
			if e.value = strings.TrimSpace(value); hasSign {
				e.cutKind()
			}
			if columns[e.column].syntax == gosnmp.OctetString {
				more := e.continuation(rest)
				if rest, at.Line = rest[len(more):], at.Line+strings.Count(more, "\n"); more != "" {
					e.value = strings.TrimSpace(e.value + "\n" + more)
				}
			}
			if !yield(e) {
				return
			}
		}
	}
}

func (e *entry) cutKind() {
	if strings.HasPrefix(e.value, "Wrong Type (should be ") {
		_, e.value, _ = strings.Cut(e.value, "): ")
	}
	if kind, value, found := strings.Cut(e.value, ":"); found && slices.Contains(kinds, kind) {
		e.kind, e.value = kind, strings.TrimSpace(value)
	}
}

// continuation returns the lines at the start of rest that hold more of a string.
func (e *entry) continuation(rest string) string {
	length := 0
	isOpen := strings.HasPrefix(e.value, `"`) && closingQuote(e.value[1:]) < 0
	for line := range strings.Lines(rest) {
		if length > mostQuoted || !isOpen && (e.kind != "Hex-STRING" || !hexPairs.MatchString(line)) {
			break
		}
		length, isOpen = length+len(line), isOpen && closingQuote(line) < 0
	}
	return rest[:length]
}

func closingQuote(s string) int {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return -1
}

// isAbsent is true of what net-snmp prints where the agent has no value.
func (e *entry) isAbsent() bool {
	return strings.HasPrefix(e.value, "No Such ") || strings.HasPrefix(e.value, "No more variables") || e.value == "NULL"
}

var errDamaged = errors.New("is damaged: give it as snmpwalk printed it")

func (e *entry) cell() (c cell, err error) {
	var ok bool
	c.column = e.column
	if c.index, ok = e.column.parseIndex(e.suffix); !ok {
		return c, fmt.Errorf("has an index of the wrong form: its MIB gives it %d numbers", columns[e.column].arcs)
	}
	if columns[e.column].syntax == gosnmp.OctetString {
		c.text, err = e.octets()
	} else {
		c.number, err = e.number()
	}
	return c, err
}

func (e *entry) octets() (string, error) {
	value, isQuoted := strings.CutPrefix(e.value, `"`)
	if isQuoted {
		end := closingQuote(value)
		if end < 0 {
			return "", errors.New("is cut off before its closing quote: save the walk again")
		}
		value = unescaped.Replace(value[:end])
	}
	if e.kind == "BITS" { // the octets, then each bit's name
		value = bitNames.ReplaceAllString(value, "")
	}
	// The quick forms print octets in quotes, with a space after each.
	isQuickHex := e.kind == "" && isQuoted && strings.HasSuffix(value, " ") && hexPairs.MatchString(value)
	if e.kind != "Hex-STRING" && e.kind != "BITS" && !isQuickHex {
		return value, nil
	}
	octets, err := hex.DecodeString(strings.Join(strings.Fields(value), ""))
	if err != nil {
		return "", errDamaged
	}
	return string(octets), nil
}

var (
	bitNames   = regexp.MustCompile(`\S*\(\d+\)`)
	quickTicks = regexp.MustCompile(`^(\d{1,3}):(\d\d?):(\d\d):(\d\d)\.(\d\d)$`)
	// numeral takes up(1), (4200) 0:00:42.00, and a number that its unit may follow.
	numeral = regexp.MustCompile(`^[A-Za-z]*\((\d+)\)|^(\d+)(?: +(?i:requests|indications|packets|frames|octets|bytes|cells))?$`)
	word    = regexp.MustCompile(`^[a-z][A-Za-z]+$`)
)

func (e *entry) number() (uint64, error) {
	syntax, bits := columns[e.column].syntax, 32
	if syntax == gosnmp.Counter64 || e.kind == "Counter64" {
		bits = 64
	}
	n, err := strconv.ParseUint(e.value, 10, bits)
	if err == nil {
		return n, nil
	}
	if match := numeral.FindStringSubmatch(e.value); match != nil {
		if n, err = strconv.ParseUint(match[1]+match[2], 10, bits); err == nil {
			return n, nil
		}
	}
	if match := quickTicks.FindStringSubmatch(e.value); match != nil && syntax == gosnmp.TimeTicks {
		n = 0
		for i, radix := range []uint64{1, 24, 60, 60, 100} {
			digit, _ := strconv.ParseUint(match[i+1], 10, 16) // the expression took only digits
			n = n*radix + digit
		}
		return min(n, math.MaxUint32), nil
	}
	if syntax == gosnmp.Integer && (word.MatchString(e.value) || strings.HasPrefix(e.value, "-")) {
		return e.label(), nil
	}
	return 0, errDamaged
}

// label returns zero, which no enumeration here has, for the names that make no difference.
func (e *entry) label() uint64 {
	switch {
	case e.value == "macAddress" && e.column == lldpRemChassisIDSubtype:
		return chassisByMAC
	case e.value == "macAddress":
		return portByMAC
	default:
		return labels()[e.value]
	}
}
