package main

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

//go:embed testdata/layout-faults.js
var layoutFaults string

// A browser is one tab of headless Chromium, 800 pixels wide, on the files of a folder.
type browser struct {
	tab    context.Context
	site   string
	mutex  sync.Mutex
	page   string
	events []string // console messages, and requests for anything but the page
}

func newBrowser(t *testing.T, folder string) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	t.Cleanup(server.Close)
	// chromedp itself adds --no-sandbox, and only for root, who cannot start Chromium without it.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.StartTimeout(2*time.Minute))
	ctx, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	b := &browser{site: server.URL}
	b.tab, stop = chromedp.NewContext(ctx, chromedp.WithListener(b.note))
	t.Cleanup(stop)
	if err := chromedp.Do(b.tab, chromedp.EmulateViewport(800, 600)); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *browser) note(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.page && !strings.HasPrefix(e.Request.URL, "data:") {
			b.events = append(b.events, "request: "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		b.events = append(b.events, "console: "+e.Entry.Text)
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		b.events = append(b.events, "console: a script ran")
	}
}

func (b *browser) faultsOf(t *testing.T, file string) []string {
	t.Helper()
	b.mutex.Lock()
	b.page, b.events = b.site+"/"+file, nil
	b.mutex.Unlock()
	faults, err := []string(nil), chromedp.Do(b.tab, chromedp.Navigate(b.page))
	if err == nil {
		faults, err = chromedp.Run(b.tab, chromedp.Evaluate[[]string](layoutFaults))
	}
	if err != nil {
		t.Fatal(err)
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return append(faults, b.events...)
}

func TestReportsInABrowser(t *testing.T) {
	folder, examples := t.TempDir(), filepath.Join("..", "..", "docs", "examples")
	b := newBrowser(t, folder)
	const small, leaves = "traffic=[{incast: {from: [h0, h1, h2, h3], to: h4, size: 300KB}}]", "testdata/leaves.yaml"
	capture := filepath.Join(t.TempDir(), "capture")
	for i, line := range [][]string{
		{"run", leaves, "--capture", capture},
		{"run", leaves, "--set", "topology.leaf_spine.leaves=40"},
		{"run", "testdata/names/scenario.yaml", "deadlock", "--replicates", "2"},
		{"explain", leaves},
		{"explain", capture},
		{"check", filepath.Join(examples, "ci", "configs")},
		{"check", filepath.Join(examples, "slow-node")},
		{"check", filepath.Join(examples, "hosts", "isolation")},
		{"compare", leaves, capture, "--replicates", "2"},
		{"sweep", "pfc-before-ecn", "--set", small, "--set", "warmup=0s", "--vary", "switch.ecn.kmin=5KB,300KB", "--vary", "switch.pfc.xoff=25KB,1MB", "--store", t.TempDir()},
		{"tune", "pfc-before-ecn", "--set", small, "--set", "warmup=0s", "--budget", "40"},
	} {
		file := fmt.Sprint(i, "-", line[0], ".html")
		rocelab(t, append(line, "--report", filepath.Join(folder, file))...)
		for _, fault := range b.faultsOf(t, file) {
			t.Errorf("%s: %s", file, fault)
		}
	}

	const faulty = `<pre>` + "%0200d" + `</pre><img src="missing.png"><script>console.error(1)</script>
<svg><text y="20">one</text><text y="22">two</text><text x="290" y="60">three</text></svg>`
	if err := os.WriteFile(filepath.Join(folder, "faulty.html"), fmt.Appendf(nil, faulty, 0), 0o600); err != nil {
		t.Fatal(err)
	}
	found := strings.Join(b.faultsOf(t, "faulty.html"), "\n")
	for _, fault := range []string{"scrolls sideways", "request: ", "console: ", "overlap: two and one", "cut off: three", "no verdict"} {
		if !strings.Contains(found, fault) {
			t.Errorf("a faulty page was not found to have %q:\n%s", fault, found)
		}
	}
}
