package linux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/fabric/seen"
)

// A Poller reads one host. It is a capture.Poller.
type Poller struct {
	shell shell
	via   capture.Via
	sudo  bool
	// queries are for the names that the host last gave, and missing holds the forms whose tool it lacked since.
	queries []Query
	missing map[string]bool
	rounds  int
}

// Login connects, unless an earlier login still stands.
func (p *Poller) Login(ctx context.Context) error { return p.shell.open(ctx) }

// Close hangs up.
func (p *Poller) Close() error {
	p.shell.close()
	return nil
}

// Poll logs in if need be, and returns one reply for each query.
func (p *Poller) Poll(ctx context.Context, withSettings bool) (replies []capture.Reply, err error) {
	if err := p.Login(ctx); err != nil {
		return nil, err
	}
	if withSettings || p.queries == nil {
		if replies, err = p.learnNames(ctx); err != nil {
			return replies, err
		}
	}
	p.rounds++
	for _, q := range p.queries {
		if q.Setting && !withSettings || q.Large && !withSettings && bits.OnesCount(uint(p.rounds)) > 1 {
			continue
		}
		reply, err := p.ask(ctx, q)
		if q.Large && errors.Is(err, remote.ErrTooLong) { // a host with that many threads still has NICs to read
			reply.Unknown, err = "it is longer than "+remote.ReplyLimit.Short(), p.Login(ctx)
		}
		if err != nil {
			return replies, err
		}
		replies = append(replies, reply)
	}
	if !slices.ContainsFunc(replies, func(r capture.Reply) bool { return r.Unknown == "" }) {
		return replies, fmt.Errorf("it answered no command: for `%s`, %s", replies[0].Command, replies[0].Unknown)
	}
	return replies, nil
}

func (p *Poller) learnNames(ctx context.Context) (replies []capture.Reply, err error) {
	p.missing = map[string]bool{}
	for _, q := range []Query{rdmaLinks, ipLinks} {
		reply, err := p.ask(ctx, q)
		if err != nil {
			return replies, err
		}
		replies = append(replies, reply)
	}
	names, leftOut := findNames(replies[0].Text, replies[1].Text)
	if leftOut != "" {
		replies = append(replies, capture.Reply{Via: p.via, Command: portCounters.Forms[0], At: time.Now(), Unknown: leftOut})
	}
	p.queries = expand(names, p.sudo)
	return replies, nil
}

const (
	notFound     = 127 // a shell's exit status
	notInstalled = "the tool is not installed"
)

// ask returns the reply to the first form that is answered, or else the failure that says most.
func (p *Poller) ask(ctx context.Context, q Query) (capture.Reply, error) {
	failure := capture.Reply{Via: p.via, Command: q.Forms[0], At: time.Now(), Unknown: notInstalled}
	for _, form := range q.Forms {
		if p.missing[form] {
			continue
		}
		sent := time.Now()
		result, err := p.shell.run(ctx, form)
		if err != nil {
			return failure, err
		}
		reply := capture.Reply{Via: p.via, Command: form, At: sent.Add(time.Since(sent) / 2), Unknown: whyUnknown(form, result)}
		switch {
		case reply.Unknown == "":
			if reply.Text = result.Stdout.String(); strings.Contains(form, kernelArguments) {
				reply.Text = seen.HideCredentials(reply.Text)
			}
			return reply, nil
		case reply.Unknown == notInstalled:
			p.missing[form] = true
		case failure.Unknown == notInstalled:
			failure = reply
		}
	}
	return failure, nil
}

func whyUnknown(form string, result *remote.Result) string {
	out, complaint := strings.TrimSpace(result.Stdout.String()), strings.TrimSpace(result.Stderr.String())
	isGrep := strings.Contains(form, "grep -") || strings.HasPrefix(form, "find ")
	switch {
	case out != "" && (result.Status == 0 || isGrep && result.Status <= 2): // grep or find could read only some of the files
		return ""
	case result.Status == notFound || strings.HasSuffix(strings.ToLower(strings.TrimSuffix(complaint, ".")), "command not found"): // sudo and csh exit with 1
		return notInstalled
	case out+complaint != "":
		return "it failed: " + remote.Excerpt(cmp.Or(complaint, out))
	case isGrep:
		return "the files are empty, absent or closed to this account"
	}
	return "it printed nothing"
}
