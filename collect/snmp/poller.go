package snmp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gosnmp/gosnmp"
	"golang.org/x/sync/errgroup"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
)

// Options say how to ask one agent: with v3 if there is a User, and otherwise with v2c.
type Options struct {
	Host      string
	Port      int // 161 if zero
	Community secret.Text

	User string
	// The passwords that are set choose the security level. The protocols are sha and aes if empty.
	AuthProtocol, PrivProtocol string
	AuthPassword, PrivPassword secret.Text

	// Timeout is how long the first of a request's three tries waits, a second if zero. Each doubles it.
	Timeout time.Duration
}

const (
	walksAtOnce = 4
	// regrowAfter is how many rounds a smaller request size is kept, as chance losses may have caused it.
	regrowAfter = 32
)

// A Poller is a capture.Poller that sends only Get and GetBulk. It holds no socket between rounds.
type Poller struct {
	options  Options
	name     string // of the agent, for errors
	isIn     bool
	learned  gosnmp.SnmpV3SecurityParameters
	rejected error
	rounds   int
	sizes    []int // for each of walked
}

// NewPoller sends nothing yet.
func NewPoller(o Options) *Poller {
	o.Port, o.Timeout = cmp.Or(o.Port, 161), cmp.Or(o.Timeout, time.Second)
	return &Poller{options: o, name: net.JoinHostPort(o.Host, strconv.Itoa(o.Port)), sizes: make([]int, len(walked))}
}

// Requests lists, a line for each object, all that a round asks for.
func Requests(withSettings bool) (lines []string) {
	for _, c := range system.columns() {
		lines = append(lines, fmt.Sprintf("get %s.0 (%s)", columns[c].oid, columns[c].name))
	}
	for _, part := range parts(withSettings) {
		for _, c := range part.columns() {
			lines = append(lines, fmt.Sprintf("getbulk %s (%s)", columns[c].oid, columns[c].name))
		}
	}
	return lines
}

// parts is a prefix of walked.
func parts(withSettings bool) []part {
	return slices.DeleteFunc(slices.Clone(walked), func(p part) bool { return p.isSetting && !withSettings })
}

// Login proves the credentials with one Get.
func (p *Poller) Login(ctx context.Context) error {
	if p.isIn {
		return nil
	}
	_, err := p.greet(ctx)
	return err
}

// Close has nothing to do.
func (p *Poller) Close() error { return nil }

// greet reads the system group. It starts each round alone, so that wrong credentials are sent only once.
func (p *Poller) greet(ctx context.Context) (capture.Reply, error) {
	if p.rejected != nil {
		return capture.Reply{}, p.rejected
	}
	reply, err := p.getSystem(ctx)
	if p.isIn = err == nil; err != nil {
		p.learned, err = nil, fmt.Errorf("SNMP to %s: %w", p.name, err) // a new agent may have another engine ID
	}
	if errors.Is(err, capture.ErrRejected) {
		p.rejected = err
	}
	return reply, err
}

func (p *Poller) getSystem(ctx context.Context) (capture.Reply, error) {
	s, err := p.options.open(ctx, p.learned)
	if err != nil {
		return capture.Reply{}, err
	}
	defer s.close()
	asked, oids, sent := system.columns(), []string{}, time.Time{}
	for _, c := range asked {
		oids = append(oids, columns[c].oid+".0")
	}
	answer, err := s.ask(func(bool) (*gosnmp.SnmpPacket, error) {
		sent = time.Now()
		return s.client.Get(oids)
	})
	switch {
	case errors.Is(err, errLost) && !p.isIn && !errors.Is(err, context.Canceled):
		return capture.Reply{}, fmt.Errorf("%w: %s", err, p.whySilent(s.socket.isHeard))
	case err != nil:
		return capture.Reply{}, err
	case answer.Error == gosnmp.AuthorizationError:
		return capture.Reply{}, fmt.Errorf("%w: the account may read nothing at this security level", capture.ErrRejected)
	case answer.Error != gosnmp.NoError || len(answer.Variables) != len(asked):
		return capture.Reply{}, fmt.Errorf("the agent answers %s when asked for its name and uptime", describe(answer))
	}
	// A name with several addresses must lead to the same agent in each walk.
	p.options.Host, _, _ = net.SplitHostPort(s.socket.RemoteAddr().String())
	p.learned = s.client.SecurityParameters
	var lines []byte
	for i, v := range answer.Variables {
		if suffix, ok := asked[i].below(v.Name); ok {
			lines = appendValue(lines, asked[i], suffix, v)
		}
	}
	return system.reply(sent, string(lines)), nil
}

func (p *Poller) whySilent(isHeard bool) string {
	switch {
	case p.options.User == "":
		return "an agent ignores a wrong community, so check that, then the address and the switch's SNMP access list"
	case isHeard:
		return "the agent is there but ignores this user's requests, as it does if the priv_password or priv_protocol is wrong"
	default:
		return "check the address, the switch's SNMP access list, and that it has v3 on"
	}
}

// reply is dated halfway through its walk.
func (p part) reply(start time.Time, lines string) capture.Reply {
	reply := capture.Reply{Via: capture.SNMP, Command: p.command(), At: start.Add(time.Since(start) / 2), Text: lines}
	if lines == "" {
		reply.Unknown = "the agent has no values from " + string(p.mib) + ", or hides them from this account"
	}
	return reply
}

// Poll returns a reply for each part of a MIB. One that the agent lacks or forbids is Unknown. One whose walk
// fails is Unknown too, as a part of a table would give wrong sums, and the error says why.
func (p *Poller) Poll(ctx context.Context, withSettings bool) ([]capture.Reply, error) {
	greeting, err := p.greet(ctx)
	if err != nil {
		return nil, err
	}
	if p.rounds++; p.rounds%regrowAfter == 0 {
		clear(p.sizes)
	}
	asked := parts(withSettings)
	replies, faults := make([]capture.Reply, len(asked)), make([]error, len(asked))
	var walks errgroup.Group
	walks.SetLimit(walksAtOnce)
	for i, part := range asked {
		walks.Go(func() error {
			replies[i], faults[i] = p.walk(ctx, part, &p.sizes[i])
			return nil
		})
	}
	_ = walks.Wait() // the errors are in faults
	if !strings.Contains(replies[slices.Index(asked, naming)].Text, columns[ifDescr].oid+".") {
		for i, part := range asked {
			if replies[i].Text != "" && part.mib != entityMIB {
				replies[i].Text, replies[i].Unknown = "", "without ifDescr from "+string(interfaceMIB)+", its ports have no names"
			}
		}
	}
	return append([]capture.Reply{greeting}, replies...), p.sumUp(faults)
}

func (p *Poller) walk(ctx context.Context, asked part, size *int) (capture.Reply, error) {
	start, lines := time.Now(), ""
	s, err := p.options.open(ctx, p.learned)
	if err == nil {
		defer s.close()
		w := walk{session: s, size: cmp.Or(*size, fullSize)}
		if lines, err = w.run(asked.columns()); err == nil {
			*size = w.size
		}
	}
	reply := asked.reply(start, lines)
	if err != nil {
		reply.Unknown = err.Error()
	}
	if errors.Is(err, errForbidden) {
		return reply, nil
	}
	return reply, err
}

// sumUp gives one cause, a rejection if there is one. Each reply has its own.
func (p *Poller) sumUp(faults []error) (err error) {
	for i, fault := range faults {
		if isRejection := errors.Is(fault, capture.ErrRejected); fault != nil && (err == nil || isRejection) {
			if err = fmt.Errorf("SNMP to %s, walking %s: %w", p.name, walked[i].mib, fault); isRejection {
				p.rejected, p.isIn = err, false
			}
		}
	}
	return err
}
