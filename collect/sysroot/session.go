package sysroot

import (
	"cmp"
	"iter"
	"regexp"
	"strings"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
)

// A Block is one command of a terminal session and what it printed, or what stands before the first.
type Block struct {
	Host    string // as prompts, ssh or `oc debug node` name it; often empty
	Command string
	At      source.Position // of the first line of Text
	Text    string

	start, end int // in the file's text, with the command
}

// Lines yields the lines of the output, without what a terminal adds.
func (b Block) Lines() iter.Seq2[source.Position, string] {
	return (&File{Text: paste.Plain(b.Text), At: b.At}).Lines()
}

// AllLines yields the command and then the output. A web page may have run the two together on one line.
func (b Block) AllLines() iter.Seq2[source.Position, string] {
	return func(yield func(source.Position, string) bool) {
		if b.Command == "" || yield(source.Position{File: b.At.File, Line: b.At.Line - 1}, b.Command) {
			b.Lines()(yield)
		}
	}
}

var (
	debugNode = regexp.MustCompile(`\b(?:oc|kubectl)\b.*\bdebug\b.*\bnodes?/([\w.-]+)`)
	sshHost   = regexp.MustCompile(`^ssh +(?:-[iloJpF] +\S+ +|-\S+ +)*(?:\S+@)?(\w[\w.-]*)( +\S)?`)
	// onCluster matches the commands that are about a cluster, not about the machine that they were typed on.
	onCluster = regexp.MustCompile(`^(oc|kubectl) `)
	// unprompted matches a command that was pasted without its prompt, or after a bare #.
	unprompted = regexp.MustCompile(`^(?:# ?)?((?:sudo |watch (?:-\S+ (?:\d+ )?)*)?(?:(?:cat|grep) .*/(?:proc|sys)/|crictl |lscpu\b|lspci\b|oc (?:get|debug|-n) |kubectl ).*)`)
)

// commandIn returns what was typed on a line, and the host in its prompt.
func commandIn(line string) (command, host string, ok bool) {
	if line == "" || line[0] == ' ' || line[0] == '\t' || line[0] == '/' || line[0] >= '0' && line[0] <= '9' {
		return "", "", false
	}
	line = strings.TrimSpace(paste.Plain(line))
	if m := unprompted.FindStringSubmatch(line); m != nil {
		return m[1], "", true
	}
	if strings.ContainsAny(line, "#$%❯") {
		if m := paste.ShellPrompt.FindStringSubmatch(line); m != nil && m[5] == "" {
			return m[6] + m[7], m[1] + m[3], true
		}
	}
	return "", "", false
}

// Blocks divides a terminal session at its commands. A text with none is one Block.
func Blocks(f text.File) (blocks []Block) {
	block := Block{At: source.Position{File: f.Name, Line: 1}}
	shell, offset, body, number := "", 0, 0, 0
	closeBlock := func() {
		if block.Text, block.end = f.Text[body:offset], offset; block.Text+block.Command != "" {
			blocks = append(blocks, block)
		}
	}
	for line := range strings.Lines(f.Text) {
		number++
		if command, host, ok := commandIn(line); ok {
			closeBlock()
			if !onCluster.MatchString(command) {
				shell = cmp.Or(host, shell)
			}
			block, body = Block{Host: shell, Command: command, At: source.Position{File: f.Name, Line: number + 1}, start: offset}, offset+len(line)
			if m := debugNode.FindStringSubmatch(command); m != nil {
				block.Host, shell = m[1], m[1]
			} else if m := sshHost.FindStringSubmatch(command); m != nil {
				if block.Host = m[1]; m[2] == "" {
					shell = m[1]
				}
			}
		}
		offset += len(line)
	}
	closeBlock()
	return blocks
}

// Hostnames returns the hosts that a text names, in its prompts or in a listing of their hostname files.
func Hostnames(f text.File) (names []string) {
	met := map[string]bool{}
	for _, b := range Blocks(f) {
		for _, name := range b.hosts() {
			if key := seen.NameKey(name); !met[key] {
				met[key], names = true, append(names, name)
			}
		}
	}
	return names
}

var listedHostname = regexp.MustCompile(hostnameFile + `:([\w.-]+)`)

func (b Block) hosts() (names []string) {
	if strings.Contains(b.Text, hostnameFile) {
		for _, m := range listedHostname.FindAllStringSubmatch(b.Text, -1) {
			names = append(names, m[1])
		}
	}
	if names == nil && b.Host != "" && strings.TrimSpace(b.Text) != "" {
		return []string{b.Host}
	}
	return names
}

// Split returns a text for each host of a session that has several, but not too many. Lines keep their numbers.
func Split(f text.File) []text.File {
	names := Hostnames(f)
	if len(names) < 2 || len(names) > paste.MostDevices {
		return []text.File{f}
	}
	parts, lines := make([]strings.Builder, len(names)), make([]int, len(names))
	owner, number := 0, 0
	placeOf := map[string]int{}
	for i, name := range names {
		placeOf[seen.NameKey(name)] = i
	}
	for _, b := range Blocks(f) {
		if hosts := b.hosts(); hosts != nil {
			owner = placeOf[seen.NameKey(hosts[0])]
		}
		for line := range strings.Lines(f.Text[b.start:b.end]) {
			if name, ok := strings.CutPrefix(line, hostnameFile+":"); ok {
				owner = placeOf[seen.NameKey(strings.TrimSpace(name))]
			}
			parts[owner].WriteString(strings.Repeat("\n", number-lines[owner]) + line)
			number++
			lines[owner] = number
		}
	}
	files := make([]text.File, len(names))
	for i := range parts {
		files[i] = text.File{Name: f.Name, Text: parts[i].String()}
	}
	return files
}
