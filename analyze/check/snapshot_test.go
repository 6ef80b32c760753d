package check

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkSnapshot checks a real host of 104 CPUs, which should take under a second.
func BenchmarkSnapshot(b *testing.B) {
	shared := os.Getenv("ROCELAB_SHARED")
	if shared == "" {
		b.Skip("ROCELAB_SHARED is not set")
	}
	request := Request{Paths: []string{filepath.Join(shared, "samples/host/snapshots/rhel8-mlx5-104cpu.tar.gz")}}
	for b.Loop() {
		if err := Do(b.Context(), request, io.Discard, io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
