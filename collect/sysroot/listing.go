package sysroot

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

// SomeGroup is the folder given to a copy of a control group's file that does not say whose it is.
const SomeGroup = "/sys/fs/cgroup/(unnamed)"

// HoldsText reports whether FromText finds a file, other than those that only tell the host and the time.
func HoldsText(f text.File) bool {
	r := FromText(f)
	for _, name := range []string{bootFile, uptimeFile, hostnameFile} {
		delete(r.files, name)
	}
	return len(r.files)+len(r.links) > 0
}

// FromText reads a text about one host: lines of `path:content` as grep -H prints them, of `link -> target`,
// the output of cat or grep on one file, or a copy of a file that its content gives away. A file that comes
// again is a later read, made at the time of the last /proc/uptime above it.
func FromText(f text.File) *Root {
	l := &lister{root: newRoot(f.Name)}
	for _, b := range Blocks(f) {
		l.readBlock(b)
	}
	return l.root
}

type lister struct {
	root   *Root
	now    moment
	folder string // after cd
	open   File
	body   strings.Builder
}

func (l *lister) start(name string, at source.Position) {
	l.close()
	l.open = File{Path: name, At: at}
}

func (l *lister) close() {
	if l.open.Text = l.body.String(); l.open.Path != "" && l.open.Value() != "" {
		if l.open.Path == "/proc/interrupts" && strings.Contains(l.open.Text, "NET_RX:") { // it has the same header
			l.open.Path = "/proc/softirqs"
		}
		l.now.learn(&l.open)
		l.open.moment = l.now
		l.root.put(l.open)
	}
	l.open, l.body = File{}, strings.Builder{}
}

var (
	complaint = regexp.MustCompile(`^(cat|e?grep|head|tail|-?(ba)?sh): `)
	headTitle = regexp.MustCompile(`^==> (\S+) <==$`)
)

func (l *lister) readBlock(b Block) {
	defer l.close()
	printed, isListing := l.printedBy(b.Command), false
	if len(printed) == 1 {
		l.start(printed[0], b.At)
	}
	for at, line := range b.Lines() {
		switch name, content, isLink := l.listed(line); {
		case isLink:
			l.root.link(name, content)
		case name != "":
			if name != l.open.Path || !isListing {
				l.start(name, at)
			}
			isListing = true
			l.body.WriteString(content + "\n")
		case isListing:
			if isListing = line == ""; !isListing {
				l.close()
			}
		case strings.HasPrefix(line, "==> ") && headTitle.MatchString(line):
			at.Line++
			l.start(l.wanted(headTitle.FindStringSubmatch(line)[1]), at)
		default:
			l.addPlain(line, at, printed)
		}
	}
}

// addPlain takes a line without a path. One that starts a file ends the last, as when watch printed it twice.
func (l *lister) addPlain(line string, at source.Position, printed []string) {
	switch name, sofar := recognise(line, at.File), l.body.String(); {
	case name == "":
	case strings.Contains(line, "nr_periods") && strings.Contains(sofar, "usage_usec") && !strings.Contains(sofar, "nr_periods"):
	case len(printed) == 1:
		l.start(printed[0], at)
	default:
		l.start(name, at)
	}
	if l.open.Path != "" && !complaint.MatchString(line) {
		l.body.WriteString(line + "\n")
	}
}

// wanted returns the path on the host of a wanted file, or "". A debug pod has the host's / at /host.
func (l *lister) wanted(name string) string {
	if !path.IsAbs(name) {
		name = path.Join("/", l.folder, name)
	}
	if name = path.Clean(name); strings.HasPrefix(name, "/host/") {
		name = name[len("/host"):]
	}
	if name = strings.Replace(name, "/proc/self/", "/proc/0/", 1); isWanted(name) {
		return name
	}
	return ""
}

// listed takes a line of a listing apart. Paths hold colons too, so each is tried.
func (l *lister) listed(line string) (name, content string, isLink bool) {
	const mostColons = 40
	if !strings.HasPrefix(line, "/") && l.folder == "" && !strings.HasPrefix(line, "proc/") && !strings.HasPrefix(line, "sys/") && !strings.HasPrefix(line, "lrwx") {
		return "", "", false
	}
	if before, target, found := strings.Cut(line, " -> "); found {
		name = l.wanted(before[strings.LastIndex(before, " ")+1:])
		return name, strings.TrimSpace(target), name != ""
	}
	for end, tries := 0, 0; tries < mostColons; end, tries = end+1, tries+1 {
		next := strings.IndexByte(line[end:], ':')
		if end += next; next < 0 {
			break
		}
		if line[:end] == l.open.Path {
			return l.open.Path, line[end+1:], false
		} else if name = l.wanted(line[:end]); name != "" && !slices.Contains(deviceFolders, path.Dir(name)) {
			return name, line[end+1:], false
		}
	}
	return "", "", false
}

var (
	printers = []string{"cat", "grep", "egrep", "head", "tail", "less", "more"}
	variable = regexp.MustCompile(`\$\{?\w+\}?|\$\([^)]*\)`)
)

// printedBy returns the files that a command prints, with "" for each that is not wanted.
func (l *lister) printedBy(command string) (names []string) {
	first, filter, _ := strings.Cut(variable.ReplaceAllString(command, "0"), "|")
	words := strings.Fields(strings.NewReplacer(`"`, " ", `'`, " ", ";", " ").Replace(command))
	if len(words) == 2 && words[0] == "cd" {
		if l.folder = path.Join(l.folder, words[1]); path.IsAbs(words[1]) {
			l.folder = words[1]
		}
	}
	if !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(printers, word) }) {
		return nil
	}
	// Within quotes, a | is grep's. What other filters print is no longer the file.
	if strings.Count(first, "'")%2+strings.Count(first, `"`)%2 > 0 {
		first += " " + filter
	} else if filter != "" && !slices.Contains(printers, append(strings.Fields(filter), "")[0]) {
		return nil
	}
	for word := range strings.FieldsSeq(first) {
		word = strings.Trim(word, `"';`)
		if name := l.wanted(word); strings.ContainsAny(word, "*?[{") && strings.Contains(word, "/") {
			return nil
		} else if name != "" || strings.HasPrefix(word, "/proc/") || strings.HasPrefix(word, "/sys/") {
			names = append(names, name)
		}
	}
	// A part of the kernel's arguments would pass for all of them.
	if slices.Contains(names, "/proc/cmdline") && (filter != "" || !slices.Contains(words, "cat")) {
		return nil
	}
	return names
}

var firstLine = regexp.MustCompile(`^\s*(?:(CPU\d+(?:\s+CPU\d+)*\s*$)|(BOOT_IMAGE=)|(some avg10=)|(usage_usec \d+\s*$)|(nr_periods \d+\s*$)|.{1,64} \((\d+), #threads: \d+\)\s*$)`)

// recognise returns the path of the file that starts with a line, or "".
func recognise(line, fileName string) string {
	base := strings.ToLower(filepath.Base(fileName))
	if trimmed := strings.TrimLeft(line, " \t"); len(line) > 200 && !strings.HasPrefix(trimmed, "CPU") && !strings.HasPrefix(trimmed, "BOOT") {
		return ""
	} else if !strings.Contains(line, "#threads") && (trimmed == "" || !strings.ContainsAny(trimmed[:1], "CBsun")) {
		return ""
	}
	switch m := firstLine.FindStringSubmatch(line); {
	case m == nil:
		return ""
	case m[1] != "":
		return "/proc/interrupts"
	case m[2] != "":
		return "/proc/cmdline"
	case m[3] != "" && (strings.Contains(base, "memory") || strings.Contains(base, "io.pressure") || base == "io"):
		return ""
	case m[3] != "" && strings.Contains(base, "cpu.pressure"):
		return SomeGroup + "/cpu.pressure"
	case m[3] != "":
		return "/proc/pressure/cpu"
	case m[6] != "":
		return "/proc/" + m[6] + "/sched"
	default:
		return SomeGroup + "/cpu.stat"
	}
}
