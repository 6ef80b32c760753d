package check

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/audit"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/finding"
	"github.com/rocelab/rocelab/fabric/source"
)

// A waiver accepts one rule's findings, everywhere or only where all its limits match.
type waiver struct {
	at                       source.Position
	target                   string // the rule and its limits, as typed
	rule, reason             string
	device, port, file, line string
	waived                   []audit.Claim
}

const (
	mostWaivers = 10_000
	waiverForm  = `write RULE [device=NAME] [port=NAME] [file=NAME] [line=NUMBER or "TEXT"]: REASON`
	limitSyntax = `\s+(\w+)=("[^"]*"|[^\s"]*[^\s":])`
)

var (
	waiverLine  = regexp.MustCompile(`^(([\w-]+)(?:` + limitSyntax + `)*)\s*(?::(.*))?$`)
	waiverLimit = regexp.MustCompile(limitSyntax)
)

func readWaivers(files, typed []string) (waivers []*waiver, err error) {
	const mostFaults = 100
	var faults []error
	add := func(line string, at source.Position) {
		if w, err := parseWaiver(strings.TrimSpace(line), at); err == nil {
			waivers = append(waivers, w)
		} else if len(faults) < mostFaults {
			faults = append(faults, err)
		}
	}
	for _, path := range files {
		file, err := text.Read(path)
		if err != nil {
			faults = append(faults, err)
		}
		at := source.Position{File: path}
		for line := range strings.Lines(file.Text) {
			if at.Line++; len(waivers) >= mostWaivers || len(faults) >= mostFaults {
				return nil, errors.Join(append(faults, source.Problemf(at, "too many waivers, or faults in them: give at most %d", mostWaivers))...)
			}
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				add(line, at)
			}
		}
	}
	for _, line := range typed {
		add(line, source.Position{File: "--waive"})
	}
	return waivers, errors.Join(faults...)
}

func parseWaiver(line string, at source.Position) (*waiver, error) {
	parts := waiverLine.FindStringSubmatch(line)
	if parts == nil {
		return nil, source.Problemf(at, "this is not a waiver: %s", waiverForm)
	}
	w := &waiver{at: at, target: parts[1], rule: strings.ToLower(parts[2]), reason: strings.TrimSpace(parts[len(parts)-1])}
	var rules []string
	for _, rule := range audit.Rules {
		rules = append(rules, rule.Name)
	}
	if !slices.Contains(rules, w.rule) {
		return nil, source.Problemf(at, "there is no rule %.40q: %s", w.rule, source.Suggest(w.rule, rules))
	}
	if w.reason == "" {
		return nil, source.Problemf(at, "the waiver of %s gives no reason: add one after a colon", w.rule)
	}
	limits := map[string]*string{"device": &w.device, "port": &w.port, "file": &w.file, "line": &w.line}
	for _, pair := range waiverLimit.FindAllStringSubmatch(w.target, -1) {
		limit, value := limits[strings.ToLower(pair[1])], strings.TrimSpace(strings.Trim(pair[2], `"`))
		if limit == nil || *limit != "" || value == "" {
			return nil, source.Problemf(at, "%.40s is unknown, repeated or empty: %s", pair[1], waiverForm)
		}
		*limit = value
	}
	return w, nil
}

// split divides a claim into the part that the waiver covers and the part that stands. Either may be nil.
func (w *waiver) split(c audit.Claim) (waived, stands *audit.Claim) {
	if c.Rule != w.rule || c.Verdict == finding.Pass || w.file+w.line != "" && !slices.ContainsFunc(c.Evidence, w.cites) {
		return nil, &c
	}
	if w.device+w.port == "" || c.Peer != (audit.Place{}) && w.covers(c.Peer) {
		return &c, nil
	}
	inside, outside := c, c
	inside.Places = slices.DeleteFunc(slices.Clone(c.Places), func(p audit.Place) bool { return !w.covers(p) })
	outside.Places = slices.DeleteFunc(slices.Clone(c.Places), w.covers)
	switch {
	case len(inside.Places) == 0:
		return nil, &c
	case len(outside.Places) == 0:
		return &c, nil
	}
	return &inside, &outside
}

func (w *waiver) covers(p audit.Place) bool {
	return strings.EqualFold(cmp.Or(w.device, p.Device), p.Device) && (w.port == "" || audit.SamePort(w.port, p.Port))
}

func (w *waiver) cites(e finding.Evidence) bool {
	path := "/" + filepath.ToSlash(filepath.Clean(e.At.File))
	if w.file != "" && !strings.HasSuffix(path, "/"+filepath.ToSlash(filepath.Clean(w.file))) {
		return false
	}
	if number, err := strconv.Atoi(w.line); err == nil {
		return number == e.At.Line && number > 0
	}
	// Whole words only, so that "mtu 15" does not cover "mtu 1500".
	return w.line == "" || strings.HasPrefix(words(e.Text), words(w.line))
}

func words(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), " ") + " " }
