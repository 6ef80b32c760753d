package nxos

import (
	"regexp"

	"github.com/rocelab/rocelab/fabric/seen"
)

// A Dialect is the QoS syntax of a family of switches, and the defaults that go with it.
type Dialect string

// The dialects.
const (
	UnknownDialect Dialect = ""
	Nexus5000      Dialect = "Nexus 5000" // and 6000: classes of the user's naming, and `hardware` lines
	Nexus3000      Dialect = "Nexus 3000" // the same classes, with WRED and pauses in queuing policies
	Nexus9000      Dialect = "Nexus 9000" // fixed classes such as c-out-8q-q3; some 3000s have them too
)

// A family is the line of switches that a command gives away.
type family int

const (
	anyFamily family = iota
	family5600
	family3000or9000
	family9000
)

// identity is what a file says of itself.
type identity struct {
	hostname seen.Fact[string]
	release  string
	partial  bool // it holds show output that may use what it does not define
}

// Releases, as in 7.3(8)N1(1), 6.0(2)U6(10), 7.0(3)I7(9) and 10.3(4a). The letters are recalled.
var (
	releaseName   = regexp.MustCompile(`^\d+\.\d+\(\w+\)(\w+\(\w+\))?`)
	release5000   = regexp.MustCompile(`(?i)^[^)]+\)N\d`)
	release3000   = regexp.MustCompile(`(?i)^[^)]+\)[UA]\d`)
	releaseOfBoth = regexp.MustCompile(`(?i)^([^)]+\)I\d|9\.|1\d\.)`) // the 3000 and the 9000
)

func (m *model) marksInQueues() bool {
	return m.signs[family3000or9000] != nil || m.signs[family9000] != nil
}

// findDialect trusts commands above the release. A config that mixes families has no dialect.
func (e *editor) findDialect() Dialect {
	is5000 := e.signs[family5600] != nil || release5000.MatchString(e.release)
	var ownClasses, plainDefault bool
	for _, p := range e.policies {
		for name := range p.byName {
			if p.kind != kindQoS && !queueClass.MatchString(name) {
				ownClasses, plainDefault = ownClasses || name != defaultClass, plainDefault || name == defaultClass
			}
		}
	}
	switch {
	case is5000 && e.marksInQueues():
		return UnknownDialect
	case is5000:
		return Nexus5000
	case e.signs[family9000] != nil:
		return Nexus9000
	case release3000.MatchString(e.release), ownClasses && (e.marksInQueues() || releaseOfBoth.MatchString(e.release)):
		return Nexus3000
	case releaseOfBoth.MatchString(e.release) && !plainDefault: // both families take class-default
		return Nexus9000
	default:
		return UnknownDialect
	}
}
