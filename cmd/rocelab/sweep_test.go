//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// smallSweep has 12 runs, whose traffic depends on the seed.
var smallSweep = []string{
	"sweep", "pfc-before-ecn", "--set", "duration=300us", "--set", "warmup=0s", "--set", "expect=[totals.drops == 0]",
	"--set", "traffic=[{poisson: {sizes: 50KB, load: 80%}}]", "--vary", "switch.ecn.kmin=5KB,50KB,100KB",
	"--vary", "switch.pfc.xoff=25KB,300KB", "--replicates", "2", "--format", "json",
}

// A process is rocelab, started by a test.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func startRocelab(t *testing.T, arguments ...[]string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), "rocelab", slices.Concat(arguments...)...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// ends waits for an exit code, which is -1 for a signal.
func (p *process) ends(t *testing.T, code int) *process {
	t.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d\n%s", p.Args, err, code, &p.stderr)
	}
	return p
}

func (p *process) said(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(p.stderr.String(), text) {
		t.Errorf("want %q in:\n%s", text, &p.stderr)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// entryOf returns the place in a store of one of smallSweep's runs, and the sweep's ID.
func entryOf(t *testing.T, run string) (entry, id string) {
	t.Helper()
	store := t.TempDir()
	startRocelab(t, smallSweep, []string{"--store", store, "--shard", run + "/12"}).ends(t, 0)
	entries, _ := filepath.Glob(store + "/v1/runs/*/*")
	parts, _ := filepath.Glob(store + "/v1/parts/*")
	if len(entries) != 1 || len(parts) != 1 {
		t.Fatalf("a shard of one run stored %v and %v", entries, parts)
	}
	id, _, _ = strings.Cut(filepath.Base(parts[0]), "-")
	return strings.TrimPrefix(entries[0], store), id
}

// trap puts a named pipe in place of a stored run. The function that it returns waits until a sweep is
// stuck reading that, so that the sweep can be stopped at a known run however busy the machine is.
func trap(t *testing.T, entry string) (caught func()) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(entry), 0o777))
	must(t, syscall.Mkfifo(entry, 0o666))
	return func() {
		eventually(t, "the sweep to reach "+entry, func() bool {
			pipe, err := os.OpenFile(entry, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			if err == nil {
				t.Cleanup(func() { _ = pipe.Close() })
			}
			return err == nil
		})
		must(t, os.Remove(entry))
	}
}

func TestAKilledSweepResumesWithTheSameOutput(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	want := startRocelab(t, smallSweep).ends(t, 0).stdout.String()

	entry, id := entryOf(t, "8")
	caught := trap(t, filepath.Join(cache, "rocelab", "sweep-"+id, entry))
	killed := startRocelab(t, smallSweep, []string{"--threads", "1"})
	caught()
	must(t, killed.Process.Kill())
	if killed.ends(t, -1).stdout.Len() > 0 {
		t.Errorf("the killed sweep printed %s", &killed.stdout)
	}

	resumed := startRocelab(t, smallSweep).ends(t, 0)
	resumed.said(t, "took 7 runs from the store")
	if got := resumed.stdout.String(); got != want {
		t.Errorf("after resuming:\n%s\nwant:\n%s", got, want)
	}
	if left, _ := os.ReadDir(filepath.Join(cache, "rocelab")); len(left) > 0 {
		t.Errorf("a whole sweep left %v in the cache", left)
	}
}

// BenchmarkSweep makes 1000 runs of 10 ms on a 40G dumbbell, storing each, on one core and on two.
func BenchmarkSweep(b *testing.B) {
	program := buildProgram(b)
	on := func(cores, threads string) cost {
		return measure(b, "", "taskset", "-c", cores, program, "sweep", "dumbbell", "--threads", threads, "--store", b.TempDir(),
			"--set", "duration=10ms", "--set", "warmup=0s", "--set", "expect=[totals.drops == 0]",
			"--vary", "switch.ecn.kmin=5KB..95KB:+10KB", "--vary", "switch.ecn.kmax=100KB..1MB:+100KB", "--vary", "switch.ecn.pmax=1%..10%:+1%")
	}
	var one, two cost
	for b.Loop() {
		one.add(on("0", "1"))
		two.add(on("0,1", "2"))
	}
	b.ReportMetric(two.wall.Seconds()/float64(b.N), "s-two-cores")
	b.ReportMetric(two.cpu.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(one.wall.Seconds()/two.wall.Seconds(), "x-two-cores")
	b.ReportMetric(two.peakMiB, "MiB")
}
