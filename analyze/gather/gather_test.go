package gather

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/capture"
	"github.com/rocelab/rocelab/collect/remote"
	"github.com/rocelab/rocelab/collect/secret"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/fabric/unit"
)

// A fake switch sends 50 pauses between polls, and counts nothing else.
type fake struct {
	polls    int
	settings []bool
	fault    func(ctx context.Context, poll int) error
}

func (*fake) Login(context.Context) error { return nil }
func (*fake) Close() error                { return nil }

func (f *fake) Poll(ctx context.Context, withSettings bool) ([]capture.Reply, error) {
	f.polls, f.settings = f.polls+1, append(f.settings, withSettings)
	if f.fault != nil {
		if err := f.fault(ctx, f.polls); err != nil {
			return nil, err
		}
	}
	text := fmt.Sprintf("Port Mode Oper(VL bmap) RxPPP TxPPP\nEthernet1/1 On On (8) 0 %d\ntr0ub4dor\n", 50*f.polls)
	replies := []capture.Reply{{Via: capture.SSH, Command: "show interface priority-flow-control", At: time.Now(), Text: text}}
	if withSettings {
		replies = append(replies, capture.Reply{Via: capture.SSH, Command: "show running-config", At: time.Now(), Unknown: "refused"})
	}
	return replies, nil
}

func fleetOf(timeout time.Duration, fakes ...*fake) *fleet {
	f := &fleet{parallel: 2, dialer: &remote.Dialer{}, masker: secret.Masker([]secret.Text{secret.Of("tr0ub4dor")})}
	for i, poller := range fakes {
		f.devices = append(f.devices, &device{name: fmt.Sprint("leaf", i+1), kind: capture.NXOS, timeout: timeout, ways: []*way{{Poller: poller}}})
	}
	return f
}

func collectFrom(ctx context.Context, r Request, fakes ...*fake) (string, error) {
	var stdout bytes.Buffer
	f := fleetOf(cmp.Or(r.Timeout, time.Second), fakes...)
	defer f.close()
	err := (&session{Request: r, stdout: &stdout, stderr: io.Discard, fleet: f}).run(ctx)
	return stdout.String(), err
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestAFailingDeviceCostsOnlyItsOwnData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hangs := &fake{fault: func(ctx context.Context, _ int) error { <-ctx.Done(); return remote.GaveUp(ctx, "a reply") }}
		flaps := &fake{fault: func(_ context.Context, poll int) error {
			return []error{nil, errors.New("cut: tr0ub4dor"), nil, nil}[poll-1]
		}}
		out, start := t.TempDir(), time.Now()
		text, err := collectFrom(t.Context(), Request{Out: out, Count: 4}, hangs, flaps, &fake{})
		contains(t, text, "leaf3 Ethernet1/1 unknown 10 0 unknown unknown", "All is unknown, as the poll failed: leaf1, leaf2", "Next: rocelab explain")
		contains(t, fmt.Sprint(err), "leaf1: timed out waiting for a reply: the device's timeout is 1s (failed in 4 of 4", "leaf2: cut: (secret) (failed in 1 of 4")
		if output.ExitCode(err) != output.ExitUnfinished || time.Since(start) != 16*time.Second || !slices.Equal(flaps.settings, []bool{true, false, true, false}) {
			t.Errorf("took %v, and asked for settings in %v", time.Since(start), flaps.settings)
		}
		manifest, _ := os.ReadFile(filepath.Join(out, "manifest.json"))
		reply, _ := os.ReadFile(filepath.Join(out, "000004/leaf3/show-interface-priority-flow-control.txt"))
		contains(t, string(manifest)+string(reply), `"failures": 4`, `"first_error": "cut: (secret)"`, "200 (secret)")
	})
}

func TestCtrlC(t *testing.T) {
	for count, want := range map[int]string{0: "<nil>", 9: "stopped after 3 snapshots"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			interrupts := &fake{fault: func(_ context.Context, poll int) error {
				if poll == 4 {
					cancel()
				}
				return ctx.Err()
			}}
			out := t.TempDir()
			text, err := collectFrom(ctx, Request{Out: out, Count: count, Interval: time.Second, Format: output.JSON}, interrupts)
			var document struct {
				Version   int
				Snapshots []struct {
					Devices []struct{ Ports []map[string]any }
				}
			}
			if bad := json.Unmarshal([]byte(text), &document); bad != nil || fmt.Sprint(err) != want || len(document.Snapshots) != 3 {
				t.Fatalf("got %v, %v and %s", err, bad, text)
			}
			if port := document.Snapshots[2].Devices[0].Ports[0]; port["pause_tx"] != 50.0 || port["ecn_marked"] != nil || document.Version != 1 {
				t.Errorf("got %v", port)
			}
			if r, err := capture.Open(out); err != nil || len(r.Folders) != 3 || r.Manifest.Devices[0].Failures > 0 {
				t.Errorf("the capture is %+v, %v", r, err)
			}
		})
	}
}

func TestCSVLeavesTheUnknownEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text, _ := collectFrom(t.Context(), Request{Count: 2, Format: output.CSV}, &fake{})
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatal(err, text)
		}
		for name, want := range map[string]string{"interval_us": "5000000", "pause_tx": "50", "pause_tx_per_s": "10.000", "pause_rx": "0", "drops": ""} {
			if got := rows[1][slices.Index(rows[0], name)]; got != want {
				t.Errorf("%s is %q, want %q", name, got, want)
			}
		}
	})
}

func TestAPortsNameStaysText(t *testing.T) {
	port := collect.PortCounts{Name: "=A1\x1b[2J\u009b\n", Counts: seen.Counts{{Measure: seen.PauseTx, Value: 1}}}
	growth := collect.Growth{Device: "a", Interval: seen.Shown(unit.Second, source.Position{}), Ports: []collect.PortCounts{port}}
	r := newRound(2, capture.Snapshot{Devices: make([]capture.Device, 1)}, []collect.Growth{growth})
	for format, want := range map[output.Format]string{output.Text: " =A1[2J ", output.CSV: ",'=A1[2J ,", output.JSON: `"=A1[2J "`} {
		var shown strings.Builder
		if err := viewFor(format, &shown).show(r); err != nil || !strings.Contains(shown.String(), want) {
			t.Errorf("%v: got %q, %v", format, shown.String(), err)
		}
	}
}

func TestMetricsAddUpAndStayOnLoopback(t *testing.T) {
	server, err := serveMetrics(t.Context(), ":0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.close()
	r := round{Devices: []deviceGrowth{
		{Name: "a", Kind: capture.NXOS, Interval: counter.Of(5 * unit.Second), Ports: []portGrowth{{Port: "e\"1", PauseTx: counter.Of[int64](7)}}},
		{Name: "b", Kind: capture.NXOS, Error: "cut"},
	}}
	_, _ = server.show(r), server.show(r)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+server.address+"/metrics", nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	page, _ := io.ReadAll(response.Body)
	contains(t, string(page), `rocelab_pause_tx_total{device="a",kind="nxos",simulated="false",port="e_1"} 14`,
		"# TYPE rocelab_pause_tx_total counter", `rocelab_device_up{device="b",kind="nxos",simulated="false"} 0`)
	if strings.Contains(string(page), "drops") || !strings.HasPrefix(server.address, "127.0.0.1:") {
		t.Errorf("at %s: %s", server.address, page)
	}
}
