package explain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/analyze/diagnose"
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

// A reading is what a real fabric's files show, and what a twin of it adds.
type reading struct {
	*inputs
	*diagnose.Diagnosis // nil when the files' settings cannot be simulated
	noTwin              error
	causes              []*diagnose.Cause
	threads             int
	// main is the switch that paused most, and busiest its port that did. They are what commands name.
	main        *collect.Switch
	busiest     string
	platform    *profile.Platform // main's; nil when the files do not tell
	findings    []finding.Finding
	starter     *twin.Draft // nil when the counters say enough and none was asked for
	starterFile string
}

func readLab(ctx context.Context, in *inputs, request Request, progress *output.Progress) (*reading, error) {
	r := &reading{inputs: in, starterFile: request.Starter, threads: request.Threads, findings: findingsOf(in.lab)}
	r.findBusiest()
	r.platform = r.main.Profile()
	if _, err := os.Lstat(r.starterFile); err == nil {
		return nil, source.Problemf(source.Position{File: r.starterFile}, "this file exists and may hold your edits: choose another name")
	}
	if err := r.diagnose(ctx, progress); err != nil {
		return nil, err
	}
	if r.starterFile != "" || !r.countsTraffic() {
		r.starter = twin.Guess(in.lab, cmp.Or(r.starterFile, "starter.yaml"))
	}
	if r.starterFile == "" {
		return r, nil
	}
	return r, r.starter.Save()
}

func (r *reading) diagnose(ctx context.Context, progress *output.Progress) error {
	t, err := twin.OfLab(r.lab)
	if err != nil {
		r.noTwin = err
		r.causes = append(diagnose.FromFindings(r.findings), possible(diagnose.Unexplained, "The settings in these files cannot be simulated, so the counters were not weighed."))
		return nil //nolint:nilerr // the verdict gives the reason, beside the findings
	}
	if r.scenario != nil {
		if t, err = r.besideScenario(t); err != nil {
			return err
		}
	}
	r.Diagnosis = diagnose.Examine(t, r.findings)
	err = r.Test(ctx, r.threads, progress)
	r.causes = r.Causes
	return err
}

// besideScenario takes the traffic from the scenario, and the settings too unless the files have configs.
func (r *reading) besideScenario(t *twin.Twin) (*twin.Twin, error) {
	joined, ok := t.Onto(r.scenario)
	if len(r.configs()) > 0 {
		joined, ok = t.WithTraffic(r.scenario)
	}
	if !ok {
		return nil, source.Problemf(source.Position{File: r.lab.Files[0]},
			"the switches and ports in these files are not those of the scenario: give them to explain alone, or use the same names")
	}
	return joined, nil
}

func (r *reading) countsTraffic() bool { return r.Diagnosis != nil && r.CountsTraffic() }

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

// verdict leads with the cause, and says as plainly when there is none.
func (r *reading) verdict() report.Verdict {
	if !r.countsTraffic() {
		return r.withoutTraffic()
	}
	first, verdict := r.causes[0], report.Verdict{Tone: report.Warning, Detail: r.Counted()}
	var clauses []string
	for _, c := range r.causes {
		if c.Status == diagnose.Supported {
			clauses = append(clauses, c.Clause)
		}
	}
	switch {
	case first.ID == diagnose.Healthy && clauses != nil:
		verdict.Tone, verdict.Text = report.Good, "The fabric is healthy: "+first.Clause+"."
	case first.ID == diagnose.Healthy:
		verdict.Text = "No fault shows: " + first.Clause + ". That is not yet proof of health."
	case first.ID == diagnose.Unexplained:
		verdict.Text = "No cause can be named: " + first.Clause + "."
	case len(clauses) == 1:
		verdict.Tone, verdict.Text = report.Bad, "The cause: "+first.Clause+"."
	case len(clauses) > 1:
		verdict.Tone, verdict.Text = report.Bad, fmt.Sprintf("%d causes: %s.", len(clauses), strings.Join(clauses, "; also, "))
	default:
		verdict.Text = "The cause is not settled. Most likely, " + first.Clause + "."
	}
	verdict.Text += unsettled(r.Leading(), first)
	return verdict
}

// unsettled names the causes besides the first that account for a symptom and are not proved.
func unsettled(leading []*diagnose.Cause, first *diagnose.Cause) string {
	var clauses []string
	for _, c := range leading {
		if c != first && c.Status != diagnose.Supported && c.ID != diagnose.Healthy {
			clauses = append(clauses, c.Clause)
		}
	}
	if clauses == nil {
		return ""
	}
	return " It may also be that " + joinWords(clauses, "or that") + "."
}

func (r *reading) withoutTraffic() report.Verdict {
	verdict := report.Verdict{Tone: report.Warning, Text: "These files do not give the cabling or the traffic, so they cannot settle a cause."}
	if r.noTwin != nil {
		first, _, _ := strings.Cut(r.noTwin.Error(), "\n")
		verdict.Text = "The settings in these files cannot be simulated, so they cannot settle a cause (" + first + ")."
	} else if len(r.lab.Links) > 0 {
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
	add(switchLacks(func(s *collect.Switch) bool { return s.Interval.Known }), onSwitch, "show interface priority-flow-control", "before and after a timed test, for a rate")
	add(len(busiest.Classes) == 0, onSwitch, "show queuing interface "+r.busiest, "the class in use, its thresholds and drops")
	add(portsLack(func(p *seen.SwitchPort) bool { return p.Rate.Known }), onSwitch, "show interface", "speeds, and which port is full")
	add(len(r.lab.Links) == 0, onSwitch, "show lldp neighbors detail", "the cabling")
	add(r.platform != nil && r.platform.Name == profile.Nexus5600 && portsLack(func(p *seen.SwitchPort) bool { return len(p.Samples) > 0 }),
		onSwitch, "show hardware profile buffer monitor", "ingress beside egress buffer use")
	add(nicsLack(func(n *seen.NIC) bool { _, ok := n.Counts.Of(seen.CNPsHandled); return ok }),
		onHosts, "rdma statistic show", "marks (np_ecn_marked_roce_packets) and CNPs")
	add(nicsLack(func(n *seen.NIC) bool { return n.TrustsDSCP.Known }), onHosts, "mlnx_qos -i NETDEV", "trust mode and PFC priorities")
	add(nicsLack(func(n *seen.NIC) bool { return n.RunsDCQCN.Known || len(n.Stored)+len(n.Reacts) > 0 }), onHosts, "mlxconfig -d DEVICE query", "whether DCQCN is in use (ROCE_CC_*)")
	return commands
}

// anyLacks is also true when there are no devices.
func anyLacks[Device any](devices []Device, has func(Device) bool) bool {
	return len(devices) == 0 || slices.ContainsFunc(devices, func(d Device) bool { return !has(d) })
}

func (r *reading) document() *Document {
	d := &Document{
		Envelope: output.NewEnvelope(r.lab.Simulated()), Summary: r.verdict().Text, Findings: output.OrEmpty(r.findings),
		Causes: r.causes, PauseRoots: []*diagnose.Root{}, ConfigLines: linesOf(r.configs()), Commands: r.commands(),
	}
	if r.platform != nil {
		d.Platform = &r.platform.Name
	}
	if r.starter != nil {
		d.Starter = r.starter.Text()
	}
	if r.Diagnosis != nil {
		d.PauseRoots, d.Tests = output.OrEmpty(r.Roots), testsOf(r.Diagnosis, "A")
	}
	if r.countsTraffic() {
		d.Assumed, d.Traffic = r.Assumed(), r.demands()
	}
	return d
}

func (r *reading) demands() (demands []Demand) {
	if r.KnowsTraffic {
		return nil
	}
	for _, d := range r.Traffic.Demands {
		demand := Demand{From: r.Fabric.PortName(d.From), To: r.Fabric.PortName(d.To), Bytes: d.Bytes}
		for _, p := range d.Path {
			demand.Path = append(demand.Path, r.Fabric.PortName(p))
		}
		demands = append(demands, demand)
	}
	return demands
}

func (r *reading) screen(verbose bool) *report.Page {
	page := &report.Page{Title: r.title(), Verdict: r.verdict()}
	if r.countsTraffic() {
		page.Sections = slices.Concat(causeSections(r.causes, verbose), refusals(r.Diagnosis), rootSections(r.Roots, verbose))
		if !verbose {
			page.Sections = append(page.Sections, faultSections(r.findings)...)
		}
	} else if verbose {
		page.Sections = causeSections(r.causes, true)
	} else if i := slices.IndexFunc(r.causes, func(c *diagnose.Cause) bool { return c.NamesHost }); i >= 0 {
		page.Sections = causeSections(r.causes[i:i+1], false)
	}
	if verbose || !r.countsTraffic() {
		page.Sections = slices.Concat(page.Sections, findingSections(r.findings, r.configs(), verbose, true), r.unknownSection())
	}
	commands := report.Table{Header: []string{"On the", "Run", "For"}}
	for _, c := range r.commands() {
		commands.Rows = append(commands.Rows, report.Row(c.On, c.Line, c.For))
	}
	if commands.Rows != nil && (verbose || r.causes[0].Status != diagnose.Supported) {
		page.Sections = append(page.Sections, section("Commands to run next", commands))
	}
	if r.starter != nil {
		page.Sections = append(page.Sections, r.starterSection())
	}
	return page
}

func (r *reading) title() string {
	const mostNamed = 3
	name := strings.Join(r.paths, ", ")
	if len(r.paths) > mostNamed {
		name = output.Plural(len(r.files), "file")
	}
	if !r.countsTraffic() && r.lab.Simulated() {
		return name + " (read from simulated devices)"
	} else if !r.countsTraffic() {
		return name + " (read, not simulated)"
	}
	about := []string{output.Count(int64(len(r.lab.Switches))) + " switch", output.Plural(len(r.lab.Hosts), "host")}
	if len(r.lab.Switches) != 1 {
		about[0] += "es"
	}
	if r.Interval.V > 0 {
		about = append(about, "over "+r.Interval.V.Short())
	}
	if r.Simulated {
		about = append(about, "simulated")
	}
	return name + " (" + strings.Join(about, ", ") + ")"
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

// report adds the history of the twin, before and after the first cause's fix.
func (r *reading) report(ctx context.Context) (*report.Page, error) {
	page, t := r.screen(true), r.causes[0].Trial
	maps := r.topologySection()
	if page.Sections = slices.Concat(maps, page.Sections); t == nil {
		return page, nil
	}
	const title = "the simulated twin"
	history, err := draw(ctx, r.threads, false, []exhibit{{title, "Under " + t.Workload + ": " + diagnose.Effect(&t.Before) + ".", false, t.Experiments[0]}, afterTest(title, false, t)})
	page.Sections = slices.Insert(page.Sections, len(maps)+1, history...)
	page.Footer.Seed = fmt.Sprint(t.Experiments[0].Seed)
	page.Footer.Assumed = r.Assumed()
	return page, err
}
