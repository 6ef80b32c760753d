package scenarios

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

//go:embed builtin
var builtIns embed.FS

// A BuiltIn is a scenario that Load knows by name.
type BuiltIn struct{ Name, Description string }

// BuiltIns lists the built-in scenarios by name.
func BuiltIns() []BuiltIn {
	var list []BuiltIn
	for _, name := range builtInNames() {
		file, _ := builtInFile(name + ".yaml")
		var spec fileSpec
		if root, err := document.Parse(file.Name, file.Text); err == nil {
			document.Decode(newBuilder(recipe{library: &library{}}).decoder, root, &spec)
		}
		list = append(list, BuiltIn{name, spec.Description.V})
	}
	return list
}

// BuiltInFiles returns, by file name, NAME.yaml and the files that it reads. Saved in one folder,
// they load as the built-in does.
func BuiltInFiles(name string) (map[string][]byte, error) {
	main, ok := builtInFile(strings.ToLower(name) + ".yaml")
	if !ok {
		return nil, source.Problemf(source.Position{}, "%q is not a built-in scenario: %s", name, source.Suggest(name, builtInNames()))
	}
	files := map[string][]byte{main.Name: []byte(main.Text)}
	for _, side := range builtInsEnding(".txt") {
		if file, _ := builtInFile(side); strings.Contains(main.Text, side) {
			files[side] = []byte(file.Text)
		}
	}
	return files, nil
}

func builtInsEnding(suffix string) []string {
	names, _ := fs.Glob(builtIns, "builtin/*"+suffix) // only a bad pattern fails
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return names
}

func builtInNames() []string {
	names := builtInsEnding(".yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func builtInFile(name string) (text.File, bool) {
	data, err := builtIns.ReadFile("builtin/" + name)
	if err != nil {
		return text.File{}, false
	}
	file, err := text.Decode(name, data)
	return file, err == nil
}
