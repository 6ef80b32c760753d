//go:build linux

package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestSlurm runs sweeps on a one-node cluster of Debian's slurmctld, slurmd and munge. `make test-slurm` runs it.
func TestSlurm(t *testing.T) {
	switch os.Getenv("ROCELAB_SLURM") {
	case "":
		t.Skip("ROCELAB_SLURM is not set")
	case "isolated":
		// Only a new network namespace has no address, not even loopback's.
		if addresses, err := net.InterfaceAddrs(); err != nil || len(addresses) > 0 || os.Getppid() != 1 {
			t.Fatal("this test changes the network, so it needs namespaces of its own: use make test-slurm")
		}
	default:
		rerunIsolated(t)
		return
	}
	startSlurm(t)
	// A shell would misread each of these names, and sbatch's log pattern would too.
	t.Chdir(t.TempDir())
	const store, name = `it's "100%a" $(touch oops); #1`, "name=`touch oops` $HOME *"
	sweep := slices.Clip(smallSweep)
	local := startRocelab(t, sweep, []string{"--store", "local"}).ends(t, 0).stdout.String()
	same := func(t *testing.T, got *process, want string) {
		t.Helper()
		if got.stdout.String() != want {
			t.Errorf("on Slurm:\n%s\nlocally:\n%s", &got.stdout, want)
		}
	}

	t.Run("equals the local result, and merge decides the exit code", func(t *testing.T) {
		failing := []string{"--set", name, "--set", "expect=[totals.drops > 0]"}
		want := startRocelab(t, sweep, failing, []string{"--store", "local"}).ends(t, 3).stdout.String()
		got := startRocelab(t, sweep, failing, []string{"--slurm", "--shards", "9", "--store", store, "--sbatch=--time=5 --comment 'two words'"}).ends(t, 3)
		got.said(t, "limited to 4 tasks")
		same(t, got, want)
		if logs, _ := os.ReadDir(filepath.Join(store, "v1", "slurm")); len(logs) != 1+4 {
			t.Errorf("want a script and four logs, got %v", logs)
		}
		if _, err := os.Stat("oops"); err == nil {
			t.Error("a shell ran the user's text")
		}
	})

	t.Run("a shard dies and is rerun", func(t *testing.T) {
		onSlurm := []string{"--slurm", "--shards", "3"}
		entry, _ := entryOf(t, "8") // the third of shard 2's four runs
		first := startRocelab(t, sweep, onSlurm, []string{"--sbatch=--hold"})
		job := heldJob(t)
		caught := trap(t, filepath.Join("rocelab-store", entry))
		tool(t, "scontrol", "release", job)
		caught()
		tool(t, "scancel", "--signal=KILL", "--batch", job+"_2")
		first.ends(t, 1).said(t, "lacks 2 of 12 runs\n  shard 2 of 3: unfinished")
		same(t, first, "")

		second := startRocelab(t, sweep, onSlurm).ends(t, 0)
		second.said(t, "which runs shard 2 of 3")
		same(t, second, local)
	})

	t.Run("an interrupt cancels the job", func(t *testing.T) {
		log, err := os.Create("stderr")
		must(t, err)
		waiting := &process{Cmd: exec.CommandContext(t.Context(), "rocelab", append(sweep, "--slurm", "--store", "other", "--sbatch=--hold")...)}
		waiting.Stderr = log
		must(t, waiting.Start())
		eventually(t, "the job's number", func() bool {
			said, _ := os.ReadFile("stderr")
			return strings.Contains(string(said), "waiting for Slurm job")
		})
		must(t, waiting.Process.Signal(os.Interrupt))
		waiting.ends(t, 1)
		if left := tool(t, "squeue", "--noheader"); left != "" {
			t.Errorf("still queued: %s", left)
		}
	})

	t.Run("sbatch's refusal is passed on", func(t *testing.T) {
		startRocelab(t, sweep, []string{"--slurm", "--store", "other", "--sbatch=-p nowhere"}).ends(t, 1).said(t, "invalid partition")
	})
}

func heldJob(t *testing.T) (job string) {
	t.Helper()
	eventually(t, "a held job", func() bool {
		job = tool(t, "squeue", "--noheader", "--states=PENDING", "--format=%F")
		return job != ""
	})
	return job
}

// rerunIsolated runs the test in namespaces of its own: it can reach no network, and no daemon outlives it.
func rerunIsolated(t *testing.T) {
	arguments := []string{"--net", "--pid", "--fork", "--mount-proc", "--propagation=private", "--kill-child"}
	if os.Getuid() != 0 {
		arguments = append(arguments, "--map-current-user", "--keep-caps")
	}
	// The shell stays as process 1, to reap orphans.
	command := exec.CommandContext(t.Context(), "unshare", append(arguments, "sh", "-c", `"$0" -test.v -test.run '^TestSlurm$'; exit $?`, os.Args[0])...)
	command.Env = append(os.Environ(), "ROCELAB_SLURM=isolated", "PATH="+os.Getenv("PATH")+":/usr/sbin")
	command.Stdout, command.Stderr = t.Output(), t.Output()
	must(t, command.Run())
}

func tool(t *testing.T, line ...string) string {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), line[0], line[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", line, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
TmpFS=%[1]s
MailProg=/bin/true
JobAcctGatherType=jobacct_gather/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
`

func startSlurm(t *testing.T) {
	// Slurm resolves no address, not even 127.0.0.1, until some interface other than loopback has one.
	for _, line := range []string{"link set lo up", "link add near type veth peer name far", "address add 192.0.2.1/24 dev near", "link set near up"} {
		tool(t, append([]string{"ip"}, strings.Fields(line)...)...)
	}
	me, err := user.Current()
	must(t, err)
	folder := t.TempDir()
	// munged wants every folder above its socket to be searchable by all.
	must(t, errors.Join(os.Chmod(folder, 0o755), os.Chmod(filepath.Dir(folder), 0o755)))
	for name, content := range map[string]string{
		"slurm.conf": fmt.Sprintf(slurmConf, folder, me.Username),
		"munge.key":  rand.Text() + rand.Text(),
		// No plugin here uses cgroups, but that of v2 would ask systemd for some as slurmd starts.
		"cgroup.conf": "CgroupPlugin=cgroup/v1\nCgroupMountpoint=" + folder + "/cgroup\n",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	for _, name := range []string{"state", "spool", "cgroup"} {
		must(t, os.Mkdir(filepath.Join(folder, name), 0o755))
	}
	t.Setenv("SLURM_CONF", filepath.Join(folder, "slurm.conf"))
	daemon := func(line ...string) {
		log, err := os.Create(filepath.Join(folder, line[0]+".log"))
		must(t, err)
		command := exec.CommandContext(t.Context(), line[0], line[1:]...)
		command.Stdout, command.Stderr = log, log
		must(t, command.Start())
		t.Cleanup(func() {
			_ = command.Wait() // the end of the test kills it
			if printed, _ := os.ReadFile(log.Name()); t.Failed() {
				t.Logf("%s:\n%s", line[0], printed)
			}
		})
	}
	daemon("munged", "--foreground", "--key-file="+folder+"/munge.key", "--socket="+folder+"/munge.socket",
		"--pid-file="+folder+"/munge.pid", "--seed-file="+folder+"/munge.seed")
	eventually(t, "munged", func() bool {
		_, err := os.Stat(folder + "/munge.socket")
		return err == nil
	})
	daemon("slurmctld", "-D")
	daemon("slurmd", "-D", "-N", "localhost")
	eventually(t, "an idle node", func() bool {
		state, _ := exec.CommandContext(t.Context(), "sinfo", "--noheader", "--format=%T").Output()
		return string(state) == "idle\n"
	})
}
