package scenarios

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

// Rewrite returns the scenario, overrides and all, as a file that is to be saved at path. It has the
// comments given for some overrides, and not the original's. It fails unless the file loads with the same
// settings, which an override of a key that the original sets more narrowly can prevent.
func (s *Scenario) Rewrite(path string, comments map[Override]string) (text.File, error) {
	root := s.recipe.root
	for _, layer := range s.recipe.layers {
		for _, leaf := range (document.Entry{Value: layer}).Leaves() {
			value := leaf.Value
			if value.Kind == document.Empty {
				value = nil
			}
			var err error
			if root, err = root.With(leaf.Path()[1:], value, source.Position{}); err != nil {
				return text.File{}, err
			}
		}
	}
	root, err := s.relocate(root, "", filepath.Dir(path))
	if err != nil {
		return text.File{}, err
	}
	at := map[source.Position]string{}
	for o, comment := range comments {
		at[o.Place()] = comment
	}
	file := text.File{Name: path, Text: root.YAML(func(n *document.Node) string { return at[n.At] })}
	if again, err := Parse(file, nil); err != nil || !s.hasSettingsOf(again) {
		return text.File{}, source.Problemf(source.Position{File: s.recipe.library.scenario},
			"what --set changes cannot be merged with this file's own keys: make the change in the file")
	}
	return file, nil
}

// relocate returns a tree whose paths hold in another folder.
func (s *Scenario) relocate(n *document.Node, key, folder string) (_ *document.Node, err error) {
	moved := *n
	moved.Entries = slices.Clone(n.Entries)
	for i, entry := range n.Entries {
		if n.Kind == document.Map {
			key = strings.ToLower(entry.Key)
		}
		if moved.Entries[i].Value, err = s.relocate(entry.Value, key, folder); err != nil {
			return nil, err
		}
	}
	if n.Kind != document.Scalar || !slices.Contains([]string{"config", "observed", "file", "csv", "sizes"}, key) {
		return &moved, nil
	}
	where := s.recipe.library.locate(document.Text{V: n.Text, At: n.At})
	if _, isBuiltIn := builtInFile(where.path); where.builtIn && isBuiltIn {
		return nil, source.Problemf(source.Position{}, "this built-in reads files of its own: copy it with rocelab scenarios show %s --out DIR, and name the copy", s.Name)
	}
	if slices.Contains(s.Inputs, where.path) && !filepath.IsAbs(n.Text) {
		if moved.Text, err = filepath.Abs(where.path); err != nil {
			return nil, err
		}
		from, _ := filepath.Abs(folder)
		if relative, err := filepath.Rel(from, moved.Text); err == nil {
			moved.Text = filepath.ToSlash(relative)
		}
	}
	return &moved, nil
}

func (s *Scenario) hasSettingsOf(other *Scenario) bool {
	a, b := s.Fabric, other.Fabric
	return sameSettings(a.Switches, b.Switches) && sameSettings(a.Ports, b.Ports) && sameSettings(a.NICs, b.NICs)
}

func sameSettings[S any](a, b []*S) bool {
	texts := func(settings *S) (all []string) {
		for field := range setting.All(settings) {
			all = append(all, field.Text())
		}
		return all
	}
	met := map[[2]*S]bool{}
	return slices.EqualFunc(a, b, func(x, y *S) bool {
		pair := [2]*S{x, y}
		met[pair] = met[pair] || x == y || x != nil && y != nil && slices.Equal(texts(x), texts(y))
		return met[pair]
	})
}
