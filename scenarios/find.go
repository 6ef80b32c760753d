package scenarios

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
	"github.com/rocelab/rocelab/scenarios/document"
)

// Find replaces each folder among the names by the scenario files in and below it, in order of name.
// The notes list the YAML files that were passed over as being of another kind.
func Find(names []string) (found []string, notes []source.Problem, err error) {
	for _, name := range names {
		if info, err := os.Stat(name); err != nil || !info.IsDir() {
			found = append(found, name)
			continue
		}
		before := len(found)
		// The separator makes the walk follow a link that is named itself.
		err := filepath.WalkDir(name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			path = filepath.Clean(path)
			hidden := strings.HasPrefix(filepath.Base(path), ".") && path != filepath.Clean(name)
			switch {
			case err != nil:
				return source.Problemf(source.Position{File: path}, "cannot be read: %v", err)
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))):
			case isOtherYAML(path):
				notes = append(notes, source.Problem{At: source.Position{File: path}, Message: "passed over, as it has none of a scenario's keys"})
			default:
				found = append(found, path)
			}
			return nil
		})
		if _, isBuiltIn := builtInFile(strings.ToLower(name) + ".yaml"); err == nil && len(found) == before && isBuiltIn {
			found = append(found, name)
		}
		if err == nil && len(found) == before {
			err = source.Problemf(source.Position{File: name}, "this folder holds no scenario: their names end in .yaml or .yml")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return found, notes, nil
}

// isOtherYAML is true of an inventory, say. A broken scenario must not pass for one, or CI would skip it.
func isOtherYAML(path string) bool {
	file, err := text.Read(path)
	if err != nil {
		return false
	}
	root, err := document.Parse(file.Name, file.Text)
	return err == nil && root != nil && root.Kind == document.Map && !slices.ContainsFunc(root.Entries, func(e document.Entry) bool {
		return slices.Contains([]string{"topology", "traffic", "workloads", "expect", "switch", "nic"}, strings.ToLower(e.Key))
	})
}
