package twin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/collect"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios"
)

// A Draft is the scenario that a lab's files suggest. Every guess in it has a comment that says so.
type Draft struct {
	Lines []string
	// Beside holds the files that it needs and the user does not have: their paths and texts.
	Beside []text.File

	*layout
	cpus     map[*node]*processors
	out      string
	inMemory *scenarios.Draft // set for a twin, which is never saved
}

// Guess drafts the scenario that is to be saved at out. Its paths are relative to that file.
func Guess(lab *collect.Lab, out string) *Draft {
	d := &Draft{layout: lay(lab), out: out}
	d.describe()
	d.observed()
	return d
}

func (d *Draft) describe() {
	d.findProcessors()
	d.add("duration: " + d.duration().String())
	d.topology()
	d.switchBlocks()
	d.nicBlocks()
	d.traffic()
}

// Text returns the scenario as YAML.
func (d *Draft) Text() string { return strings.Join(d.Lines, "\n") + "\n" }

// Save writes the scenario and the files beside it, or nothing if one would replace a file of the user's.
func (d *Draft) Save() error {
	var (
		paths  []string
		faults []error
	)
	for _, file := range d.Beside {
		paths, faults = append(paths, file.Name), append(faults, mayReplace(file.Name))
	}
	// What a folder holds is the user's even if it was skipped, unless an earlier import wrote it.
	inputs := slices.Clone(d.lab.Files)
	if mayReplace(d.out) != nil {
		for _, skipped := range d.lab.Skipped {
			inputs = append(inputs, skipped.At.File)
		}
	}
	if err := errors.Join(append(faults, output.CheckFiles(inputs, d.out), output.CheckFiles(d.lab.Files, paths...))...); err != nil {
		return err
	}
	for _, file := range append(slices.Clone(d.Beside), text.File{Name: d.out, Text: d.Text()}) {
		err := output.WriteFile(file.Name, func(w io.Writer) error {
			_, err := io.WriteString(w, file.Text)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mayReplace allows only an earlier import's file to be replaced, as the user did not name this one.
func mayReplace(path string) error {
	if _, err := os.Lstat(path); err == nil {
		old, _ := reread(path)
		if first, _, _ := strings.Cut(old.Text, "\n"); !strings.Contains(first, collect.Written) {
			return source.Problemf(source.Position{File: path}, "a file beside the scenario would replace this one, which import did not write: move it, or give the scenario another name")
		}
	}
	return nil
}

// add writes a line, and a comment in which nothing can end the line.
func (d *Draft) add(line string, comments ...string) {
	if comment := output.Clean(strings.Join(slices.DeleteFunc(comments, func(c string) bool { return c == "" }), "; ")); comment != "" {
		if strings.TrimSpace(line) != "" {
			line += " "
		}
		line += "# " + strings.Map(printable, comment)
	}
	d.Lines = append(d.Lines, line)
}

func printable(r rune) rune {
	if !strconv.IsPrint(r) {
		return ' '
	}
	return r
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][\w/-]*$`)
	yamlWords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

// scalar spells text so that YAML reads it back as that text.
func scalar(s string) string {
	if plainWord.MatchString(s) && !slices.Contains(yamlWords, strings.ToLower(s)) {
		return s
	}
	return strconv.Quote(s)
}

// refer spells the path of a file as the scenario must.
func (d *Draft) refer(file string) string {
	from, fromErr := realPath(filepath.Dir(d.out))
	to, toErr := realPath(filepath.Dir(file))
	if relative, err := filepath.Rel(from, to); cmp.Or(fromErr, toErr, err) == nil {
		// The loader joins paths as text, so a path that climbs out through a link must be whole.
		isShort := strings.Count(relative, "..") < strings.Count(from, string(filepath.Separator))
		named, _ := filepath.Abs(filepath.Dir(d.out))
		if strings.HasPrefix(relative, "..") && (named != from || filepath.IsAbs(file) && !isShort) {
			relative = to
		}
		file = filepath.Join(relative, filepath.Base(file))
	}
	return strconv.Quote(filepath.ToSlash(file))
}

func realPath(folder string) (string, error) {
	whole, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(whole)
}

// reread returns a file as the loader will find it. A pipe can be read only once.
func reread(path string) (text.File, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return text.File{}, false
	}
	file, err := text.Read(path)
	return file, err == nil
}

// putBeside adds a file beside the scenario, and returns how the scenario refers to it.
func (d *Draft) putBeside(n *node, what, content string) string {
	path := fmt.Sprintf("%s-%s-%s.txt", strings.TrimSuffix(d.out, filepath.Ext(d.out)), n.name, what)
	d.Beside = append(d.Beside, text.File{Name: path, Text: "! " + collect.Written + ".\n" + content})
	return strconv.Quote(filepath.Base(path))
}

// A key is a setting, and why it has its value.
type key struct {
	path, value, why string
	at               source.Position // the line that shows it; empty for a guess
}

func guessed(path string, value any, why string) key {
	return key{path: path, value: fmt.Sprint(value), why: why}
}

func shownAt(path string, value any, why string, at source.Position) key {
	return key{path, fmt.Sprint(value), why + at.Short(), at}
}

func (k key) origin() source.Origin {
	if k.at.File == "" {
		return source.Origin{Provenance: source.Assumed, Basis: k.why}
	}
	return source.Origin{Provenance: source.Observed, At: k.at, InDevice: true}
}

func (d *Draft) keys(indent string, keys []key) {
	for _, k := range keys {
		value := k.value
		if !plainValue.MatchString(value) {
			value = strconv.Quote(value)
		}
		d.add(indent+k.path+": "+value, k.why)
		if d.inMemory != nil {
			d.inMemory.Origins[len(d.Lines)] = k.origin()
		}
	}
}

var plainValue = regexp.MustCompile(`^\w[\w.%-]*( x\d+)?$`)
