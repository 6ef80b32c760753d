package isolation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/seen"
)

var (
	// listArguments take a list of CPUs. Of the first two the kernel keeps the first that parses; of others, the last.
	listArguments = []string{"isolcpus", "nohz_full", "rcu_nocbs", "irqaffinity", "systemd.cpu_affinity"}
	// singleArguments bear on latency, and mean nothing more for being repeated, as console and hugepages do.
	singleArguments = []string{"nohz", "idle", "intel_pstate", "amd_pstate", "processor.max_cstate", "intel_idle.max_cstate", "skew_tick",
		"nmi_watchdog", "default_hugepagesz", "transparent_hugepage", "numa_balancing", "psi"}
	// beyondLists matches what else the kernel takes for a list: strides, N for the last CPU, and all.
	beyondLists = regexp.MustCompile(`:\d+/\d|\bN\b|\ball$`)
)

func isRealTime(p *seen.Profile) bool { return !p.Is("workloadHints.realTime", false) }

// askedArguments returns a profile's lists as the operator orders them: its own, and then the user's. It is
// assumed that the boot loader takes quotes off.
func askedArguments(p *seen.Profile) (arguments []seen.Setting) {
	if isolated := p.CPUs("isolated"); isolated.Known {
		names := []string{"isolcpus=managed_irq,", "rcu_nocbs="}
		if isRealTime(p) {
			names = append(names, "nohz_full=")
		}
		for _, name := range names {
			arguments = append(arguments, seen.Shown(name+isolated.V.String(), isolated.At))
		}
	}
	for _, typed := range p.KernelArgs {
		for _, word := range seen.ParseCmdline(strings.ReplaceAll(typed.V, "'", "")) {
			arguments = append(arguments, seen.Shown(word, typed.At))
		}
	}
	return arguments
}

func (s *site) conflicts() (findings []finding.Finding) {
	if s.Boot.Known {
		var booted []seen.Setting
		for _, word := range s.Boot.V {
			booted = append(booted, seen.Shown(word, s.Boot.At))
		}
		findings = conflictsAmong(booted, "The kernel was")
		if findings == nil && !s.isolated.V.IsEmpty() {
			findings = found("kernel-args-conflict", finding.Pass, "The kernel's arguments do not contradict each other.").
				because("One that is repeated with the same value does no harm.").cite(s.Boot.At, "%d arguments", len(booted)).keep()
		}
	}
	if s.profile == nil {
		return findings
	}
	findings = append(findings, conflictsAmong(askedArguments(s.profile), "By the profile, the kernel is")...)
	quoted := found("kernel-args-conflict", finding.Warn, "The profile's kernel arguments have single quotes in them.").
		because("YAML and the operator keep them. Unless the boot loader takes them off, the kernel ignores the value.")
	for _, typed := range s.profile.KernelArgs {
		if strings.Contains(typed.V, "'") {
			quoted.cite(typed.At, "%.60s", typed.V)
		}
	}
	if len(quoted.Evidence) > 0 {
		findings = append(findings, quoted.next("Remove the quotes.")...)
	}
	return findings
}

func conflictsAmong(arguments []seen.Setting, who string) (findings []finding.Finding) {
	for _, name := range slices.Concat(listArguments, singleArguments) {
		d := found("kernel-args-conflict", failIf(slices.Contains(listArguments, name)), "%s given %s twice, with values that conflict.", who, name)
		meanings := map[string]bool{}
		for _, word := range arguments {
			for _, value := range (seen.Cmdline{word.V}).Values(name) {
				if _, list, err := seen.SplitList(value); err == nil {
					value = list.String()
				}
				meanings[value] = true
				d.cite(word.At, "%.80s", word.V)
			}
		}
		if name == "isolcpus" || name == "nohz_full" {
			d.because("It keeps the first list that parses, and drops the other with a line in its log.")
		} else {
			d.because("As a rule the last one wins.")
		}
		if len(meanings) > 1 {
			findings = append(findings, d.next("Keep one %s, and reboot.", name)...)
		}
	}
	return findings
}

// promised returns the arguments that a profile's hints add on any architecture (assets/performanceprofile/tuned in the operator).
func promised(p *seen.Profile) []string {
	words := []string{"nohz=on"}
	if isRealTime(p) {
		words = append(words, "nosoftlockup", "skew_tick=1")
	}
	for _, typed := range p.KernelArgs {
		words = append(words, seen.ParseCmdline(typed.V)...)
	}
	return words
}

// promisedOnX86 returns those that they add there.
func promisedOnX86(p *seen.Profile) []string {
	words := []string{"iommu=pt"}
	if isRealTime(p) {
		words = append(words, "tsc=reliable", "nmi_watchdog=0", "mce=off")
	}
	if p.Is("workloadHints.highPowerConsumption", true) {
		if words = append(words, "processor.max_cstate=1"); isRealTime(p) {
			words = append(words, "idle=poll")
		}
	}
	return words
}

func (s *site) differsFromProfile() []finding.Finding {
	const rule, fix = "kernel-args-differ", "Check that the profile selects this node and that its pool has finished, with `oc get mcp`."
	isolated := s.asked("isolated")
	if !isolated.Known {
		return nil
	}
	if !s.Boot.Known {
		return found(rule, finding.Unknown, "No file shows the kernel's arguments, so they may not be the profile's.").
			because("Only they show that a node has booted with it.").cite(isolated.At, "isolated: %s", cpus(isolated.V)).next(addCmdline)
	}
	say := func(verdict finding.Verdict, summary string) *draft {
		return found(rule, verdict, "%s", summary).cite(isolated.At, "the profile isolates %s", cpus(isolated.V))
	}
	flags, booted := s.Boot.V.List("isolcpus")
	if !booted.Is(isolated.V) && !booted.Is(isolated.V.Or(s.asked("shared").V)) {
		return say(finding.Fail, "The host was not booted with the profile's isolated CPUs.").because("The profile is not in force here, or has changed since.").
			cite(s.Boot.At, "isolcpus has %s", cpus(booted)).next(fix)
	}
	words := promised(s.profile)
	if s.architecture() == "amd64" {
		words = append(words, promisedOnX86(s.profile)...)
	}
	missing := slices.DeleteFunc(words, func(word string) bool { return s.Boot.V.Has(word) || s.Boot.V.Has(strings.ReplaceAll(word, "'", "")) })
	if _, list := s.Boot.V.List("rcu_nocbs"); !list.Is(booted) {
		missing = append(missing, "rcu_nocbs="+booted.Short())
	}
	if isRealTime(s.profile) && s.Boot.V.Values("nohz_full") == nil {
		missing = append(missing, "nohz_full")
	}
	if _, list := s.Boot.V.List("systemd.cpu_affinity"); list.IsEmpty() || !list.And(isolated.V).IsEmpty() {
		missing = append(missing, "systemd.cpu_affinity off the isolated CPUs")
	}
	if !slices.Contains(flags, "managed_irq") || s.profile.Is("cpu.balanceIsolated", false) && !slices.Contains(flags, "domain") {
		missing = append(missing, "a flag of isolcpus")
	}
	if len(missing) > 0 {
		return say(finding.Warn, "The host was booted without some arguments that the profile gives.").because("The operator's releases differ in what they add.").
			cite(s.Boot.At, "it lacks %s", strings.Join(missing, ", ")).next(fix)
	}
	return say(finding.Pass, "The host was booted as the profile asks.").because("Its lists of CPUs, hints and added arguments were compared.").cite(s.Boot.At, "isolcpus has %s", cpus(booted)).keep()
}

func (s *site) isolcpus() []finding.Finding {
	const rule = "isolcpus"
	if !s.Boot.Known {
		return nil
	}
	for _, name := range listArguments[:3] {
		for _, value := range s.Boot.V.Values(name) {
			flags, _, err := seen.SplitList(value)
			isOdd := slices.ContainsFunc(flags, func(flag string) bool {
				return name != "isolcpus" || !slices.Contains([]string{"nohz", "domain", "managed_irq"}, flag)
			})
			if err != nil && beyondLists.MatchString(value) {
				return found(rule, finding.Unknown, "The list in %s is in a form that was not worked out.", name).because("What rests on it was not judged.").
					cite(s.Boot.At, "%s=%.60s", name, value).next("Write it as plain ranges, which /sys/devices/system/cpu/isolated and nohz_full show.")
			} else if err != nil || isOdd {
				return found(rule, failIf(err != nil), "The kernel does not understand all of the value of %s.", name).because("It ignores a list that does not parse, and a flag that it does not know.").
					cite(s.Boot.At, "%s=%.60s", name, value).next("Write a list such as 2-7 with no quotes, and reboot. In isolcpus, the flags nohz, domain and managed_irq go before it.")
			}
		}
	}
	isolated := s.isolated.V
	say := func(verdict finding.Verdict, format string, args ...any) *draft {
		return found(rule, verdict, format, args...).cite(s.Boot.At, "the kernel isolates %s", cpus(isolated))
	}
	switch absent := isolated.Without(s.Online.V).Without(s.Offline); {
	case isolated.IsEmpty() && s.profile == nil && s.isSurveyed():
		return say(finding.Pass, "The host isolates no CPU, so it was judged as an ordinary one.").because("Only work that minds microseconds needs isolation.").keep()
	case isolated.IsEmpty():
		return nil
	case s.Online.Known && s.Online.V.Within(isolated):
		return say(finding.Fail, "The kernel's arguments isolate every CPU.").because("It needs one for its own work, and takes one back.").next("Leave a whole core out of the list, and reboot.")
	case s.Online.Known && !absent.IsEmpty():
		return say(finding.Warn, "The kernel's arguments isolate %s, which the host lacks.", cpus(absent)).because("A list that passes the last possible CPU is ignored whole.").next("Correct the list, and reboot.")
	case isolated.Contains(0):
		return say(finding.Warn, "CPU 0 is among the isolated ones.").because("The kernel boots on it, and some of its work and IRQs cannot leave.").next("Reserve CPU 0 and its sibling, and reboot.")
	case !s.Boot.V.Unbalanced().IsEmpty():
		return say(finding.Pass, "The isolated CPUs are out of the scheduler's domains.").because("That is what isolcpus means without flags. Threads stay where they start, so bind each to its own CPU.").keep()
	}
	return say(finding.Pass, "The kernel's list of isolated CPUs is sound.").because("Without the flag domain, the scheduler still uses them, and /sys/devices/system/cpu/isolated is empty.").keep()
}

// tickless returns the CPUs that can stop their tick, by the best word that there is, and whether that is the host's own.
func (s *site) tickless() (set seen.Fact[seen.CPUSet], isShown bool) {
	if s.Tickless.Known {
		return s.Tickless, true
	}
	if s.Boot.Known {
		_, list := s.Boot.V.List("nohz_full")
		if flags, isolated := s.Boot.V.List("isolcpus"); list.IsEmpty() && slices.Contains(flags, "nohz") {
			list = isolated
		}
		return seen.Shown(list, s.Boot.At), true
	}
	if s.profile != nil {
		for _, word := range askedArguments(s.profile) {
			if _, list := (seen.Cmdline{word.V}).List("nohz_full"); !list.IsEmpty() {
				return seen.Shown(list, word.At), false
			}
		}
	}
	return set, false
}

func (s *site) tickKept() []finding.Finding {
	const rule = "tick-kept"
	tickless, isShown := s.tickless()
	pinned := cpusOf(s.quietWorkloads())
	if tickless.V.IsEmpty() && s.Boot.V.Values("nohz_full") == nil || s.isolated.V.IsEmpty() {
		return nil // nobody asked for it
	}
	kept := s.isolated.V.Or(pinned).Without(tickless.V).Without(s.Offline)
	d := found(rule, finding.Pass, "Every isolated CPU can stop its tick.").because("The tick interrupts a CPU 100 to 1,000 times a second.")
	if hit := kept.And(pinned); !hit.IsEmpty() {
		d.Verdict, d.Summary = failIf(isShown), "The tick is kept on pinned "+cpus(hit)+"."
	} else if !kept.IsEmpty() {
		d.Verdict, d.Summary = finding.Warn, "The tick is kept on isolated "+cpus(kept)+"."
	}
	if d.cite(tickless.At, "nohz_full comes to %s", cpus(tickless.V)); kept.IsEmpty() {
		return d.keep()
	}
	s.citeQuiet(d.cite(s.isolated.At, "that leaves out %s", cpus(kept)), kept)
	if !isShown {
		d.because("This follows from the profile. An operator from August 2026 on puts its own list first, so /sys/devices/system/cpu/nohz_full has the last word.")
	}
	return d.next("Give nohz_full once, as %s, and reboot.", s.isolated.V)
}
