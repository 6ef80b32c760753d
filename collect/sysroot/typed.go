package sysroot

import (
	"iter"

	"github.com/rocelab/rocelab/fabric/source"
)

// AllLines yields the command and then the output. A web page may have run the two together on one line.
func (b Block) AllLines() iter.Seq2[source.Position, string] {
	return func(yield func(source.Position, string) bool) {
		if b.Command == "" || yield(source.Position{File: b.At.File, Line: b.At.Line - 1}, b.Command) {
			b.Lines()(yield)
		}
	}
}
