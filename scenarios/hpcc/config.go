package hpcc

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A key is a name in config.txt.
type key string

// The keys that are referred to after they are read.
const (
	topologyFile key = "TOPOLOGY_FILE"
	flowFile     key = "FLOW_FILE"
	traceFile    key = "TRACE_FILE"
	stopTime     key = "SIMULATOR_STOP_TIME"
	kminMap      key = "KMIN_MAP"
	kmaxMap      key = "KMAX_MAP"
	pmaxMap      key = "PMAX_MAP"
	bufferSize   key = "BUFFER_SIZE"
	minRate      key = "MIN_RATE"
	rateBound    key = "RATE_BOUND"
	ackPriority  key = "ACK_HIGH_PRIO"
	ackInterval  key = "L2_ACK_INTERVAL"
	linkDown     key = "LINK_DOWN"
)

// trafficStart is when flows begin by convention, and what LINK_DOWN counts from.
const trafficStart = 2 * unit.Second

// The range of rates that scenarios take.
const (
	slowest = unit.Mbps
	fastest = 10 * unit.Tbps
)

// needed are the keys without which the simulator does not run, or finishes no flow.
var needed = []struct {
	name    key
	example string
}{
	{topologyFile, "topology.txt"}, {flowFile, "flow.txt"}, {"RP_TIMER", "300"},
	{"RATE_AI", "20Mb/s"}, {"RATE_HAI", "200Mb/s"}, {ackInterval, "1"},
}

// inert are the keys that steer only the simulator's own output or its other algorithms, or nothing.
var inert = []key{
	"FCT_OUTPUT_FILE", "PFC_OUTPUT_FILE", "TRACE_OUTPUT_FILE", "ENABLE_TRACE", "QLEN_MON_FILE", "QLEN_MON_START",
	"QLEN_MON_END", "USE_DYNAMIC_PFC_THRESHOLD", "DATA_RATE", "LINK_DELAY", "L2_CHUNK_SIZE", "FAST_REACT", "U_TARGET",
	"MI_THRESH", "INT_MULTI", "MULTI_RATE", "SAMPLE_FEEDBACK", "PINT_LOG_BASE", "PINT_PROB", "DCTCP_RATE_AI",
}

type config struct {
	file  string
	lines map[key]int
	paths map[key]string

	stop                         unit.Time
	payload, buffer, ackInterval unit.Bytes
	loss                         unit.Fraction
	failure                      *failure

	marks      bool
	kmin, kmax map[unit.Rate]unit.Bytes
	pmax       map[unit.Rate]unit.Fraction

	gain                                   float64
	alphaPeriod, cutPeriod, increasePeriod unit.Time
	fastRecoverySteps                      int64
	additiveStep, hyperStep, minRate       unit.Rate
	clampsTarget, obeysRate, acksFirst     bool
	hasWindow, windowScales, oneWindow     bool
}

type failure struct {
	at   unit.Time
	ends [2]nodeID
}

// at returns the line of a key, or just the file when the key is absent.
func (c *config) at(name key) source.Position {
	return source.Position{File: c.file, Line: c.lines[name]}
}

// defaults returns what the simulator uses for absent keys. Its gain is 0: 1/16 in integers.
func defaults(file string) *config {
	return &config{
		file: file, lines: map[key]int{}, paths: map[key]string{},
		stop: 3010 * unit.Millisecond, payload: 1000, buffer: 16 * unit.MiB, marks: true,
		alphaPeriod: 55 * unit.Microsecond, cutPeriod: 4 * unit.Microsecond, fastRecoverySteps: 5,
		minRate: 100 * unit.Mbps, obeysRate: true, hasWindow: true, oneWindow: true,
	}
}

func readConfig(file text.File) (*config, error) {
	const mostFaults = 20
	c, t := defaults(file.Name), newTokens(file)
	readers := c.readers(t)
	var faults []error
	for t.rest != "" && len(faults) < mostFaults {
		if c.readKey(t, readers); t.err != nil {
			faults, t.err = append(faults, t.err), nil
			t.skipLine()
		}
	}
	if len(c.lines) == 0 && len(faults) > 1 {
		return nil, source.Problemf(source.Position{File: file.Name, Line: 1},
			"this is not a config of the HPCC simulator: name the file with lines such as TOPOLOGY_FILE topology.txt")
	}
	if len(faults) > 0 { // a misspelt key may be the one that is missing
		return nil, errors.Join(faults...)
	}
	for _, need := range needed {
		if c.lines[need.name] == 0 {
			faults = append(faults, source.Problemf(c.at(need.name), "%s is missing, and has no usable default: add, for example, %[1]s %s", need.name, need.example))
		}
	}
	return c, errors.Join(faults...)
}

func (c *config) readKey(t *tokens, readers map[key]reader) {
	word := t.word("a key")
	read, isKnown := readers[key(word)]
	switch first := c.lines[key(word)]; {
	case strings.HasPrefix(word, "#") || strings.HasPrefix(word, "//"):
		t.fail(t.at, "the simulator has no comments, and would obey any key in this one: remove it")
	case !isKnown:
		var known []string
		for _, name := range slices.Sorted(maps.Keys(readers)) {
			known = append(known, string(name))
		}
		t.fail(t.at, "unknown key %.60q, which the simulator would skip in silence: %s", word, source.Suggest(word, known))
	case first > 0:
		t.fail(t.at, "%s is already set on line %d: keep one of the two", word, first)
	case !t.moreOnLine() && readers[key(t.peek())] != nil:
		t.fail(t.at, "%s has no value: add one, or remove the key", word)
	default:
		c.lines[key(word)] = t.at.Line
		read(word)
	}
}

// A reader takes the value of the named key.
type reader func(name string)

func (c *config) readers(t *tokens) map[key]reader {
	path := func(name string) { c.paths[key(name)] = t.word(name) }
	flag := func(into *bool) reader { return func(name string) { *into = t.whole(name, 0, 1) == 1 } }
	size := func(into *unit.Bytes, least, most int64, each unit.Bytes) reader {
		return func(name string) { *into = unit.Bytes(t.whole(name, least, most)) * each }
	}
	timer := func(into *unit.Time) reader { // cut to whole microseconds
		return func(name string) { *into = unit.Time(t.decimal(name, 1, 1e6)) * unit.Microsecond }
	}
	rate := func(into *unit.Rate, least unit.Rate) reader {
		return func(name string) { *into = quantity(t, name, least, fastest) }
	}
	threshold := func(name string) unit.Bytes { return unit.Bytes(t.whole(name, 0, math.MaxUint32)) * unit.KB }
	share := func(name string) unit.Fraction { return unit.Fraction(t.decimal(name, 0, 1)) }
	readers := map[key]reader{
		topologyFile: path, flowFile: path, traceFile: path,
		stopTime:                 func(name string) { c.stop = t.seconds(name) },
		"PACKET_PAYLOAD_SIZE":    size(&c.payload, 64, 9000, unit.Byte),
		"ENABLE_QCN":             flag(&c.marks),
		kminMap:                  func(name string) { c.kmin = readMap(t, name, threshold) },
		kmaxMap:                  func(name string) { c.kmax = readMap(t, name, threshold) },
		pmaxMap:                  func(name string) { c.pmax = readMap(t, name, share) },
		bufferSize:               size(&c.buffer, 1, 4095, unit.MiB),
		"EWMA_GAIN":              func(name string) { c.gain = t.decimal(name, 0, 1) },
		"ALPHA_RESUME_INTERVAL":  timer(&c.alphaPeriod),
		"RATE_DECREASE_INTERVAL": timer(&c.cutPeriod),
		"RP_TIMER":               timer(&c.increasePeriod),
		"FAST_RECOVERY_TIMES":    func(name string) { c.fastRecoverySteps = t.whole(name, 0, 31) },
		"RATE_AI":                rate(&c.additiveStep, 0),
		"RATE_HAI":               rate(&c.hyperStep, 0),
		minRate:                  rate(&c.minRate, slowest),
		"CLAMP_TARGET_RATE":      flag(&c.clampsTarget),
		rateBound:                flag(&c.obeysRate),
		"HAS_WIN":                flag(&c.hasWindow),
		"VAR_WIN":                flag(&c.windowScales),
		"GLOBAL_T":               flag(&c.oneWindow),
		ackPriority:              flag(&c.acksFirst),
		ackInterval:              size(&c.ackInterval, 0, math.MaxUint32, unit.Byte),
		"ERROR_RATE_PER_LINK":    func(name string) { c.loss = share(name) },
		linkDown:                 func(string) { c.failure = readFailure(t) },
	}
	for _, name := range inert {
		readers[name] = func(name string) { t.word(name) }
	}
	maps.Copy(readers, guards(t))
	return readers
}

// guards read the keys that have only one meaning which we model.
func guards(t *tokens) map[key]reader {
	return map[key]reader{
		"CC_MODE": func(name string) {
			if mode := t.whole(name, 0, math.MaxUint32); mode != 1 {
				t.fail(t.at, "CC_MODE %d is not supported, as DCQCN is the only congestion control modelled: write CC_MODE 1", mode)
			}
		},
		"L2_BACK_TO_ZERO": func(name string) {
			if t.whole(name, 0, 1) == 1 {
				t.fail(t.at, "going back to the start of a chunk is not modelled, only to the lost packet: write L2_BACK_TO_ZERO 0")
			}
		},
		"PAUSE_TIME": func(name string) {
			if t.whole(name, 0, math.MaxUint32) == 0 {
				t.fail(t.at, "PAUSE_TIME 0 makes switches send resumes in place of pauses, which is not modelled: "+
					"remove it, and for a lossy fabric run the scenario with --set switch.pfc.enabled=false")
			}
		},
	}
}

// readMap reads a count, then pairs of port rate and value.
func readMap[V any](t *tokens, name string, value func(name string) V) map[unit.Rate]V {
	const mostRates = 1000
	byRate := map[unit.Rate]V{}
	count := t.whole("the count of "+name, 0, mostRates)
	t.rows("rates in "+name, count, t.at, func() {
		rate := unit.Rate(t.whole("a rate of "+name+", in bit/s,", 1, int64(fastest)))
		if _, repeated := byRate[rate]; repeated {
			t.fail(t.at, "%s lists %s twice: keep one of the two", name, rate)
		}
		byRate[rate] = value("a value of " + name)
	})
	return byRate
}

// readFailure returns nil for 0 0 0, which configs write for no failure.
func readFailure(t *tokens) *failure {
	after := unit.Time(t.whole("the time of LINK_DOWN, in us,", 0, int64((unit.MaxTime-trafficStart)/unit.Microsecond)))
	f := &failure{at: trafficStart + after*unit.Microsecond}
	for i := range f.ends {
		f.ends[i] = nodeID(t.whole("a node of LINK_DOWN", 0, mostNodes-1))
	}
	if after > 0 {
		return f
	}
	if f.ends != [2]nodeID{} {
		t.fail(t.at, "a time of 0 could mean at once or never: write 1 or more, or LINK_DOWN 0 0 0 for no failure")
	}
	return nil
}
