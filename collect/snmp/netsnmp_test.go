package snmp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/secret"
)

// netSNMP makes a command that reads and writes only in a folder of its own, and loads no MIBs.
func netSNMP(ctx context.Context, t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath(filepath.Join("/usr/sbin", name))
	}
	if err != nil {
		t.Skipf("net-snmp's %s is not installed", name)
	}
	dir := t.TempDir()
	command := exec.CommandContext(ctx, path, args...)
	command.Env = append(os.Environ(), "SNMPCONFPATH="+dir, "SNMP_PERSISTENT_DIR="+dir, "MIBS=", "MIBDIRS="+dir)
	return command
}

func runTool(t *testing.T, agent Options, name, flags string, args ...string) (string, error) {
	t.Helper()
	args = append([]string{"-v2c", "-c", community, "-t10", flags, fmt.Sprint("127.0.0.1:", agent.Port)}, args...)
	out, err := netSNMP(t.Context(), t, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(string(exit.Stderr))
	}
	return string(out), err
}

func TestNetSNMPWalksTheAgent(t *testing.T) {
	sw := leaf(5)
	agent := serve(t, agentOf(sw))
	for _, c := range [][2]string{{"snmpbulkwalk", "-On"}, {"snmpwalk", "-On"}, {"snmpbulkwalk", "-Cr900"}, {"snmpbulkwalk", "-Oqn"}, {"snmpbulkwalk", "-OQf"}, {"snmpbulkwalk", "-Otx"}} {
		walk, err := runTool(t, agent, c[0], c[1], ".1")
		if err != nil {
			t.Fatal(c, err)
		}
		expectSame(t, sw, readAll(t, walk))
		if c[1] != "-On" {
			continue
		}
		// net-snmp ends with a line about the end of the MIB.
		walk = walk[:strings.LastIndex(strings.TrimSpace(walk), "\n")+1]
		if diff := cmp.Diff(walk, Write(sw, notice)); diff != "" {
			t.Errorf("%v -printed +written:\n%s", c, diff)
		}
	}
	got, err := runTool(t, agent, "snmpget", "-Oqv", mib2+".1.5.0", mib2+".1.5.1", mib2+".1.99.0")
	if lines := strings.Split(got, "\n"); err != nil || lines[0] != `"leaf1"` || !strings.HasPrefix(lines[1], "No Such Instance") || !strings.HasPrefix(lines[2], "No Such Object") {
		t.Errorf("snmpget printed %s and %v", got, err)
	}
	_, err = runTool(t, agent, "snmpset", "-On", mib2+".1.5.0", "s", "other")
	expectError(t, err, "noAccess")
}

// startSNMPD runs net-snmp's agent with v3 users. It serves the subtrees of a switch by asking its agent.
func startSNMPD(t *testing.T, behind Options, subtrees ...string) Options {
	t.Helper()
	config := `createUser reader SHA auth-4-tests AES priv-4-tests
createUser modern SHA-256 auth-4-tests AES-256 priv-4-tests
createUser open SHA auth-4-tests
rouser reader priv
rouser modern priv
rouser open auth
`
	for _, subtree := range subtrees {
		config += fmt.Sprintf("proxy -v2c -t10 -c %s 127.0.0.1:%d %s\n", community, behind.Port, subtree)
	}
	path := filepath.Join(t.TempDir(), "switch.conf")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	conn, options := listen(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	snmpd := netSNMP(ctx, t, "snmpd", "-f", "-r", "-Lo", "-C", "-c", path, "-I", "proxy,usmConf,vacm_conf,usmStats", fmt.Sprint("udp:", conn.LocalAddr()))
	log, err := snmpd.StdoutPipe()
	if err = errors.Join(err, conn.Close(), snmpd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = snmpd.Wait() }) // the context's end kills it
	said := ""
	for lines := bufio.NewScanner(log); !strings.Contains(said, "NET-SNMP version"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("snmpd did not start:\n%s", said)
		}
	}
	options.User, options.AuthPassword, options.PrivPassword = "reader", secret.Of("auth-4-tests"), secret.Of("priv-4-tests")
	return options
}

func TestV3ThroughSNMPD(t *testing.T) {
	t.Parallel()
	good := startSNMPD(t, serve(t, agentOf(leaf(2))), ".1.0.8802", mib2, ciscoMgmt)
	for _, change := range []func(*Options){
		func(*Options) {},
		func(o *Options) { o.User, o.AuthProtocol, o.PrivProtocol = "modern", "sha256", "aes256" },
		func(o *Options) { o.User, o.PrivPassword = "open", secret.Text{} },
	} {
		options := good
		change(&options)
		poller := NewPoller(options)
		if err := poller.Login(t.Context()); err != nil {
			t.Fatal(options.User, err)
		}
		replies, err := poller.Poll(t.Context(), true)
		if err != nil {
			t.Fatal(options.User, err)
		}
		expectSame(t, leaf(2), readReplies(t, replies))
	}
}

// counterOf asks snmpd for one of its own counters.
func counterOf(t *testing.T, options Options, oid string) any {
	t.Helper()
	s, err := options.open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	reply, err := s.client.Get([]string{oid})
	if err != nil {
		t.Fatal(err)
	}
	return reply.Variables[0].Value
}

func TestSNMPDRejectsWrongCredentialsOnce(t *testing.T) {
	t.Parallel()
	good := startSNMPD(t, serve(t, agentOf(leaf(1))), mib2)
	for says, change := range map[string]func(*Options){
		"auth_password or the auth_protocol is wrong": func(o *Options) { o.AuthPassword = secret.Of("wrong-4-tests") },
		"auth_protocol is wrong":                      func(o *Options) { o.AuthProtocol = "sha512" },
		"no such user":                                func(o *Options) { o.User = "nobody" },
		"not set up for this security level":          func(o *Options) { o.User = "open" },
		"may read nothing at this security level":     func(o *Options) { o.PrivPassword = secret.Text{} },
	} {
		options := good
		change(&options)
		poller := NewPoller(options)
		first := poller.Login(t.Context())
		_, second := poller.Poll(t.Context(), true)
		if expectError(t, first, says); !errors.Is(first, capture.ErrRejected) || !errors.Is(second, capture.ErrRejected) {
			t.Errorf("%s: got %v, then %v", says, first, second)
		}
	}
	if digests, users := counterOf(t, good, ".1.3.6.1.6.3.15.1.1.5.0"), counterOf(t, good, ".1.3.6.1.6.3.15.1.1.3.0"); digests != uint(2) || users != uint(1) {
		t.Errorf("snmpd counted %v wrong digests and %v unknown users, want 2 and 1", digests, users)
	}
	wrong := good
	wrong.PrivPassword, wrong.Timeout = secret.Of("wrong-4-tests"), 400*time.Millisecond
	expectError(t, NewPoller(wrong).Login(t.Context()), "priv_password")
}

func TestSNMPDWithoutCiscoMIBs(t *testing.T) {
	t.Parallel()
	replies, err := NewPoller(startSNMPD(t, serve(t, agentOf(leaf(2))), mib2)).Poll(t.Context(), true)
	if err != nil {
		t.Fatal(err)
	}
	if c := readReplies(t, replies).Ports[1].Counters(); replyTo(replies, pfcMIB).Unknown == "" || c.PauseTx.Known || !c.TxBytes.Known {
		t.Errorf("got %+v", c)
	}
}
