package explain

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/source"
)

// A reading is what pasted files show by themselves. They say nothing of cabling or traffic, so
// nothing is simulated and no cause is ever supported.
type reading struct {
	*inputs
	platform    *profile.Platform // nil when the commands do not tell
	clues       []finding.Evidence
	findings    []finding.Finding
	starter     []string
	starterFile string
}

func readPasted(in *inputs, starterFile string) (*reading, error) {
	r := &reading{inputs: in, starterFile: starterFile}
	if in.config != nil {
		if name, clues, ok := in.config.Platform(); ok {
			r.platform, _ = profile.FindPlatform(name)
			r.clues = clues
		}
	}
	r.findings = audit.Findings(audit.Device{Config: in.config, Platform: r.platform, Counters: in.table})
	r.starter = r.starterScenario(filepath.Dir(starterFile))
	if starterFile == "" {
		return r, nil
	}
	if _, err := os.Lstat(starterFile); err == nil {
		return nil, source.Problemf(source.Position{File: starterFile}, "this file exists and may hold your edits: choose another name")
	}
	return r, output.WriteFile(starterFile, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, strings.Join(r.starter, "\n"))
		return err
	})
}

func (r *reading) configs() []*nxos.Config {
	if r.config == nil {
		return nil
	}
	return []*nxos.Config{r.config}
}

func (r *reading) verdict() report.Verdict {
	verdict := report.Verdict{Tone: report.Warning, Text: "These files do not give the cabling or the traffic, so they cannot settle a cause."}
	if i := slices.IndexFunc(r.findings, func(f finding.Finding) bool { return f.Verdict == finding.Fail }); i >= 0 {
		verdict = report.Verdict{Tone: report.Bad, Text: r.findings[i].Summary + " " + verdict.Text}
	}
	switch {
	case r.platform != nil:
		verdict.Detail = fmt.Sprintf("The platform is %s, going by the commands on %s.", r.platform.Name, lineNumbers(r.clues))
	case r.config != nil:
		verdict.Detail = "The config's commands do not tell the switch model."
	}
	return verdict
}

// busiestPort returns the port to name in commands: the one that paused most.
func (r *reading) busiestPort() string {
	if len(r.table) == 0 {
		return "PORT"
	}
	return slices.MaxFunc(r.table, func(a, b counter.Port) int { return compareCounts(a.PauseTx, b.PauseTx) }).Port
}

func (r *reading) commands() (commands []Command) {
	const onSwitch, onHosts = "switch", "hosts"
	if r.config == nil {
		commands = append(commands, Command{onSwitch, "show running-config", "the QoS policies"})
	}
	commands = append(commands,
		Command{onSwitch, "show version", "the model and release"},
		Command{onSwitch, "show interface priority-flow-control", "before and after a timed test, for a rate"},
		Command{onSwitch, "show queuing interface " + r.busiestPort(), "the class in use, its thresholds and drops"},
		Command{onSwitch, "show interface", "speeds, and which port is full"},
		Command{onSwitch, "show lldp neighbors detail", "the cabling"},
	)
	if r.platform != nil && r.platform.Name == profile.Nexus5600 {
		commands = append(commands, Command{onSwitch, "show hardware profile buffer monitor", "ingress beside egress buffer use"})
	}
	return append(commands,
		Command{onHosts, "rdma statistic show", "marks (np_ecn_marked_roce_packets) and CNPs"},
		Command{onHosts, "mlnx_qos -i NETDEV", "trust mode and PFC priorities"},
		Command{onHosts, "mlxconfig -d DEVICE query", "whether DCQCN is in use (ROCE_CC_*)"},
	)
}

func (r *reading) document() *Document {
	d := &Document{
		Envelope: output.NewEnvelope(false), Summary: r.verdict().Text, Findings: orEmpty(r.findings),
		Causes: orEmpty(causesFromFindings(r.findings, r.platform)), ConfigLines: linesOf(r.configs()),
		Commands: r.commands(), Starter: strings.Join(r.starter, "\n") + "\n",
	}
	if r.platform != nil {
		d.Platform = &r.platform.Name
	}
	return d
}

func (r *reading) screen(verbose bool) *report.Page {
	commands := report.Table{Header: []string{"On the", "Run", "For"}}
	for _, c := range r.commands() {
		commands.Rows = append(commands.Rows, report.Row(c.On, c.Line, c.For))
	}
	return &report.Page{
		Title:   strings.Join(r.files, ", ") + " (read, not simulated)",
		Verdict: r.verdict(),
		Sections: slices.Concat(
			findingSections(r.findings, r.configs(), verbose, true), r.unknownSection(),
			[]report.Section{section("Commands to run next", commands), r.starterSection()},
		),
	}
}

func (r *reading) unknownSection() []report.Section {
	if r.platform == nil || len(r.platform.Unknowns) == 0 {
		return nil
	}
	text := fmt.Sprintf("No source that we have says %s. With a scenario, explain simulates each answer.",
		joinWords(questionsOf(r.platform.Unknowns), "or"))
	return []report.Section{section("Unknown about a "+r.platform.Name, report.Paragraph(text))}
}

func questionsOf(unknowns []profile.Unknown) (questions []string) {
	for _, u := range unknowns {
		questions = appendNew(questions, u.Question)
		for _, answer := range u.Answers {
			questions = appendNew(questions, questionsOf(answer.Then)...)
		}
	}
	return questions
}

func (r *reading) starterSection() report.Section {
	if r.starterFile != "" {
		return section("Starter scenario",
			report.Paragraph("Written to "+r.starterFile+". Correct its guesses, then give it to explain."))
	}
	return section("Starter scenario (--starter FILE saves it; correct its guesses, then give it to explain)", report.Code(r.starter))
}

func (r *reading) report(context.Context) (*report.Page, error) { return r.screen(true), nil }
