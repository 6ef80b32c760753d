package explain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/report"
	"github.com/rocelab/rocelab/analyze/twin"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A reading is what pasted files show by themselves. They do not give the traffic, so nothing is
// simulated and no cause is ever supported.
type reading struct {
	*inputs
	// main is the switch that paused most, and busiest its port that did. They are what commands name.
	main        *collect.Switch
	busiest     string
	platform    *profile.Platform // main's; nil when the files do not tell
	findings    []finding.Finding
	starter     *twin.Draft
	starterFile string
}

func readPasted(in *inputs, starterFile string) (*reading, error) {
	r := &reading{inputs: in, starterFile: starterFile, findings: findingsOf(in.lab)}
	r.findBusiest()
	r.platform, r.starter = r.main.Profile(), twin.Guess(in.lab, cmp.Or(starterFile, "starter.yaml"))
	if starterFile == "" {
		return r, nil
	}
	if _, err := os.Lstat(starterFile); err == nil {
		return nil, source.Problemf(source.Position{File: starterFile}, "this file exists and may hold your edits: choose another name")
	}
	return r, r.starter.Save()
}

// findingsOf leaves out a check's account of what passed and what could not be judged.
func findingsOf(lab *collect.Lab) (findings []finding.Finding) {
	if len(lab.Switches) == 1 && len(lab.Hosts) == 0 {
		s := lab.Switches[0]
		d := audit.Device{Config: audit.NXOS(s.Config), Shown: &s.Switch, Platform: s.Profile()}
		for _, port := range s.Ports {
			d.Counters = append(d.Counters, port.Counters())
		}
		return audit.Findings(d)
	}
	for _, c := range audit.Merge(audit.Judge(lab, audit.Options{})) {
		if c.Verdict == finding.Fail || c.Verdict == finding.Warn || isAboutCounters(c.Finding) {
			var devices []string
			for _, place := range c.Places {
				devices = appendNew(devices, place.Device)
			}
			if len(devices) > 0 {
				c.Summary = nxos.ListPorts(devices) + ": " + c.Summary
			}
			findings = append(findings, c.Finding)
		}
	}
	return findings
}

func (r *reading) findBusiest() {
	r.main, r.busiest = &collect.Switch{}, "PORT"
	most := int64(-1)
	for i, s := range r.lab.Switches {
		if i == 0 || most < 0 && r.main.Profile() == nil && s.Profile() != nil {
			r.main = s
		}
		for _, port := range s.Ports {
			if sent := port.Counters().PauseTx; sent.Known && sent.V > most {
				r.main, r.busiest, most = s, port.Name, sent.V
			}
		}
	}
}

func (r *reading) configs() (configs []*nxos.Config) {
	for _, s := range r.lab.Switches {
		if s.Config != nil {
			configs = append(configs, s.Config)
		}
	}
	return configs
}

func (r *reading) verdict() report.Verdict {
	verdict := report.Verdict{Tone: report.Warning, Text: "These files do not give the cabling or the traffic, so they cannot settle a cause."}
	if len(r.lab.Links) > 0 {
		verdict.Text = "These files do not give the traffic, so they cannot settle a cause."
	}
	if i := slices.IndexFunc(r.findings, func(f finding.Finding) bool { return f.Verdict == finding.Fail }); i >= 0 {
		verdict = report.Verdict{Tone: report.Bad, Text: r.findings[i].Summary + " " + verdict.Text}
	}
	switch config, model := r.main.Config, r.main.Model; {
	case r.main.Platform.Known:
		verdict.Detail = fmt.Sprintf("The platform is %s, going by the model, %s.", r.main.Platform.V, model.V)
	case r.platform != nil:
		_, clues, _ := config.Platform()
		verdict.Detail = fmt.Sprintf("The platform is %s, going by the commands on %s.", r.platform.Name, lineNumbers(clues))
	case model.Known:
		verdict.Detail = "No platform fits the model, " + model.V + "."
	case config != nil:
		verdict.Detail = "The config's commands do not tell the switch model."
	}
	if len(r.lab.Switches) > 1 && verdict.Detail != "" {
		verdict.Detail = r.main.Name.V + ": " + verdict.Detail
	}
	return verdict
}

// commands lists those whose output some device's files lack.
func (r *reading) commands() (commands []Command) {
	const onSwitch, onHosts = "switch", "hosts"
	add := func(isMissing bool, on, line, purpose string) {
		if isMissing {
			commands = append(commands, Command{on, line, purpose})
		}
	}
	switchLacks := func(has func(*collect.Switch) bool) bool { return anyLacks(r.lab.Switches, has) }
	portsLack := func(has func(*seen.SwitchPort) bool) bool {
		return switchLacks(func(s *collect.Switch) bool { return slices.ContainsFunc(s.Ports, has) })
	}
	nicsLack := func(has func(*seen.NIC) bool) bool {
		return anyLacks(r.lab.Hosts, func(h *seen.Host) bool { return slices.ContainsFunc(h.NICs, has) })
	}
	busiest := cmp.Or(r.main.ShownPort(r.busiest), &seen.SwitchPort{})
	add(switchLacks(func(s *collect.Switch) bool { return s.Config != nil }), onSwitch, "show running-config", "the QoS policies")
	add(switchLacks(func(s *collect.Switch) bool { return s.Model.Known }), onSwitch, "show version", "the model and release")
	add(true, onSwitch, "show interface priority-flow-control", "before and after a timed test, for a rate")
	add(len(busiest.Classes) == 0, onSwitch, "show queuing interface "+r.busiest, "the class in use, its thresholds and drops")
	add(portsLack(func(p *seen.SwitchPort) bool { return p.Rate.Known }), onSwitch, "show interface", "speeds, and which port is full")
	add(len(r.lab.Links) == 0, onSwitch, "show lldp neighbors detail", "the cabling")
	add(r.platform != nil && r.platform.Name == profile.Nexus5600 && portsLack(func(p *seen.SwitchPort) bool { return len(p.Samples) > 0 }),
		onSwitch, "show hardware profile buffer monitor", "ingress beside egress buffer use")
	add(nicsLack(func(n *seen.NIC) bool { _, ok := n.Counts.Of(seen.CNPsHandled); return ok }),
		onHosts, "rdma statistic show", "marks (np_ecn_marked_roce_packets) and CNPs")
	add(nicsLack(func(n *seen.NIC) bool { return n.TrustsDSCP.Known }), onHosts, "mlnx_qos -i NETDEV", "trust mode and PFC priorities")
	add(nicsLack(func(n *seen.NIC) bool { return n.RunsDCQCN.Known || len(n.Stored) > 0 }), onHosts, "mlxconfig -d DEVICE query", "whether DCQCN is in use (ROCE_CC_*)")
	return commands
}

// anyLacks is also true when there are no devices.
func anyLacks[Device any](devices []Device, has func(Device) bool) bool {
	return len(devices) == 0 || slices.ContainsFunc(devices, func(d Device) bool { return !has(d) })
}

func (r *reading) document() *Document {
	d := &Document{
		Envelope: output.NewEnvelope(false), Summary: r.verdict().Text, Findings: output.OrEmpty(r.findings),
		Causes: output.OrEmpty(causesFromFaults(causesFromFindings(r.findings, r.platform), r.findings)), ConfigLines: linesOf(r.configs()),
		Commands: r.commands(), Starter: r.starter.Text(),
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
		Title:   r.title() + " (read, not simulated)",
		Verdict: r.verdict(),
		Sections: slices.Concat(
			findingSections(r.findings, r.configs(), verbose, true), r.unknownSection(),
			[]report.Section{section("Commands to run next", commands), r.starterSection()},
		),
	}
}

func (r *reading) title() string {
	const mostNamed = 3
	if len(r.files) > mostNamed {
		return output.Plural(len(r.files), "file")
	}
	return strings.Join(r.files, ", ")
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
	const mostPrinted = 30
	if len(r.starter.Lines) > mostPrinted || len(r.starter.Beside) > 0 {
		return section("Starter scenario", report.Paragraph("--starter FILE saves it. Correct its guesses, then give it to explain."))
	}
	return section("Starter scenario (--starter FILE saves it; correct its guesses, then give it to explain)", report.Code(r.starter.Lines))
}

func (r *reading) report(context.Context) (*report.Page, error) { return r.screen(true), nil }
