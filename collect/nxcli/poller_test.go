package nxcli_test

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rocelab/rocelab/collect/nxcli"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
)

func TestOnlyReadCommandsAreTyped(t *testing.T) {
	reads := regexp.MustCompile(`^(show [a-z -]+( \| json)?|terminal (length|width) \d+)$`)
	var typed []string
	for _, model := range []string{"Nexus9000 C9336C-FX2", "Nexus 5624Q"} {
		f := newFake(model)
		f.prompt = "leaf1> " // a driver that wants privilege would type enable here
		f.replies[showPFC] += "Ethernet1/2;reload On On (8) 0 0\nconfigure terminal\n"
		p := f.start(t)
		sshtest.Poll(t, p, true)
		if err := p.Close(); err != nil {
			t.Error(err)
		}
		typed = append(typed, f.commands()...)
	}
	listed := nxcli.Commands()
	slices.Sort(typed)
	if slices.Sort(listed); !slices.Equal(slices.Compact(typed), listed) {
		t.Errorf("typed %q, but listed %q", typed, listed)
	}
	for _, command := range listed {
		if !reads.MatchString(command) {
			t.Errorf("%q is no read command", command)
		}
	}
}

func TestCommandsSuitThePlatform(t *testing.T) {
	for model, is5000 := range map[string]bool{"Nexus 5624Q": true, "Nexus5548": true, "Nexus 6001": true, "Nexus3000 C3232C": false, "Nexus9000 C9508": false} {
		f := newFake(model)
		sshtest.Poll(t, f.start(t), false)
		typed := f.commands()
		if slices.Contains(typed, "show hardware profile buffer monitor all") != is5000 || slices.Contains(typed, "show queuing | json") == is5000 ||
			slices.Contains(typed, nxcli.ShowConfig) {
			t.Errorf("%s was asked %q", model, typed)
		}
	}
}

func TestJSONFallsBackToTextOnce(t *testing.T) {
	f := newFake("Nexus9000")
	f.replies["show queuing | json"] = `{"TABLE_module": {"ROW_queuing_interface": "ERROR: not supported"}}` + "\n"
	f.replies["show interface"] = "Ethernet1/1 is up\n" + strings.Repeat("  Description: % Invalid command\nERROR: not supported\n", 20)
	f.replies["show interface counters errors | json"] = `{"TABLE_interface": {"eth_fcs_err": ` + "\n"
	f.replies["show interface counters errors"] = "Port Align-Err\n"
	f.replies["show hardware internal buffer info pkt-stats | json"] = `{"TABLE_of_a_later_release": {}}` + "\n"
	f.replies["show hardware internal buffer info pkt-stats"] = "slot 1\n"
	p := f.start(t)
	for range 2 {
		got := sshtest.Poll(t, p, false)
		for _, command := range []string{"show queuing | json", "show interface", "show interface counters errors", "show hardware internal buffer info pkt-stats"} {
			if got[command].Text != f.replies[command] {
				t.Errorf("%s gave %+v", command, got[command])
			}
		}
		if why := got["show queuing pfc-queue detail"].Unknown; why != `the switch does not have it: "% Invalid command at '^' marker."` {
			t.Errorf("the reason is %s", why)
		}
	}
	typed := strings.Join(f.commands(), "\n") + "\n"
	if strings.Count(typed, "show interface | json\n") != 1 || strings.Contains(typed, "show queuing\n") || f.Connections() != 1 {
		t.Errorf("over %d connections it typed\n%s", f.Connections(), typed)
	}
}

func TestReadOnlyAccount(t *testing.T) {
	for _, refusal := range []string{
		denied, "Error: AAA authorization failed AAA_AUTHOR_STATUS_METHOD=16(0x10)\n",
		"\n!Command: show running-config\nversion 9.3(8)\n",
	} {
		f := newFake("Nexus9000")
		f.replies[nxcli.ShowConfig], f.replies["show policy-map"] = refusal, "  Type qos policy-maps\n"
		got := sshtest.Poll(t, f.start(t), true)
		if !strings.HasPrefix(got[nxcli.ShowConfig].Unknown, "the account") || got["show policy-map"].Text == "" {
			t.Errorf("after %q: %+v", refusal, got)
		}
	}
}

const qosLines = `class-map type qos match-all roce
  match dscp 26
policy-map type qos classify
  class roce
  set qos-group 3
`

func TestNoSecretIsKept(t *testing.T) {
	secrets := []string{
		"username admin password 5 $5$SECRET role network-admin", "username ops sshkey ssh-rsa SECRET",
		"snmp-server community SECRET group network-operator", "snmp-server user a auth md5 0xSECRET priv 0xSECRET localizedkey",
		`tacacs-server host 192.0.2.1 key 7 "SECRET"`, "ntp authentication-key 1 md5 SECRET 7", "enable secret 5 SECRET",
		"key chain k\n  key 1\n    key-string 7 SECRET", "router bgp 1\n  neighbor 192.0.2.2\n    password 3 SECRET",
		"route-map m permit 10\n  match community SECRET\n  set community SECRET",
		"banner motd ^\nclass-map SECRET\nhostname SECRET\n^", "a-future-command token SECRET",
		"interface Ethernet1/9\n  description SECRET\n  ip ospf authentication-key 3 SECRET\n  hsrp 1\n    authentication text SECRET",
	}
	config := "\n!Command: show running-config\nversion 9.3(8) Bios:version 05.45\nhostname leaf1\n"
	for _, secret := range secrets { // each follows an open QoS block
		config += qosLines + secret + "\n"
	}
	f := newFake("Nexus9000")
	f.replies[nxcli.ShowConfig] = config + "interface Ethernet1/1\n  priority-flow-control mode on\n"
	got := sshtest.Poll(t, f.start(t), true)
	if strings.Contains(fmt.Sprint(got), "SECRET") {
		t.Errorf("a secret is in %v", got)
	}
	for _, kept := range []string{"hostname leaf1\n", "version 9.3(8)", qosLines, "interface Ethernet1/1\n  priority-flow-control mode on\n"} {
		if !strings.Contains(got[nxcli.ShowConfig].Text, kept) {
			t.Errorf("the config lacks %q:\n%s", kept, got[nxcli.ShowConfig].Text)
		}
	}
	if slices.Contains(f.commands(), "show policy-map") {
		t.Error("it asked for a stand-in for a config that it has")
	}

	ctx, cancel := context.WithCancel(t.Context())
	f = newFake("Nexus9000")
	f.misbehave = func(screen io.Writer, command string) {
		if command == nxcli.ShowConfig {
			fmt.Fprint(screen, config)
			time.AfterFunc(20*time.Millisecond, cancel)
			<-t.Context().Done()
		}
	}
	if replies, err := f.start(t).Poll(ctx, true); err == nil || strings.Contains(fmt.Sprint(replies, err), "SECRET") {
		t.Errorf("half a config gave %v, %v", replies, err)
	}
}

func TestAwkwardTerminals(t *testing.T) {
	table := strings.Repeat("  Ethernet1/1 On On (8) 3 4\n", 6)
	for name, adjust := range map[string]func(*fake){
		"banner":      func(f *fake) { f.banner = "#####\r\nERROR: keep out\r\nother#\r\nterminal length 0\r\n" },
		"stale":       func(f *fake) { f.banner = "leaf1# \r\nleaf1# \r\n" },
		"maintenance": func(f *fake) { f.prompt = "\rleaf-1.dc_2(maint-mode)# " },
		"pager":       func(f *fake) { f.pageLines, f.replies["terminal length 0"] = 2, denied },
		"last page":   func(f *fake) { f.pageLines = 6 },
	} {
		f := newFake("Nexus9000")
		f.replies[showPFC] = table
		adjust(f)
		if got := sshtest.Poll(t, f.start(t), false); got[showPFC].Text != table || got[nxcli.ShowVersion].Text != version("Nexus9000") {
			t.Errorf("%s: got %q and %q", name, got[showPFC].Text, got[nxcli.ShowVersion].Text)
		}
	}
}

func TestSlowReplyIsNotEndedEarly(t *testing.T) {
	parts := []string{"Port\nQoS-Group#", "\nspine1# ", "\nSystem Name: leaf1# ", "\n"}
	f := newFake("Nexus9000")
	f.misbehave = func(screen io.Writer, command string) {
		for _, part := range parts {
			if command == showPFC {
				fmt.Fprint(screen, part)
				time.Sleep(20 * time.Millisecond)
			}
		}
	}
	if got := sshtest.Poll(t, f.start(t), false)[showPFC].Text; got != strings.Join(parts, "")+f.replies[showPFC] {
		t.Errorf("got %q", got)
	}
}

func TestFaultsAreBoundedAndTheNextRoundRecovers(t *testing.T) {
	const faulty = "show queuing | json"
	for want, fault := range map[string]func(*fake, io.Writer){
		"timed out waiting for the reply to `show queuing | json`":         func(*fake, io.Writer) { <-t.Context().Done() },
		"the connection was cut during the reply to `show queuing | json`": func(f *fake, _ io.Writer) { f.Cut() },
		"the reply to `show queuing | json` is longer than 32MB": func(_ *fake, screen io.Writer) {
			for block, err := []byte(strings.Repeat("\r", 1<<20)), error(nil); err == nil; {
				_, err = screen.Write(block)
			}
		},
	} {
		ctx, expire := context.WithCancel(t.Context())
		f := newFake("Nexus9000")
		f.misbehave = func(screen io.Writer, command string) {
			if command == faulty && f.Connections() == 1 {
				if fmt.Fprint(screen, `{"TABLE_module": `); strings.HasPrefix(want, "timed out") {
					expire()
				}
				fault(f, screen)
			}
		}
		p := f.start(t)
		replies, err := p.Poll(expiring{ctx}, false)
		if err == nil || !strings.Contains(err.Error(), want) || len(replies) != 2 || replies[1].Text != f.replies[showPFC] {
			t.Errorf("got %v and %v, want two replies and: %s", replies, err, want)
		}
		if sshtest.Poll(t, p, false); f.Connections() != 2 {
			t.Errorf("%d connections after: %s", f.Connections(), want)
		}
		expire()
	}
}

// expiring reaches its deadline when it is cancelled, so that a slow machine cannot make it do so early.
type expiring struct{ context.Context }

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestOtherDevicesAreNamed(t *testing.T) {
	f := newFake("")
	f.replies[nxcli.ShowVersion] = "Arista DCS-7060CX-32S\n"
	if _, err := f.start(t).Poll(t.Context(), true); err == nil || !strings.Contains(err.Error(), "does not run NX-OS") || len(f.commands()) != 3 {
		t.Errorf("got %v after %q", err, f.commands())
	}

	f = newFake("Nexus9000")
	f.replies[showPFC] = denied
	if _, err := f.start(t).Poll(t.Context(), false); err == nil || !strings.Contains(err.Error(), "gave no counters") {
		t.Errorf("got %v", err)
	}

	// Nothing is typed at a prompt that is not a switch's, least of all one for a new password.
	f = newFake("")
	f.prompt = "You must change your password\r\nNew password: "
	p := f.start(t)
	for patience := 50 * time.Millisecond; ; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		err := p.Login(ctx)
		if cancel(); err == nil || len(f.commands()) > 0 || patience > 20*time.Second {
			t.Fatalf("got %v after %q", err, f.commands())
		}
		if strings.Contains(err.Error(), `an NX-OS prompt: context deadline exceeded; its last line was "New password:"`) {
			break
		}
		p = nxcli.New(new(remote.Dialer), f.Options)
	}
}
