package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var projectRoot = filepath.Join("..", "..")

// pages returns the README and the manual, by their paths from the project's root.
func pages(t *testing.T) map[string]string {
	t.Helper()
	names, err := fs.Glob(os.DirFS(projectRoot), "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	texts := map[string]string{}
	for _, name := range append(names, "README.md", "CHANGELOG.md") {
		data, err := os.ReadFile(filepath.Join(projectRoot, name))
		if err != nil {
			t.Fatal(err)
		}
		texts[name] = string(data)
	}
	return texts
}

// The project's own builds, tests and benchmarks are not run from inside a test.
const withoutToolchain = `
make() { :; }
go() { if [ "$1 $2" = "run ./cmd/rocelab" ]; then shift 2; rocelab "$@"; fi; }
`

func TestTheCommandsOfEachPageRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	for name, page := range pages(t) {
		script := ""
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
			script += block[1]
		}
		if !strings.Contains(script, "rocelab ") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, data := range []string{"docs/examples", "testdata"} {
				if err := os.CopyFS(filepath.Join(folder, data), os.DirFS(filepath.Join(projectRoot, data))); err != nil {
					t.Fatal(err)
				}
			}
			shell := exec.CommandContext(t.Context(), "sh", "-ec", withoutToolchain+"set -x\n"+script)
			shell.Dir, shell.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "TMPDIR=" + folder}
			if printed, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, printed[max(0, len(printed)-3000):])
			}
		})
	}
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	all := pages(t)
	notInAnAnchor := regexp.MustCompile(`[^\pL\d_ -]`)
	anchors := func(page string) (names []string) {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
			names = append(names, strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
		}
		return names
	}
	for name, page := range all {
		if strings.HasPrefix(name, "docs/") && !strings.Contains(all["README.md"], "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := name
			if link[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(name), link[1]))
			}
			if _, err := os.Stat(filepath.Join(projectRoot, target)); err != nil || link[2] != "" && !slices.Contains(anchors(all[target]), link[2]) {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}
