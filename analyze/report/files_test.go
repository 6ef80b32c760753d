package report

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlotsInEachFormat(t *testing.T) {
	chart := Chart{Subject: QueueDepth, Title: "µs → <b>", Step: 1, End: 2, Lines: []Line{{"queue", []float64{1, 2}}}}
	page := &Page{Sections: []Section{{Blocks: []Block{Charts{chart}, Folded{"more", []Block{Charts{chart}}}}}}}
	for format, start := range map[PlotFormat]string{SVG: "<?xml", PNG: "\x89PNG", PDF: "%PDF"} {
		files := Files{Plots: filepath.Join(t.TempDir(), "new"), PlotFormat: format}
		if err := files.WriteReport(page, nil); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadDir(files.Plots)
		data, err := os.ReadFile(filepath.Join(files.Plots, "queue-depth-2."+string(format)))
		if err != nil || len(written) != 2 || !bytes.HasPrefix(data, []byte(start)) {
			t.Fatalf("%s: %v, %v", format, written, err)
		}
		if format == SVG && !bytes.Contains(data, []byte("µs → &lt;b&gt; (simulated)")) {
			t.Error("a plot lacks its title, or does not say that it is simulated")
		}
		if picture, err := png.DecodeConfig(bytes.NewReader(data)); format == PNG && (err != nil || picture.Width < 1500) {
			t.Errorf("%d pixels wide: %v", picture.Width, err)
		}
	}
}

func TestAPageWithoutChartsSaysSo(t *testing.T) {
	var stderr strings.Builder
	if err := (Files{Plots: t.TempDir()}).WriteReport(&Page{}, &stderr); err != nil || !strings.Contains(stderr.String(), "no charts") {
		t.Errorf("%v, %q", err, &stderr)
	}
}

func TestOutputsAreCheckedBeforehand(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("onset.svg", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, files := range map[string]Files{
		"would replace the input": {Report: "onset.svg"},
		"a plot could replace":    {Plots: "."},
		"name a folder":           {Plots: "onset.svg"},
		"there is no folder":      {Plots: "a/b"},
		"two outputs":             {Plots: "out/", Report: "out"},
		"add --plots":             {PlotFormat: PNG},
		"":                        {Plots: ".", PlotFormat: PDF, Report: "r.html"},
	} {
		if err := files.CheckOutputs([]string{"onset.svg"}, ""); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", files, err, want)
		}
	}
}
