package lspci

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A field is found by its own words, not by its indentation or the line above, which grep and mail remove.
type field struct {
	hint    string // text that every match has
	pattern *regexp.Regexp
	// alone is true of the fields that are worth having without a heading.
	alone bool
	read  func(r *reader, d *seen.PCIDevice, m []string)
}

const speedAndWidth = `Speed\s+(\S+?)\s*(\(\w+\))?,\s+Width\s+x(\d+)\s*(\(\w+\))?`

var fields = []field{
	{"LnkCap:", regexp.MustCompile(`LnkCap:\s*(?:Port #\d+,\s+)?(?:Supported )?` + speedAndWidth), true, func(r *reader, d *seen.PCIDevice, m []string) {
		d.Capable = r.link(m[1], m[3])
	}},
	{"LnkSta:", regexp.MustCompile(`LnkSta:\s*` + speedAndWidth), true, func(r *reader, d *seen.PCIDevice, m []string) {
		if d.Trained = r.link(m[1], m[3]); d.Trained.Known && strings.Contains(m[0], "(downgraded)") {
			d.Downgraded = seen.Shown(true, r.at)
		}
		d.Virtual = d.Virtual || m[3] == "0" && d.DoesRDMA() // a card that answers has a link, unless it is virtual
	}},
	{"DevCap:", regexp.MustCompile(`DevCap:\s*MaxPayload (\d+) bytes`), true, func(r *reader, d *seen.PCIDevice, m []string) {
		d.MostPayload = r.size(m[1])
	}},
	{"MaxReadReq", regexp.MustCompile(`MaxPayload (\d+) bytes,\s+MaxReadReq (\d+) bytes`), true, func(r *reader, d *seen.PCIDevice, m []string) {
		d.Payload, d.ReadRequest = r.size(m[1]), r.size(m[2])
	}},
	{"RlxdOrd", regexp.MustCompile(`RlxdOrd([+-])`), false, func(r *reader, d *seen.PCIDevice, m []string) {
		d.MayRelax = seen.Shown(m[1] == "+", r.at)
	}},
	{"ACSCtl:", regexp.MustCompile(`ACSCtl:.{0,40}?ReqRedir([+-])\s+CmpltRedir([+-])`), false, func(r *reader, d *seen.PCIDevice, m []string) {
		d.Redirects = seen.Shown(m[1]+m[2] != "--", r.at)
	}},
	{"NUMA node", regexp.MustCompile(`(?:NUMA node:|, NUMA node) (\d{1,4})\b`), false, func(r *reader, d *seen.PCIDevice, m []string) {
		node, _ := strconv.Atoi(m[1])
		d.NUMANode = seen.Shown(node, r.at)
	}},
	{"secondary=", regexp.MustCompile(`Bus: primary=[0-9a-f]{2}, secondary=([0-9a-f]{2})`), false, func(r *reader, d *seen.PCIDevice, m []string) {
		if domain, _, _ := strings.Cut(d.Address, ":"); m[1] != "00" { // that of a bridge which has been given no bus
			r.bridges[domain+":"+m[1]] = d.Address
		}
	}},
	{"driver in use", regexp.MustCompile(`Kernel driver in use: ([\w-]+)`), false, func(_ *reader, d *seen.PCIDevice, m []string) { d.Driver = m[1] }},
	{"access denied", regexp.MustCompile(`Capabilities: <access denied>`), false, func(_ *reader, d *seen.PCIDevice, _ []string) { d.Denied = true }},
}

// fields reads what a piece of a line says of the current device. A field that comes again is another
// device's, whose heading grep has left out.
func (r *reader) fields(piece string) {
	for _, f := range fields {
		if !strings.Contains(piece, f.hint) {
			continue
		}
		m := f.pattern.FindStringSubmatch(piece)
		isNew := r.device == nil || r.said[f.hint]
		if m == nil || isNew && !f.alone {
			continue
		}
		if isNew {
			r.open(r.asked)
		}
		r.said[f.hint] = true
		f.read(r, r.device, m)
	}
}

// link is unknown for a slot that is empty, and for a speed that this lspci is too old to name.
func (r *reader) link(speed, width string) seen.Fact[pcie.Link] {
	lanes, _ := strconv.Atoi(width)
	if link := pcie.LinkAt(strings.TrimSuffix(speed, "GT/s"), lanes); link.IsValid() {
		return seen.Shown(link, r.at)
	}
	return seen.Fact[pcie.Link]{}
}

func (r *reader) size(digits string) seen.Fact[unit.Bytes] {
	if n, _ := strconv.Atoi(digits); n >= 128 && n <= 4096 && n&(n-1) == 0 {
		return seen.Shown(unit.Bytes(n), r.at)
	}
	return seen.Fact[unit.Bytes]{}
}
