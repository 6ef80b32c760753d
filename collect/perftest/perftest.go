// Package perftest reads the output of ib_write_bw and its siblings. Start at Read. It goes by words and not by
// lines, since web pages run the lines together: header.go has the command and the settings, table.go the
// results, and json.go what --out_json writes. The layouts are those of perftest_parameters.c and .h.
package perftest

import (
	"regexp"
	"strings"
	"sync"

	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A phrase is a run of words that means something wherever it stands. All else may be a table's numbers.
type phrase struct {
	form string
	read func(r *reader, match []string)
}

var phrases = []phrase{
	{`(?:numactl\s+(?:-\S+\s+(?:\d+\s+)?)+)?(?:\S*/)?\b(ib_(?:write|read|send|atomic)_(?:bw|lat))((?:\s+-{1,2}[A-Za-z]\S*(?:\s+[\w$<"][^\s;|&]*)?)*(?:\s+[\w.:$-]*[\w]+)?(?:\s+-{1,2}[A-Za-z]\S*(?:\s+[\w$<"][^\s;|&]*)?)*)`, (*reader).command},
	{`\b(` + titleWords + `)`, (*reader).title},
	{`\b(` + strings.Join(settingNames, "|") + `)\s*:\s*(\S+)`, func(r *reader, m []string) { r.setting(m[1], m[2]) }},
	{`\b(local|remote) address:\s*LID (\w+) QPN (\w+) PSN (\w+)`, (*reader).address},
	{`\bGID:\s*((?:\d+:){15}\d+)`, (*reader).gid},
	{`#bytes(?:\s+#sl)?\s+#iterations(?:\s+(?:(?:BW|MsgRate|99\.?9?%|tps) +)?[\w]+\[[^\]]*\]|\s+tps average)+`, (*reader).columns},
	{`\b(?:Local|Remote) results:`, func(r *reader, _ []string) { r.oneWay = true }},
	{`Waiting for client`, func(r *reader, _ []string) { r.waits = true }},
	{`CPU is not PCIe relaxed ordering compliant`, func(r *reader, _ []string) { r.current().NotCompliant = here(r, true) }},
	{`Conflicting CPU frequency values detected: [\d.]+ != [\d.]+`, func(r *reader, _ []string) { r.current().ClockVaries = here(r, true) }},
	{`allocated GPU buffer|cuMemAlloc|Using ROCm Device`, func(r *reader, _ []string) { r.onGPU = true }},
	{`Failed status[^:]{0,60}: wr_id \d+ syndrom \w+|Completion with error at \w+|Couldn't connect to \S+|Did not get Message for \d+ Seconds|` +
		`Failed to modify QP(?: \d+)? to \w+|Failed to exchange data between server and clients|Unable to init the socket connection|` +
		`Unable to Connect the HCA's through the link|Unable to perform rdma_\w+ function|Couldn't allocate MR|Port number \d+ state is \w+`, (*reader).failure},
}

// patterns has each phrase's, and last the one that finds any.
var patterns = sync.OnceValue(func() (all []*regexp.Regexp) {
	var forms []string
	for _, p := range phrases {
		all, forms = append(all, regexp.MustCompile(`^(?:`+p.form+`)$`)), append(forms, p.form)
	}
	return append(all, regexp.MustCompile(strings.Join(forms, "|")))
})

type reader struct {
	at    source.Position
	runs  []*seen.Benchmark
	run   *seen.Benchmark // nil until a command's output starts
	fault error

	// These come before a run's title.
	typed        []string // as the phrase of a command matches
	typedAt      source.Position
	waits, onGPU bool

	titles       int // of the run; two if server and client wrote to one terminal
	local        bool
	lids, gids   map[bool]string // by whether they are local
	table        table
	oneWay       bool // the tables from here on each repeat one direction of the sum
	lastFinished seen.BenchmarkRow
}

func here[T any](r *reader, v T) seen.Fact[T] { return seen.Shown(v, r.at) }

// Read returns the runs in one host's file.
func Read(file text.File) ([]*seen.Benchmark, error) {
	if strings.Contains(file.Text, "n_iterations") {
		return readJSON(file)
	}
	if !strings.Contains(file.Text, "#bytes") && !strings.Contains(file.Text, "Dual-port") && !strings.Contains(file.Text, "ib_") {
		return nil, nil
	}
	r := new(reader)
	for _, block := range sysroot.Blocks(file) {
		for at, line := range block.AllLines() {
			r.at = at
			r.line(line)
		}
		r.finish()
		r.typed = nil
	}
	return r.runs, r.fault
}

func (r *reader) line(line string) {
	all := patterns()
	done := 0
	if r.mayHavePhrase(line) {
		for _, at := range all[len(phrases)].FindAllStringIndex(line, -1) {
			r.numbers(line[done:at[0]])
			done = at[1]
			for i, p := range phrases {
				if m := all[i].FindStringSubmatch(line[at[0]:done]); m != nil {
					p.read(r, m)
					break
				}
			}
		}
	}
	r.numbers(line[done:])
}

// mayHavePhrase spares the pattern the rows of a long run, and the output of other tools.
func (r *reader) mayHavePhrase(line string) bool {
	if r.run == nil && r.typed == nil {
		for _, hint := range []string{"ib_", "Test", "#bytes", "Dual-port", "Waiting", "GPU", "ROCm", "cuMem"} {
			if strings.Contains(line, hint) {
				return true
			}
		}
		return false
	}
	return strings.ContainsFunc(line, func(c rune) bool { return c >= 'A' })
}

// current returns the run, and starts one if its title has been left out.
func (r *reader) current() *seen.Benchmark {
	if r.run == nil {
		r.run, r.lids, r.gids = &seen.Benchmark{At: r.at, Tool: "perftest", Rows: []seen.BenchmarkRow{}}, map[bool]string{}, map[bool]string{}
		if r.typed != nil {
			applyCommand(r.run, r.typed, r.typedAt)
		}
	}
	return r.run
}

func (r *reader) finish() {
	b := r.run
	if b == nil {
		return
	}
	if r.table.isInRow() && !b.Failure.Known {
		b.Failure = seen.Shown("the output is cut off in a row", r.table.at)
	}
	if r.waits {
		b.Server = seen.Shown(true, b.At)
	}
	if r.titles > 1 {
		b.Server = seen.Fact[bool]{}
	}
	if b.GPUMemory = b.GPUMemory || r.onGPU; b.InfiniBand.V { // which goes by service levels
		b.ToS = seen.Fact[int]{}
	}
	// RoCE has no LIDs, and InfiniBand need show no GID.
	b.Loopback = r.gids[true] != "" && r.gids[true] == r.gids[false] || strings.Trim(r.lids[true], "0x") != "" && r.lids[true] == r.lids[false]
	if r.titles > 0 || len(b.Rows) > 0 || b.Failure.Known && b.Command.Known {
		r.runs = append(r.runs, b)
	}
	if b.Test == "" {
		b.Test = "perftest"
	}
	// A loop's command stays, for the runs after its first.
	*r = reader{at: r.at, runs: r.runs, fault: r.fault, typed: r.typed, typedAt: r.typedAt}
}

func (r *reader) failure(m []string) {
	// The line with the status says more than the one before it.
	if b := r.current(); !b.Failure.Known || strings.HasPrefix(m[0], "Failed status") && strings.HasPrefix(b.Failure.V, "Completion") {
		b.Failure = here(r, m[0])
	}
}
