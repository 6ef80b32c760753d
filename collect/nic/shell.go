package nic

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A shell is what prompts and cd commands have shown so far.
type shell struct{ host, folder string }

// A command is what a command line says about the output below it.
type command struct {
	at    source.Position
	kind  kind
	about names
	// prompted is false for a command that may be a title or a comment.
	prompted bool
	// filtered output may lack lines; that of loops may be about any of items.
	filtered, loops bool
	items           map[string]bool
	// folder is where the files lie that the output names without a path.
	folder string
	// write is a file that the command sets to written, unless it is answered with an error.
	write, written string
	// unnamedClass is the class that it has printed for a device that it does not name.
	unnamedClass string
	// answered is whether it printed anything, and noted whether anything was made of that.
	answered, noted bool
}

var (
	// Pipes, lists and redirections of errors, and the words between them.
	shellToken = regexp.MustCompile(`2>\S+|[|;&]+|>+|[^\s|;&>]+`)
	unquote    = strings.NewReplacer(`"`, "", `'`, "")
	wrappers   = []string{"sudo", "time", "watch", "env", "do", "then", "timeout", "numactl", "taskset", "nohup"}
)

// tools say what each command's arguments tell of its output.
var tools = map[string]func(*reader, []string){
	"ethtool":       ethtoolCommand,
	"mlnx_qos":      deviceOption(qosQuery, asNetdev, "-i", "--interface"),
	"dcb":           deviceOption(dcbQuery, asNetdev, "dev"),
	"mlxconfig":     deviceOption(firmwareQuery, deviceNamed, "-d", "--dev"),
	"mstconfig":     deviceOption(firmwareQuery, deviceNamed, "-d", "--dev"),
	"cma_roce_tos":  managerCommand,
	"show_counters": showCountersCommand,
	"rdma":          rdmaCommand,
	"ibdev2netdev":  prints(deviceMap),
	"show_gids":     prints(gidTable),
	"ibv_devinfo":   deviceOption(verbsInfo, asRDMA, "-d", "--ib-dev"),
	"ibstat":        ibstatCommand,
	"ibstatus":      ibstatCommand,
	"ip":            prints(""),
	"mst":           prints(""),
	"cat":           catCommand,
	"tee":           catCommand,
	"head":          fileCommand,
	"tail":          fileCommand,
	"more":          fileCommand,
	"grep":          fileCommand,
	"egrep":         fileCommand,
	"for":           forCommand,
	"echo":          echoCommand,
	"cd":            cdCommand,
}

func asNetdev(name string) names { return names{netdev: word(name)} }
func asRDMA(name string) names   { return names{rdma: word(name)} }

func prints(k kind) func(*reader, []string) {
	return func(r *reader, _ []string) { r.command.kind = k }
}

func deviceOption(k kind, named func(string) names, flags ...string) func(*reader, []string) {
	return func(r *reader, args []string) { r.expect(k, named(paste.Option(args, flags...))) }
}

// expect notes a tool's output. When one line runs tools on two devices, theirs cannot be told apart.
func (r *reader) expect(k kind, about names) {
	c := &r.command
	if c.kind != "" && c.about != about || c.loops {
		about, c.loops = names{}, true
	}
	c.kind, c.about = k, about
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// readCommand reads a prompt, or a command that stands as a title without one.
func (r *reader) readCommand(line string) bool {
	typed, prompted := line, false
	var match []string
	if strings.ContainsAny(line, "#$%+=*") || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "❯") {
		match = paste.ShellPrompt.FindStringSubmatch(line)
	}
	if match != nil {
		typed, prompted = match[6]+match[7], match[5] == "" || match[5][0] == '+'
	}
	if first, _, _ := strings.Cut(typed, " "); !prompted && !isTool(first) {
		return false
	}
	r.endCommand()
	if prompted {
		r.shell.moveTo(match[1]+match[3], match[2]+match[4])
	}
	r.owner, r.command = r.shell.host, command{at: r.at, prompted: prompted}
	var args []string
	piped := false
	for _, token := range append(shellToken.FindAllString(unquote.Replace(typed), -1), ";") {
		if !strings.ContainsAny(token[:1], "|;&") {
			args = append(args, token)
			continue
		}
		r.runTool(args, piped, prompted || match == nil)
		args, piped = nil, token == "|"
	}
	if prompted || match == nil {
		r.readVariables(typed)
	}
	// With another tool's output among the values, or a file that may be empty, they would be out of step.
	if r.command.kind != "" || len(r.awaited) > 1 && slices.ContainsFunc(r.awaited, isForcedClass) {
		r.awaited = nil
	}
	return true
}

func isForcedClass(file string) bool { return fileKind(file) == forcedClass }

func isTool(first string) bool {
	name := path.Base(first)
	return name != "for" && name != "more" && tools[name] != nil || name == "sudo" || perftestName.MatchString(name)
}

// runTool takes one command of a line. It is not live if it may be a comment.
func (r *reader) runTool(args []string, piped, live bool) {
	for wrapped := false; len(args) > 0; args = args[1:] {
		name := path.Base(args[0])
		switch tool := tools[name]; {
		case piped && name != "tee" && name != "sudo":
			r.command.filtered = true
			return
		case tool != nil:
			tool(r, args[1:])
			return
		case perftestName.MatchString(name):
			if live {
				r.perftestCommand(args[1:])
			}
			return
		case name == "ssh" && !wrapped:
			r.owner, wrapped = cmp.Or(remoteHost(args[1:]), r.owner), true
		case slices.Contains(wrappers, name):
			wrapped = true
		case !wrapped && !strings.Contains(args[0], "="):
			return
		}
	}
}

func remoteHost(args []string) string {
	for i := 0; i < len(args); i++ {
		if arg := args[i]; !strings.HasPrefix(arg, "-") {
			return seen.ShortName(word(arg[strings.LastIndex(arg, "@")+1:]))
		} else if len(arg) == 2 && strings.ContainsAny(arg, "iloJpF") {
			i++
		}
	}
	return ""
}

// moveTo takes what a prompt shows. Many show only the folder's last name.
func (s *shell) moveTo(host, folder string) {
	if host = seen.ShortName(host); host != "" && host != s.host {
		*s = shell{host: host}
	}
	if strings.HasPrefix(folder, "/") || folder != "" && folder != path.Base(s.folder) {
		s.folder = folder
	}
}

const pathLimit = 4096 // Linux's

func inFolder(folder, file string) string {
	if path.IsAbs(file) || len(folder) > pathLimit {
		return file
	}
	return path.Join(folder, file)
}

func cdCommand(r *reader, args []string) {
	if args = operands(args); len(args) == 0 {
		r.shell.folder = ""
		return
	}
	r.shell.folder = inFolder(r.shell.folder, args[0])
}

// fileCommand takes the folder of the files that a command prints, if they share one.
func fileCommand(r *reader, args []string) {
	c := &r.command
	c.folder = cmp.Or(c.folder, r.shell.folder)
	folders := map[string]bool{}
	for _, arg := range args {
		if strings.Contains(arg, "/") && !strings.HasPrefix(arg, "$") {
			c.folder = path.Dir(inFolder(r.shell.folder, arg))
			folders[c.folder] = true
		}
	}
	if len(folders) > 1 {
		c.folder = ""
	}
}

func catCommand(r *reader, args []string) {
	fileCommand(r, args)
	for _, arg := range operands(args) {
		file := inFolder(r.shell.folder, arg)
		switch {
		case strings.Contains(arg, "$") || strings.Contains(arg, ">"):
		case !strings.ContainsAny(arg, "*?[{"):
			r.awaited = append(r.awaited, file)
		case sysfsFolder.MatchString(file):
			r.note(r.at, sysfsFiles, "cat prints values without their names: use grep . on the same files")
			r.awaited = nil
			return
		}
	}
}

func forCommand(r *reader, args []string) {
	fileCommand(r, args)
	r.command.loops, r.command.items = true, map[string]bool{}
	for _, arg := range args[min(2, len(args)):] {
		if word(arg) != "" && fileKind(arg) == "" && strings.Trim(arg, "0123456789") != "" {
			r.command.items[arg] = true
		}
	}
}

func echoCommand(r *reader, args []string) {
	if len(args) == 3 && args[1] == ">" && !strings.Contains(args[0]+args[2], "$") {
		r.command.written, r.command.write = args[0], inFolder(r.shell.folder, args[2])
	}
}

func (r *reader) endCommand() {
	c := &r.command
	if c.write != "" && c.prompted && !c.answered {
		now := r.at
		r.at = c.at
		r.readFile(c.write, c.written)
		r.at = now
	}
	if len(r.awaited) == 1 && !c.answered && isForcedClass(r.awaited[0]) {
		r.readFile(r.awaited[0], "-1") // it is empty when no class is forced
	}
	r.close()
	if c.kind != "" && c.prompted && c.answered && !c.noted {
		found := r.found // a command alone does not make a file ours
		r.note(c.at, c.kind, "the command printed nothing that rocelab reads")
		r.found = found
	}
	r.command, r.heading, r.awaited = command{}, names{}, nil
}
