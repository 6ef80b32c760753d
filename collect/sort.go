package collect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/fabric/seen"
)

func foldersOf(p *piece) []string {
	return strings.Split(filepath.ToSlash(filepath.Dir(absolute(p.file.Name))), "/")
}

func setFolders(pieces []*piece) {
	var shared []string
	for i, p := range pieces {
		if p.folders = foldersOf(p); i == 0 {
			shared = p.folders
		}
		for len(shared) > len(p.folders) || !slices.Equal(shared, p.folders[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
	}
	for _, p := range pieces {
		p.folders = p.folders[len(shared):]
	}
}

// nameFromPaths finds, in the paths of nameless files, the names that other files give.
func (g *gathering) nameFromPaths() {
	type named struct {
		name string
		by   *reader // nil for a cabling table
	}
	known := map[string]named{}
	for _, cable := range g.cables {
		for _, end := range cable.Ends {
			known[seen.NameKey(end.Device)] = named{name: end.Device}
		}
	}
	for _, tally := range g.tallies {
		for _, d := range tally.devices {
			known[seen.NameKey(d.name)] = named{name: d.name}
		}
	}
	for _, p := range g.pieces {
		if p.name != "" {
			known[seen.NameKey(p.name)] = named{p.name, p.reader}
		}
	}
	for _, p := range g.pieces {
		folders := slices.Clone(p.folders)
		slices.Reverse(folders)
		for _, candidate := range slices.Concat(runsOfWords(filepath.Base(p.file.Name)), folders) {
			if found, ok := known[seen.NameKey(candidate)]; ok && p.name == "" && cmp.Or(found.by, p.reader).isOfSwitches() == p.isOfSwitches() {
				p.name = found.name
			}
		}
	}
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// runsOfWords lists the parts of a name that start and end with a word, longest first.
func runsOfWords(name string) (runs []string) {
	const mostWords = 12
	words := word.FindAllStringIndex(name, mostWords)
	for count := len(words); count > 0; count-- {
		for first := 0; first+count <= len(words); first++ {
			runs = append(runs, name[words[first][0]:words[first+count-1][1]])
		}
	}
	return runs
}

var (
	// notADevice matches the words with which people name a command's output, a NIC or just a file.
	notADevice = regexp.MustCompile(`(?i)^(sh|show|run|running|startup|typed|config|conf|cfg|qos|pfc|lldp|cdp|version|int|interface|queuing|` +
		`policy|class|counters|ethtool|mlnx|mlxconfig|mstconfig|rdma|roce|rocev|hw|nccl|env|perftest|iperf|qperf|write|send|bw|lat|ib|ip|sys|ports|` +
		`proc|lscpu|lspci|irq|interrupts|softirqs|sched|cgroup|pressure|crictl|cmdline|sysinfo|snap|snapshot|read|t|` +
		`file|paste|part|out|output|log|capture|test|try|day|before|after|txt|json|` +
		`mlx|bnxt|irdma|ice|nic|eth|ethernet|bond|cx|connectx|mt|(en[ospx]|rocep)\d\w*)\d*$`)
	numberedName = regexp.MustCompile(`^\pL.*\d[\pL\pN]*`)
)

// deviceIn returns what a file's or a folder's name starts with, if that is a name with a number in
// it, as devices have: leaf1 of leaf1-pfc.txt.
func deviceIn(name string) string {
	for _, at := range word.FindAllStringIndex(name, -1) {
		if notADevice.MatchString(name[at[0]:at[1]]) {
			name = name[:at[0]]
			break
		}
	}
	return numberedName.FindString(seen.ShortName(name))
}

func (p *piece) label() string {
	label := deviceIn(filepath.Base(p.file.Name))
	for _, folder := range slices.Backward(p.folders) {
		label = cmp.Or(label, deviceIn(folder))
	}
	return label
}

// nameFromPrefixes gives a nameless file the hostname in the files that are labelled like it, if they
// show just one, and the label itself if they show none.
func nameFromPrefixes(pieces []*piece) {
	names := map[string]map[string]string{}
	for _, p := range pieces {
		if label := strings.ToLower(p.label()); p.name != "" {
			if names[label] == nil {
				names[label] = map[string]string{}
			}
			names[label][seen.NameKey(p.name)] = p.name
		}
	}
	for _, p := range pieces {
		label := p.label()
		if shown := names[strings.ToLower(label)]; p.name == "" && label != "" && len(shown) <= 1 {
			p.name = label
			for _, name := range shown {
				p.name = name
			}
		}
	}
}

// conflict reports whether the pieces cannot be of one device.
func conflict(pieces []*piece) bool {
	name, nameless := "", false
	for _, p := range pieces {
		if p.name != "" && name != "" && seen.NameKey(p.name) != name {
			return true
		}
		name, nameless = cmp.Or(name, seen.NameKey(p.name)), nameless || p.name == ""
	}
	if !nameless || len(pieces) == 1 {
		return false
	}
	if ranApart(pieces) {
		return true
	}
	saidBy := map[string]*piece{}
	for _, p := range pieces {
		for _, claim := range p.says() {
			if other := saidBy[claim]; other != nil && other != p && (other.name == "" || p.name == "") {
				return true
			}
			saidBy[claim] = p
		}
	}
	return false
}

// key is what sets a piece apart at each step down its path: folders, then its name's first word, then all of it.
func (p *piece) key(depth int) (key string, ok bool) {
	base := filepath.Base(p.file.Name)
	keys := append(slices.Clone(p.folders), word.FindString(base), strings.TrimSuffix(base, filepath.Ext(base)))
	if depth >= len(keys) {
		return "", false
	}
	return keys[depth], true
}

// A pile is the pieces of one device, and the part of their paths that set them apart.
type pile struct {
	pieces []*piece
	key    string
}

// sortOut divides pieces along their paths until no pile holds a conflict.
func sortOut(pieces []*piece, depth int, key string) (piles []pile) {
	if len(pieces) == 0 {
		return nil
	}
	if !conflict(pieces) {
		return []pile{{pieces, key}}
	}
	var order []string
	byKey := map[string][]*piece{}
	for _, p := range pieces {
		own, ok := p.key(depth)
		if !ok {
			piles = append(piles, pile{[]*piece{p}, key})
			continue
		}
		if byKey[own] == nil {
			order = append(order, own)
		}
		byKey[own] = append(byKey[own], p)
	}
	for _, own := range order {
		piles = append(piles, sortOut(byKey[own], depth+1, own)...)
	}
	return piles
}

// mergeByName joins the piles of one name. A nameless pile takes its key as a name, if that is its alone.
func mergeByName(piles []pile) (devices [][]*piece) {
	uses, index := map[string]int{}, map[string]int{}
	for _, pile := range piles {
		uses[seen.NameKey(pile.key)]++
	}
	for _, pile := range piles {
		name := ""
		for _, p := range pile.pieces {
			name = cmp.Or(name, p.name)
		}
		if name == "" && uses[seen.NameKey(pile.key)] == 1 && !notADevice.MatchString(word.FindString(pile.key)) {
			name = pile.key
		}
		pile.pieces[0].name = cmp.Or(pile.pieces[0].name, name)
		if i, exists := index[seen.NameKey(name)]; exists && name != "" {
			devices[i] = append(devices[i], pile.pieces...)
		} else {
			index[seen.NameKey(name)], devices = len(devices), append(devices, pile.pieces)
		}
	}
	return devices
}
