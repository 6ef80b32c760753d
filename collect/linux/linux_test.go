package linux_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/linux"
	"github.com/rocelab/rocelab/collect/nic"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/remote/sshtest"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/seen"
)

const oneLink = "link mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth2 \n"

// An answer is what a fake host gives. It lacks any other tool.
type answer struct {
	out, complaint string
	status         int
}

func serve(t *testing.T, answers map[string]answer, sudo bool) (p *linux.Poller, ran func() []string) {
	t.Helper()
	var mu sync.Mutex
	var lines []string
	s := sshtest.Serve(t, sshtest.Device{Session: func(channel ssh.Channel, line string) int {
		mu.Lock()
		defer mu.Unlock()
		lines = append(lines, line)
		a, known := answers[line]
		if !known {
			return 127
		}
		fmt.Fprint(channel, a.out)
		fmt.Fprint(channel.Stderr(), a.complaint)
		return a.status
	}})
	p = linux.Over(new(remote.Dialer), s.Options, sudo)
	t.Cleanup(func() { _ = p.Close() })
	return p, func() (since []string) {
		mu.Lock()
		defer mu.Unlock()
		since, lines = lines, nil
		return since
	}
}

func TestOnlyReadCommandsAreRun(t *testing.T) {
	reads := regexp.MustCompile(`^(sudo -n )?(/usr/sbin/)?((rdma|ip) link show|ibdev2netdev|ibv_devinfo|cat /proc/\w+|ethtool( -[Sia])? eth2|` +
		`mlnx_qos -i eth2|dcb (pfc|-N app) show dev eth2|(mlx|mst)config -d mlx5_0 -e query|` +
		`grep (-rsH \.( -m 12)?|-sHE '[^']+')( /(sys|proc)/[][\w/*-]+)+( --(include|exclude-dir)=('[][\w*]+'|[\w.]+))*|` +
		`find /sys/devices -type l '\(' -name \w+( -o -name \w+)* '\)' -printf '[^']+')$`)
	secrets := regexp.MustCompile(`environ|/proc/[^ /]+/.*cmdline| /proc/?( |$)`)
	for _, sudo := range []bool{false, true} {
		p, ran := serve(t, map[string]answer{"ibdev2netdev": {out: "mlx5_0 port 1 ==> eth2 (Up)\n"}}, sudo)
		sshtest.Poll(t, p, true)
		listed := strings.NewReplacer(linux.EachInterface, "eth2", linux.EachConnectX, "mlx5_0").Replace(strings.Join(linux.Commands(sudo), "\n"))
		if got := strings.Join(ran(), "\n"); got != listed || strings.Contains(got, "sudo") != sudo {
			t.Errorf("with sudo %v it ran\n%s\nbut lists\n%s", sudo, got, listed)
		}
		for line := range strings.SplitSeq(listed, "\n") {
			if !reads.MatchString(line) || secrets.MatchString(line) {
				t.Errorf("%q is no read command", line)
			}
		}
	}
}

func TestWhichInterfacesAreAsked(t *testing.T) {
	const bond = `2: eth2: <BROADCAST,MULTICAST,SLAVE,UP,LOWER_UP> mtu 9000 qdisc mq master bond0 state UP
3: eth3: <BROADCAST,MULTICAST,SLAVE,UP,LOWER_UP> mtu 9000 qdisc mq master bond0 state UP
4: eno1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc mq master br0 state UP
`
	link := func(netdevs ...string) (lines string) {
		for _, netdev := range netdevs {
			lines += strings.Replace(oneLink, "eth2", netdev, 1)
		}
		return lines
	}
	var many []string
	for i := range 130 {
		many = append(many, fmt.Sprint("v", i))
	}
	for name, c := range map[string]struct {
		rdma, ip, leftOut string
		want              []string
	}{
		"plain":      {rdma: link("eno1", "ens1f0np0.100") + "link mlx5_2/1 subnet_prefix fe80:0000:0000:0000 lid 4 state ACTIVE\n", ip: bond, want: []string{"eno1", "ens1f0np0.100"}},
		"old rdma":   {rdma: "0/1: mlx5_0/1: state ACTIVE physical_state LINK_UP netdev eth2\n", want: []string{"eth2"}},
		"bond":       {rdma: link("bond0"), ip: bond, want: []string{"eth2", "eth3"}},
		"bond's own": {rdma: link("eth3"), ip: bond, want: []string{"eth2", "eth3"}},
		"odd names":  {rdma: link("a;b", "$(b)", "-s", "../x", "*", "a`b`", "eth2"), want: []string{"eth2"}, leftOut: "not safe"},
		"many":       {rdma: link(many...), want: many[:128], leftOut: "first 128"},
	} {
		p, ran := serve(t, map[string]answer{"rdma link show": {out: c.rdma}, "ip link show": {out: c.ip}}, false)
		leftOut := sshtest.Poll(t, p, false)["ethtool -S INTERFACE"].Unknown
		var got []string
		for _, line := range ran() {
			if netdev, ok := strings.CutPrefix(line, "ethtool -S "); ok {
				got = append(got, netdev)
			}
		}
		if !slices.Equal(got, c.want) || !strings.Contains(leftOut, c.leftOut) || c.leftOut == "" && leftOut != "" {
			t.Errorf("%s: asked %q, and said %q", name, got, leftOut)
		}
	}
}

func TestRepliesReadAsOneNIC(t *testing.T) {
	const counters = "grep -rsH . /sys/class/infiniband/*/ports/*/hw_counters"
	p, ran := serve(t, map[string]answer{
		"rdma link show":                   {out: oneLink},
		"cat /proc/uptime":                 {out: "350735.47 234388.90\n"},
		counters:                           {out: "/sys/class/infiniband/mlx5_0/ports/1/hw_counters/np_cnp_sent:7\n", status: 2},
		"/usr/sbin/ethtool -S eth2":        {out: "NIC statistics:\n     rx_prio3_pause: 696\n"},
		"ethtool -i eth2":                  {out: "driver: mlx5_core\nbus-info: 0000:3b:00.0\n"},
		"ethtool -a eth2":                  {complaint: "netlink error: \x1b[2JOperation not supported\n", status: 76},
		"sudo -n mlnx_qos -i eth2":         {complaint: "sudo: a password is required\n", status: 1},
		"mlnx_qos -i eth2":                 {out: "Priority trust state: dscp\n"},
		"grep -rsH . /sys/class/net/*/ecn": {out: "/sys/class/net/eth2/ecn/roce_rp/enable/3:1\n"},
		"sudo -n grep -rsH . /sys/kernel/debug/mlx5 --include='[rn]p_*'": {out: "/sys/kernel/debug/mlx5/0000:3b:00.0/cc_params/np_cnp_dscp:40\n"},
		"sudo -n mlxconfig -d mlx5_0 -e query":                           {complaint: "sudo: mlxconfig: command not found\n", status: 1},
		"grep -rsH . /sys/class/infiniband/*/tc/*/traffic_class":         {out: "/sys/class/infiniband/mlx5_0/tc/1/traffic_class:Global tclass=106\n"},
	}, true)
	got := sshtest.Poll(t, p, true)
	var host seen.Host
	for command, reply := range got {
		file := text.File{Name: "reply", Text: "$ " + command + "\n" + reply.Text}
		if err := nic.Read(file, &host); err != nil && nic.Holds(file) {
			t.Error(err)
		}
	}
	if len(host.NICs) != 1 || len(host.Jobs) != 1 || host.Jobs[0].ToS.V != 106 {
		t.Fatalf("got %+v", host)
	}
	if n := host.NICs[0]; len(n.Counts) != 2 || n.Counts[0].Value+n.Counts[1].Value != 703 || !n.TrustsDSCP.V || !n.Reacts[3].V || n.Settings["dcqcn.cnp_dscp"].V != "40" {
		t.Errorf("got %+v", n)
	}
	for command, why := range map[string]string{
		"ibv_devinfo":                          "the tool is not installed",
		"sudo -n mlxconfig -d mlx5_0 -e query": "the tool is not installed",
		"ethtool -a eth2":                      `it failed: "netlink error: \x1b[2JOperation not supported"`,
	} {
		if got[command].Unknown != why {
			t.Errorf("%s: got %+v", command, got[command])
		}
	}
	ran()
	sshtest.Poll(t, p, false)
	if lines := ran(); !slices.Equal(lines, []string{"cat /proc/uptime", counters, "/usr/sbin/ethtool -S eth2"}) {
		t.Errorf("a later round ran %q", lines)
	}
}

func TestAccountWithNoShell(t *testing.T) {
	p, _ := serve(t, map[string]answer{"rdma link show": {out: "This account is currently not available.\n", status: 1}}, false)
	if _, err := p.Poll(t.Context(), true); err == nil || !strings.Contains(err.Error(), "currently not available") {
		t.Errorf("got %v", err)
	}
}

// tools makes a PATH of scripts, so that no real NIC is asked.
func tools(t *testing.T, ethtool string) string {
	t.Helper()
	folder := t.TempDir()
	for name, script := range map[string]string{"rdma": "echo " + oneLink, "ip": "echo none", "dcb": "echo none", "ethtool": ethtool} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func checkRealShell(t *testing.T, p *linux.Poller, via capture.Via) {
	t.Helper()
	got := sshtest.Poll(t, p, true)
	if r := got["ethtool -S eth2"]; r.Text != "asked -S eth2\n" || r.Via != via || got["mlnx_qos -i eth2"].Unknown != "the tool is not installed" {
		t.Errorf("got %+v", got)
	}
	if err := p.Close(); err != nil {
		t.Error(err)
	}
}

func TestOpenSSH(t *testing.T) {
	command := "ForceCommand PATH=" + tools(t, "echo asked $*") + ` /bin/sh -c "$SSH_ORIGINAL_COMMAND"`
	checkRealShell(t, linux.Over(new(remote.Dialer), sshtest.OpenSSH(t, sshtest.NewKey(t), command).Options, false), capture.SSH)
}

func TestLocal(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can be read")
	}
	t.Setenv("PATH", tools(t, "echo asked $*"))
	checkRealShell(t, linux.Local(false), capture.Local)

	t.Setenv("PATH", tools(t, "exec /bin/cat /dev/zero"))
	if _, err := linux.Local(false).Poll(t.Context(), false); err == nil || !strings.Contains(err.Error(), "`ethtool -S eth2` is longer than") {
		t.Errorf("got %v", err)
	}

	t.Setenv("PATH", tools(t, "exec /bin/sleep 600"))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := linux.Local(false).Poll(ctx, false); err == nil || !strings.Contains(err.Error(), "timed out waiting for the reply to") {
		t.Errorf("got %v", err)
	}
}

func TestKernelArgumentsAreStoredWithoutPasswords(t *testing.T) {
	const kept = "/proc/cmdline:iommu.passthrough=1 isolcpus=2-7 rd.iscsi.password="
	answers := map[string]answer{}
	for _, line := range linux.Commands(false) {
		if strings.Contains(line, "/proc/cmdline") {
			answers[line] = answer{out: kept + "hunter2\n"}
		}
	}
	p, _ := serve(t, answers, false)
	var stored string
	for _, reply := range sshtest.Poll(t, p, true) {
		stored += reply.Text
	}
	if stored != kept+"(secret)\n" {
		t.Errorf("stored %q", stored)
	}
}
