package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios"
	"github.com/rocelab/rocelab/scenarios/expect"
	"github.com/rocelab/rocelab/sim/result"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// These made-up values are what testdata/format-1 holds. Later releases must still read that folder: never rewrite it.
var (
	key = KeyOf("v0.1.0", scenarios.Digest{1, 2, 3}, 7)
	run = Run{
		EndReason: result.Duration, Order: PFCFirst,
		Totals: map[string]counter.Reading[float64]{"drops": counter.Of(0.0), "fct_p99_us": {}, "goodput_gbps": counter.Of(37.031234567)},
		Expectations: []expect.Outcome{
			{Text: "totals.drops == 0", Passed: true, Measured: []expect.Term{{Name: "totals.drops", Text: "0", Value: counter.Of(0.0)}}},
			{Text: "totals.fct_p99 < 2ms", Reason: "no flow finished", Measured: []expect.Term{{Name: "totals.fct_p99", Text: "unknown", Unit: "us"}}},
		},
	}
	part = Part{Sweep{"v0.1.0", []string{"--vary", "nic.mtu=1024,4096"}, "00ff"}, Shard{2, 3}}
)

func TestFormat1IsReadAsAFreshStoreIs(t *testing.T) {
	fresh := Open(t.TempDir())
	must(t, errors.Join(fresh.Put(key, run), fresh.PutPart(part)))
	for _, s := range []*Store{fresh, Open("testdata/format-1")} {
		gotRun, err := s.Get(key)
		must(t, err)
		gotParts, err := s.Parts()
		must(t, err)
		if diff := cmp.Diff(run, gotRun) + cmp.Diff([]Part{part}, gotParts); diff != "" {
			t.Errorf("%s: %s", s.root, diff)
		}
	}
}

func TestNoDamageGoesUnseen(t *testing.T) {
	s := Open(t.TempDir())
	if _, err := s.Get(key); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty store gives %v", err)
	}
	must(t, s.Put(key, run))
	sound, err := os.ReadFile(s.runPath(key))
	must(t, err)
	for i := range bytes.TrimSpace(sound) {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{sound[:i], flipped} {
			must(t, errors.Join(os.Remove(s.runPath(key)), os.WriteFile(s.runPath(key), damaged, 0o666)))
			if _, err := s.Get(key); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s gives %v", damaged, err)
			}
		}
	}
	other := KeyOf("v0.1.0", scenarios.Digest{1, 2, 3}, 8)
	must(t, errors.Join(s.Put(other, run), os.Rename(s.runPath(other), s.runPath(key))))
	if _, err := s.Get(key); !errors.Is(err, ErrDamaged) {
		t.Errorf("another run under this name gives %v", err)
	}
}

func TestOnlyAReleaseIsKnownByItsVersion(t *testing.T) {
	for version, wantSame := range map[string]bool{
		"v1.2.3": true, "v1.2.3+dirty": false, "(devel)": false, "v0.0.0-20270101000000-0123456789ab": false,
	} {
		var builds []Build
		for _, program := range []string{"one", "another"} {
			path := filepath.Join(t.TempDir(), "rocelab")
			must(t, os.WriteFile(path, []byte(program), 0o666))
			build, err := buildOf(version, path)
			must(t, err)
			builds = append(builds, build)
		}
		if (builds[0] == builds[1]) != wantSame {
			t.Errorf("two programs of %s are %q", version, builds)
		}
	}
}
