package kube

import (
	"encoding/json/jsontext"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/rocelab/rocelab/collect/paste"
	"github.com/rocelab/rocelab/collect/sysroot"
	"github.com/rocelab/rocelab/collect/text"
	"github.com/rocelab/rocelab/fabric/source"
)

var (
	// yamlStart matches a key that an object has first, as people or tools order them.
	yamlStart = regexp.MustCompile(`(?i)^(apiVersion|kind|metadata|spec|items|info|status):(\s|$)`)
	// yamlLine matches what may stand at the margin of a document, so that anything else ends it.
	yamlLine = regexp.MustCompile(`^(?:[\s#}\]{"'-]|$|[\w./-]+\s*:(\s|$))`)
	// flattened matches a key that holds others, with one of those beside it.
	flattened = regexp.MustCompile(`(?m)^(metadata|spec):[ \t]*\n(?:[ \t]*\n)*(name|namespace|labels|annotations|cpu|containers|nodeSelector|additionalKernelArgs):`)
	aliases   = regexp.MustCompile(`(?m)(?:[:,\[-] +|[,\[])\*[\w-]`)
)

// documentsIn returns the YAML and JSON documents among the other lines of a command's output. The error is
// for the first that does not parse and in which the pattern is found.
func documentsIn(b sysroot.Block, wanted *regexp.Regexp) (documents []node, err error) {
	at := b.At
	for rest := paste.Plain(b.Text); rest != ""; {
		line, _, _ := strings.Cut(rest, "\n")
		length, first := min(len(line)+1, len(rest)), strings.TrimLeft(line, " ")
		margin, body := line[:len(line)-len(first)], ""
		switch {
		case strings.HasPrefix(first, "{") && !strings.HasPrefix(first, "{{") || strings.TrimSpace(first) == "[" || strings.HasPrefix(first, "[{"):
			decoder := jsontext.NewDecoder(strings.NewReader(rest), jsontext.AllowDuplicateNames(true))
			jsonErr := decoder.SkipValue()
			if length = max(int(decoder.InputOffset()), length); jsonErr != nil && wanted.MatchString(rest[:length]) {
				at.Line += strings.Count(rest[:length], "\n")
				return documents, source.Problemf(at, "this JSON is cut off or damaged: save it again")
			} else if jsonErr == nil {
				body = strings.ReplaceAll(rest[:decoder.InputOffset()], "\t", " ")
			}
		case yamlStart.MatchString(first):
			body, length = yamlAt(rest, margin, isManifestFile(at.File))
		}
		if wanted.MatchString(body) {
			found, err := parse(body, at)
			if documents = append(documents, found...); err != nil {
				return documents, err
			}
		}
		at.Line, rest = at.Line+strings.Count(rest[:length], "\n"), rest[length:]
	}
	return documents, nil
}

// yamlAt returns the document that a text starts with, without its margin, and its length in the text.
// Where there is only YAML, a stray line is a fault in the document and not the prose after it.
func yamlAt(text, margin string, isAllYAML bool) (document string, length int) {
	var body strings.Builder
	for line := range strings.Lines(text) {
		inner := strings.TrimPrefix(line, margin)
		if length > 0 && (strings.HasPrefix(inner, "---") || strings.HasPrefix(inner, "```") || !yamlLine.MatchString(inner) && !isAllYAML) {
			break
		}
		body.WriteString(inner)
		length += len(line)
	}
	return body.String(), length
}

func isManifestFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// blocksOf leaves a manifest's own file whole, as its comments may look like commands.
func blocksOf(file text.File) []sysroot.Block {
	if isManifestFile(file.Name) {
		return []sysroot.Block{{At: source.Position{File: file.Name, Line: 1}, Text: file.Text}}
	}
	return sysroot.Blocks(file)
}

func parse(body string, start source.Position) (documents []node, err error) {
	const mostAliases, mostValues = 200, 2_000_000
	at := start
	if strings.Count(body, "\n")+strings.Count(body, ",") > mostValues { // each takes some 400 bytes
		return nil, source.Problemf(at, "this document has more than %d lines and commas: list one namespace or node at a time", mostValues)
	}
	if found := flattened.FindStringSubmatchIndex(body); found != nil {
		at.Line += strings.Count(body[:found[4]], "\n")
		return nil, source.Problemf(at, "this manifest has lost its indentation, as YAML does when copied from a web page: %q must stand further in than %q. "+
			"The nesting cannot be guessed, so indent it again, or save it with `oc get -o yaml`", body[found[4]:found[5]], body[found[2]:found[3]])
	}
	if len(aliases.FindAllStringIndex(body, mostAliases+1)) > mostAliases {
		return nil, source.Problemf(at, "this document has more than %d aliases: write some out", mostAliases)
	}
	var root yaml.Node
	if err := yaml.NewDecoder(strings.NewReader(body)).Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		cause := err.Error()
		if fault, ok := errors.AsType[*yaml.LoadError](err); ok {
			at.Line, cause = at.Line+max(fault.Mark.Line-1, 0), fault.Message
		}
		return nil, source.Problemf(at, "this is not valid YAML (%.100s): check the indentation and quotes here and on the line before, and use no tabs", cause)
	}
	for _, top := range root.Content {
		if document := (node{top, start}); document.is(yaml.SequenceNode) {
			documents = append(documents, document.items()...)
		} else {
			documents = append(documents, document)
		}
	}
	return documents, nil
}
