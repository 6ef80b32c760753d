//go:build linux && !race

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestLimits passes the limits of docs/limits.md in 4 GB of address space, which the race detector could not start in.
func TestLimits(t *testing.T) {
	t.Parallel()
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: "
	aliases := "targets:\n  a0: &a0 [x, x]\n"
	for i := range 30 {
		aliases += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	folder := t.TempDir()
	for name, content := range map[string]string{
		"aliases.yaml":     aliases,
		"deep.yaml":        "topology: " + strings.Repeat("[", 1000),
		"deep.json":        strings.Repeat(`{"a":`, 20_000),
		"wide.yaml":        "topology: [" + strings.Repeat("1,", 7_000_000) + "1]",
		"long.yaml":        "#" + strings.Repeat(" ", 17<<20),
		"pod-aliases.yaml": pod + "[&a x" + strings.Repeat(", *a", 300) + "]",
		"pod-deep.yaml":    pod + strings.Repeat("[", 20_000),
		"pod-wide.yaml":    pod + "[" + strings.Repeat("1,", 2_000_000) + "1]",
		"bomb.tar.gz":      bomb(t),
		"sparse.txt":       "",
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	must(t, os.Truncate(filepath.Join(folder, "sparse.txt"), 100<<30))

	for _, c := range [][2]string{
		{"run sparse.txt", "sparse.txt: larger than the limit of 256 MB"},
		{"inspect sparse.txt", "sparse.txt: larger than the limit of 256 MB"},
		{"run /dev/zero", "/dev/zero: holds binary data"},
		{"explain /dev/zero", "/dev/zero: holds binary data"},
		{"run dumbbell --baseline /dev/zero", "/dev/zero: holds binary data"},
		{"run dumbbell --baseline deep.json", "exceeded max depth"},
		{"run long.yaml", "16 MB at most"},
		{"run wide.yaml", "1000000 lines and punctuation marks"},
		{"run deep.yaml", "more than 64 levels"},
		{"run deep.json", "more than 64 levels"},
		{"collect aliases.yaml --dry-run", "longer than 5000000 values"},
		{"inspect pod-aliases.yaml", "more than 200 aliases"},
		{"inspect pod-deep.yaml", "max depth of 10000"},
		{"inspect pod-wide.yaml", "more than 2000000 lines and commas"},
		{"inspect bomb.tar.gz", "500 times its size"},
		{"run incast --set 'topology={fat_tree: {k: 200}}'", "160 or less"},
		{"run incast --set 'topology={leaf_spine: {leaves: 1500, spines: 1, hosts_per_leaf: 1500, rate: 100G, delay: 1us}}'", "1048576"},
		{"run incast --set 'traffic=[{poisson: {load: 90%, until: 100s, sizes: 1KB}}]'", "the limit is 20000000"},
		{"run incast --replicates 10001", "from 1 to 10000"},
		{"sweep incast --vary seed=1..1000000000000:+1", "100,000 runs"},
		{"sweep incast --vary seed=1..1000:+1 --replicates 101", "limit of 100,000 runs"},
	} {
		command := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 4000000 && exec rocelab "+c[0]+" --out result")
		command.Dir = folder
		printed, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != 2 || !strings.Contains(string(printed), c[1]) {
			t.Errorf("%s: %v, want exit code 2 and %q in:\n%.500s", c[0], err, c[1], printed)
		}
		if _, err := os.Stat(filepath.Join(folder, "result")); err == nil {
			t.Fatalf("%s left a result", c[0])
		}
	}
}

// bomb returns a gigabyte of zeros in a megabyte. Gzip streams may follow each other, so one is made and repeated.
func bomb(t *testing.T) string {
	t.Helper()
	packed := func(data []byte) string {
		var stream strings.Builder
		w, err := gzip.NewWriterLevel(&stream, gzip.BestCompression)
		must(t, err)
		_, err = w.Write(data)
		must(t, err)
		must(t, w.Close())
		return stream.String()
	}
	var header bytes.Buffer
	must(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "host/var/log/messages", Size: 1 << 30}))
	return packed(header.Bytes()) + strings.Repeat(packed(make([]byte, 1<<20)), 1<<10)
}
