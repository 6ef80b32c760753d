package seen

import (
	"regexp"
	"slices"
	"strings"
)

// A Cmdline is the kernel's arguments, in order.
type Cmdline []string

var argument = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

var (
	secretValue = regexp.MustCompile(`(?i)((?:passw|secret|token|credential)[\w.-]*=)(?:"[^"\n]*"|\S)+`)
	// secretLogin matches the user and password of a URL, or of dracut's netroot=iscsi: (dracut.cmdline(7)).
	secretLogin = regexp.MustCompile(`(//|iscsi:)[^\s@:/]*:[^\s@]*@`)
)

// HideCredentials masks the passwords and tokens that a host booted from the network has among its kernel's arguments.
func HideCredentials(arguments string) string {
	return secretValue.ReplaceAllString(secretLogin.ReplaceAllString(arguments, "${1}(secret)@"), "${1}(secret)")
}

// ParseCmdline splits the arguments as the kernel does: it drops double quotes, and leaves what follows -- to init.
func ParseCmdline(text string) (arguments Cmdline) {
	for _, word := range argument.FindAllString(HideCredentials(text), -1) {
		if word == "--" {
			break
		}
		arguments = append(arguments, strings.ReplaceAll(word, `"`, ""))
	}
	return arguments
}

// Values returns the value of each argument of a name, in which - and _ are the same.
func (c Cmdline) Values(name string) (values []string) {
	for _, word := range c {
		if key, value, _ := strings.Cut(word, "="); strings.ReplaceAll(key, "-", "_") == strings.ReplaceAll(name, "-", "_") {
			values = append(values, value)
		}
	}
	return values
}

// Has reports whether an argument, such as idle=poll or nosoftlockup, is there.
func (c Cmdline) Has(word string) bool {
	name, value, _ := strings.Cut(HideCredentials(word), "=")
	return slices.Contains(c.Values(name), value)
}

var isolationFlags = regexp.MustCompile(`^(?:[a-z_]+,)*`)

// SplitList takes a value such as managed_irq,2-7 apart.
func SplitList(value string) (flags []string, cpus CPUSet, err error) {
	start := isolationFlags.FindString(value)
	cpus, err = ParseCPUs(value[len(start):])
	return strings.FieldsFunc(start, func(r rune) bool { return r == ',' }), cpus, err
}

// List returns the first list of a name that parses, which is the one that the kernel keeps (kernel/sched/isolation.c).
func (c Cmdline) List(name string) (flags []string, cpus CPUSet) {
	for _, value := range c.Values(name) {
		if flags, cpus, err := SplitList(value); err == nil && !cpus.IsEmpty() {
			return flags, cpus
		}
	}
	return nil, CPUSet{}
}

// Isolated returns the CPUs of isolcpus or, without that, of nohz_full.
func (c Cmdline) Isolated() CPUSet {
	_, cpus := c.List("isolcpus")
	if cpus.IsEmpty() {
		_, cpus = c.List("nohz_full")
	}
	return cpus
}

// Unbalanced returns the CPUs that the scheduler moves no task to.
func (c Cmdline) Unbalanced() CPUSet {
	if flags, cpus := c.List("isolcpus"); len(flags) == 0 || slices.Contains(flags, "domain") {
		return cpus
	}
	return CPUSet{}
}
