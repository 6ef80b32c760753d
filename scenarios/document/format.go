package document

import "github.com/rocelab/rocelab/fabric/source"

// Parse reads a file that holds one YAML document.
func Parse(name, text string) (*Node, error) { return scenario.Parse(name, text) }

// A Format is a kind of file.
type Format struct {
	Article, Noun, Needs string // such as "a", "scenario" and "a topology and traffic"
	IfTooLarge           string // the fix
	WholeKeys            bool   // a dot in a key is part of it
}

var scenario = Format{Article: "a", Noun: "scenario", Needs: "a topology and traffic", IfTooLarge: "put long lists of flows in a csv file"}

// Parse reads a file of this format.
func (f Format) Parse(name, text string) (*Node, error) {
	return f.parse(text, func(line, column int) source.Position {
		return source.Position{File: name, Line: line, Column: column}
	})
}
