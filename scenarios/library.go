package scenarios

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rocelab/rocelab/collect/nxos"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/scenarios/document"
	"github.com/rocelab/rocelab/scenarios/expect"
)

// A library holds what a scenario and all its variations have read, so that each file is read and
// parsed once.
type library struct {
	scenario        string // the name of its own file
	builtIn, onDisk bool
	draft           Draft

	texts        memo[location, text.File]
	configs      memo[text.File, *nxos.Config]
	tables       memo[text.File, []counter.Port]
	expectations memo[document.Text, *expect.Expectation]
}

// A location is a path on disk, or among the built-ins.
type location struct {
	path    string
	builtIn bool
}

// A memo computes each value once, whichever goroutine asks first.
type memo[K comparable, V any] struct{ values sync.Map }

func (m *memo[K, V]) get(key K, compute func(K) (V, error)) (V, error) {
	once, _ := m.values.LoadOrStore(key, sync.OnceValues(func() (V, error) { return compute(key) }))
	return once.(func() (V, error))()
}

// locate resolves a path: against the scenario's folder if it was typed there, else against the
// working directory.
func (l *library) locate(path document.Text) location {
	if path.At.File != l.scenario || filepath.IsAbs(path.V) {
		return location{path: filepath.Clean(path.V)}
	}
	return location{filepath.Join(filepath.Dir(l.scenario), path.V), l.builtIn}
}

func (l location) read() (text.File, error) {
	if !l.builtIn {
		return text.Read(l.path)
	}
	file, ok := builtInFile(l.path)
	if !ok {
		return file, errors.New(l.path + " is not among the built-in files")
	}
	return file, nil
}

// read returns the file that the scenario names.
func (b *builder) read(path document.Text) (text.File, bool) {
	where := b.recipe.library.locate(path)
	file, err := b.recipe.library.texts.get(where, location.read)
	if err != nil {
		b.fail(path.At, "%v", err)
		return file, false
	}
	if !where.builtIn && !slices.Contains(b.Inputs, where.path) {
		b.Inputs = append(b.Inputs, where.path)
	}
	return file, true
}

// compile returns the expectation, or nil when none is given or it is faulty.
func (b *builder) compile(claim document.Text) *expect.Expectation {
	if claim.V == "" {
		return nil
	}
	compiled, err := b.recipe.library.expectations.get(claim, func(claim document.Text) (*expect.Expectation, error) {
		return expect.Compile(claim.V, claim.At)
	})
	if b.report(err); err == nil {
		for _, span := range compiled.Windows {
			if !slices.Contains(b.Windows, span) {
				b.Windows = append(b.Windows, span)
			}
		}
	}
	return compiled
}
