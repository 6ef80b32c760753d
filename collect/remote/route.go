package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/collect/secret"
)

const mostJumps = 8

// A hop is a jump host or the device, with all that Options and ssh_config say of it.
type hop struct {
	host, port, user     string
	isJump, legacy       bool
	password, passphrase secret.Text
	keyFiles             []string
	keyNamed             bool // Options name the first of keyFiles, so it must be usable
	onlyKeyFiles         bool
	agentSocket          string
	knownHosts           []string
	keyAlias             string
	leftOut              string
	turn                 func(context.Context) (func(error), error)
}

func (h *hop) address() string { return net.JoinHostPort(h.host, h.port) }

func (h *hop) String() string {
	if h.isJump {
		return "jump host " + h.user + "@" + h.address()
	}
	return h.user + "@" + h.address()
}

// route returns the jump hosts in order, and then the device.
func (d *Dialer) route(o Options) ([]*hop, error) {
	if _, err := os.Stat(d.inSSHFolder("config")); err == nil && o.Config == "" {
		o.Config = d.inSSHFolder("config")
	}
	var route []*hop
	for len(route) <= mostJumps {
		c := &hostConfig{alias: o.Address, said: map[string][]directive{}}
		if o.Config != "" {
			if err := d.applyConfig(c, []string{o.Config}); err != nil {
				return nil, err
			}
		}
		h, err := d.hop(o, c, route != nil)
		if err != nil {
			return nil, err
		}
		route = slices.Insert(route, 0, h)
		proxy := c.first("proxyjump")
		jumps := cmp.Or(o.Jump, d.expand(proxy.args[0], c, h))
		switch {
		case jumps == "" || strings.EqualFold(jumps, "none"):
			return route, nil
		case o.Jump == "" && proxy.keyword == "proxycommand":
			return nil, fmt.Errorf("%s: rocelab never runs a ProxyCommand: use ProxyJump, or jump in the inventory (jump: none connects directly)", proxy.at)
		}
		if o, err = lastJump(o, jumps); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("more than %d jump hosts, as when the ProxyJump of %s applies to itself", mostJumps, o.Address)
}

// lastJump turns a host's options into those of the jump host just before it.
func lastJump(o Options, jumps string) (Options, error) {
	earlier, last, chained := strings.CutLast(jumps, ",")
	if !chained {
		earlier, last = "", jumps
	}
	user, host, named := strings.CutLast(strings.TrimPrefix(strings.TrimSpace(last), "ssh://"), "@")
	if !named {
		user, host = "", user
	}
	parsed, err := url.Parse("ssh://" + host)
	if err != nil || parsed.Hostname() == "" || parsed.Host != host || strings.Contains(user, ":") {
		return o, errors.New("a jump host is not written as [user@]host[:port]") // it may hold a password, so it is not quoted
	}
	o.Address, o.Username, o.Jump, o.Password = parsed.Hostname(), user, earlier, secret.Text{}
	o.Port, _ = strconv.Atoi(parsed.Port()) // zero if there is none
	return o, nil
}

func (d *Dialer) hop(o Options, c *hostConfig, isJump bool) (*hop, error) {
	h := &hop{
		host: c.hostName(), port: cmp.Or(c.value("port"), "22"), user: cmp.Or(o.Username, c.value("user"), d.User),
		isJump: isJump, legacy: o.LegacyAlgorithms, password: o.Password, passphrase: o.Passphrase,
		keyNamed: o.KeyFile != "" && !isJump, agentSocket: d.AgentSocket, keyAlias: c.value("hostkeyalias"), leftOut: c.leftOut,
	}
	if o.Port != 0 {
		h.port = strconv.Itoa(o.Port)
	} else if port, err := strconv.ParseUint(h.port, 10, 16); err != nil || port == 0 {
		return nil, fmt.Errorf("%s: the port %q is not a number from 1 to 65535", c.first("port").at, h.port)
	}
	if h.user == "" {
		return nil, fmt.Errorf("no username is given for %s", o.Address)
	}
	switch socket := c.value("identityagent"); socket {
	case "", "SSH_AUTH_SOCK", "$SSH_AUTH_SOCK":
	case "none":
		h.agentSocket = ""
	default:
		h.agentSocket = d.expand(socket, c, h)
	}

	h.onlyKeyFiles = h.keyNamed || strings.EqualFold(c.value("identitiesonly"), "yes")
	if !h.keyNamed {
		for _, line := range c.said["identityfile"] {
			h.keyFiles = append(h.keyFiles, d.expand(line.args[0], c, h))
		}
	}
	if o.KeyFile != "" {
		h.keyFiles = append(h.keyFiles, o.KeyFile)
	}

	h.knownHosts = []string{o.KnownHosts}
	if o.KnownHosts == "" || isJump {
		for _, file := range c.first("userknownhostsfile").args {
			h.knownHosts = append(h.knownHosts, cmp.Or(d.expand(file, c, h), d.inSSHFolder("known_hosts")))
		}
		h.knownHosts = append(h.knownHosts, d.GlobalKnownHosts)
	}
	h.knownHosts = slices.DeleteFunc(h.knownHosts, func(file string) bool { return file == "" || file == "none" || file == os.DevNull })
	return h, nil
}

// expand fills in the tokens of ssh_config(5).
func (d *Dialer) expand(value string, c *hostConfig, h *hop) string {
	if strings.Contains(value, "%") {
		value = strings.NewReplacer("%%", "%", "%d", d.Home, "%u", d.User, "%n", c.alias, "%h", h.host, "%p", h.port, "%r", h.user).Replace(value)
	}
	return d.underHome(value)
}
