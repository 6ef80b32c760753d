package main

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rocelab/rocelab/analyze/output"
)

// hostileConfig is here and not in testdata because of its control characters.
const hostileConfig = "hostname =cmd()<script>\x1b[2J\n" +
	"class-map type qos match-all <script>\u009b\n  match dscp 26\n" +
	"class-map type qos match-all @cmd()\a\n  match dscp 48\n" +
	"policy-map type qos =cmd()\n  class <script>\u009b\n    set qos-group 3\n  class @cmd()\a\n    set qos-group 4\n" +
	"interface Ethernet1/1\n  description <script>\x1b[2J\n  service-policy type qos input =cmd()\n" +
	"  priority-flow-control <script>\x1b[2J\n"

var (
	control = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f\x{80}-\x{9f}]`)
	formula = regexp.MustCompile(`^\s*[=+@-]cmd`)
)

// rocelab runs a command line that must do its work, and returns all that it printed.
func rocelab(t *testing.T, line ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if code := execute(t.Context(), line, &out, &errs); code != output.ExitDone && code != output.ExitFailed {
		t.Fatalf("%q: exit code %d\n%s", line, code, &errs)
	}
	return out.String(), errs.String()
}

func TestNamesStayTextInEveryCommand(t *testing.T) {
	folder, scenario := t.TempDir(), filepath.Join("testdata", "names", "scenario.yaml")
	config, capture := filepath.Join(folder, "config.txt"), filepath.Join(folder, "capture")
	if err := os.WriteFile(config, []byte(hostileConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	rocelab(t, "run", scenario, "--capture", capture)
	renamed := renameSwitch(t, capture, "s0", "=cmd()<script>")
	for _, c := range []struct {
		line []string
		has  string // the outputs beside text
	}{
		{[]string{"run", scenario, "--flows"}, "report csv junit"},
		{[]string{"explain", scenario}, "report"},
		{[]string{"explain", config}, "report"},
		{[]string{"explain", renamed}, "report"},
		{[]string{"check", renamed}, "report csv junit"},
		{[]string{"check", config}, "report csv junit"},
		{[]string{"compare", scenario, capture, "--replicates", "2"}, "report csv"},
		{[]string{"sweep", scenario, "--vary", "switch.ecn.kmin=5KB,50KB", "--store", t.TempDir()}, "report csv"},
		{[]string{"tune", scenario, "--budget", "40"}, "report"},
		{[]string{"inspect", config}, ""},
		{[]string{"import", config}, ""},
		{[]string{"import", renamed}, ""},
		{[]string{"scenarios", "validate", scenario}, ""},
		{[]string{"scenarios", "show", scenario, "--nxos"}, ""},
	} {
		t.Run(c.line[0], func(t *testing.T) {
			written, line := t.TempDir(), slices.Clip(c.line)
			if strings.Contains(c.has, "report") {
				line = append(line, "--report", filepath.Join(written, "report.html"), "--plots", written)
			}
			if strings.Contains(c.has, "junit") {
				line = append(line, "--junit", filepath.Join(written, "junit.xml"))
			}
			stdout, stderr := rocelab(t, line...)
			if found := control.FindString(stdout + stderr); found != "" {
				t.Errorf("%q reached the terminal", found)
			}
			if files := checkMarkup(t, written); c.has != "" && !strings.Contains(files, "&lt;script&gt;") {
				t.Error("no file shows the name, so nothing was tested")
			}
			if strings.Contains(c.has, "csv") {
				table, _ := rocelab(t, append(c.line, "--format", "csv")...)
				checkCSV(t, table)
			}
		})
	}
}

func TestControlCharactersInYAMLAreRefusedAsText(t *testing.T) {
	file := filepath.Join(t.TempDir(), "input\u009b.yaml")
	if err := os.WriteFile(file, []byte("name: \"a\\e[2J\"\n\"b\\e[2J\": 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, line := range [][]string{{"run", file}, {"lab", file, "--inventory", file + ".new"}, {"collect", file, "--out", file + ".new"}} {
		var printed strings.Builder
		if code := execute(t.Context(), line, &printed, &printed); code != output.ExitBadInput || control.MatchString(printed.String()) {
			t.Errorf("%s: exit code %d, with %q", line[0], code, &printed)
		}
	}
}

// renameSwitch returns a copy of a capture in which a switch has another name.
func renameSwitch(t *testing.T, capture, from, to string) string {
	t.Helper()
	name, files, renamed := regexp.MustCompile(`\b`+from+`\b`), fstest.MapFS{}, t.TempDir()
	err := fs.WalkDir(os.DirFS(capture), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(capture, path))
		files[name.ReplaceAllString(path, to)] = &fstest.MapFile{Data: name.ReplaceAll(data, []byte(to))}
		return err
	})
	if err := errors.Join(err, os.CopyFS(renamed, files)); err != nil {
		t.Fatal(err)
	}
	return renamed
}

// checkMarkup returns the text of all the folder's files.
func checkMarkup(t *testing.T, folder string) (all string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if all += string(data); err != nil || control.Match(data) || regexp.MustCompile(`<script|<img`).Match(data) {
			t.Errorf("%s holds a control character or a name as markup (%v)", filepath.Base(file), err)
		}
		for decoder := xml.NewDecoder(strings.NewReader(string(data))); filepath.Ext(file) != ".html" && err == nil; {
			if _, err = decoder.Token(); err != nil && !errors.Is(err, io.EOF) {
				t.Errorf("%s: %v", filepath.Base(file), err)
			}
		}
	}
	return all
}

func checkCSV(t *testing.T, table string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(table)).ReadAll()
	if err != nil || len(rows) < 2 || control.MatchString(table) || slices.ContainsFunc(slices.Concat(rows...), formula.MatchString) {
		t.Errorf("want rows with no formula or control character (%v):\n%q", err, table)
	}
}
