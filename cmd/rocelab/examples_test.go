package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// examples NAME copies the files of one of the manual's examples into the script's folder.
func examples(ts *testscript.TestScript, negated bool, arguments []string) {
	if negated || len(arguments) != 1 {
		ts.Fatalf("usage: examples NAME")
	}
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(filepath.Join("..", "..", "docs", "examples", arguments[0]))))
}

// replace FILE OLD NEW edits a file, which must hold OLD.
func replace(ts *testscript.TestScript, negated bool, arguments []string) {
	if negated || len(arguments) != 3 || !strings.Contains(ts.ReadFile(arguments[0]), arguments[1]) {
		ts.Fatalf("usage: replace FILE OLD NEW, where FILE holds OLD")
	}
	edited := strings.ReplaceAll(ts.ReadFile(arguments[0]), arguments[1], arguments[2])
	ts.Check(os.WriteFile(ts.MkAbs(arguments[0]), []byte(edited), 0o600))
}
