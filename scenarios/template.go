package scenarios

import (
	"crypto/sha256"
	"fmt"

	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

// A Template is a scenario file that is parsed but not yet checked, for when it is only ever used
// with overrides and may not be sound without them. It is safe for concurrent use.
type Template struct {
	recipe recipe
	sums   memo[location, Digest]
}

// A Digest stands for all that a scenario is built from but its seed: its keys, the overrides, and the
// contents of the files that it names. Comments and the scenario's own place do not count. Built-in
// files and profiles are part of the program, so digests compare only within one build.
type Digest [sha256.Size]byte

// Open finds and parses a scenario as Load does.
func Open(nameOrPath string) (*Template, error) {
	files, file, err := readScenario(nameOrPath)
	if err != nil {
		return nil, err
	}
	b := newBuilder(recipe{library: files})
	b.recipe.root, err = document.Parse(file.Name, file.Text)
	if b.report(err); b.recipe.root != nil {
		b.decoder.Is(b.recipe.root, document.Map, nil)
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return &Template{recipe: b.recipe}, nil
}

// Name returns the file's name as problems give it.
func (t *Template) Name() string { return t.recipe.library.scenario }

// Build returns the scenario that Load would with these overrides. It reads no file twice.
func (t *Template) Build(set []Override) (*Scenario, error) {
	b := newBuilder(t.recipe)
	b.override(set)
	return b.build()
}

// Digest sums up a scenario that Build returned.
func (t *Template) Digest(s *Scenario) Digest {
	root := s.recipe.root
	if unseeded, err := root.With([]string{"seed"}, nil, source.Position{}); err == nil {
		root = unseeded
	}
	sum := sha256.New()
	fmt.Fprintln(sum, root, s.recipe.layers)
	named := s.Inputs
	if t.recipe.library.onDisk {
		named = named[1:]
	}
	for _, path := range named {
		contents, _ := t.sums.get(location{path: path}, t.sumFile) // building the scenario has read it
		fmt.Fprintf(sum, "%x\n", contents)
	}
	return Digest(sum.Sum(nil))
}

func (t *Template) sumFile(where location) (Digest, error) {
	file, err := t.recipe.library.texts.get(where, location.read)
	return sha256.Sum256([]byte(file.Text)), err
}
