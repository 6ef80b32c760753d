package snmp

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gosnmp/gosnmp"
)

// How many values one request asks for. An agent sends fewer if its packets are smaller.
const (
	fullSize  = 256 // some 8 KB
	frameSize = 24  // what fits one Ethernet frame, for paths that drop fragments
)

// mostValues ends an endless table. The 576 ports of a modular switch have 110,000 group statistics.
const mostValues = 500_000

var errForbidden = errors.New("the account may not read it")

// A cursor is how far the walk of one column has come.
type cursor struct {
	column column
	oid    string
	lines  []byte
	isDone bool
}

// A walk reads several columns side by side. gosnmp's BulkWalk takes one at a time, and ends without
// an error on tooBig, genErr and authorizationError, which would pass off part of a table as the whole.
type walk struct {
	*session
	size   int // of a request; it shrinks to what gets through
	values int
}

func (w *walk) run(asked []column) (string, error) {
	cursors := make([]*cursor, len(asked))
	for i, c := range asked {
		cursors[i] = &cursor{column: c, oid: columns[c].oid}
	}
	// One row comes first. It shows which columns exist, so that the agent is not made to look up
	// hundreds of values from whatever follows a missing one.
	limit := len(asked)
	for open := slices.Clone(cursors); len(open) > 0; open = slices.DeleteFunc(open, func(c *cursor) bool { return c.isDone }) {
		if err := w.advance(open, limit); err != nil {
			return "", err
		}
		limit = fullSize
	}
	var lines []byte
	for _, c := range cursors {
		lines = append(lines, c.lines...)
	}
	return string(lines), nil
}

// advance takes one reply of at most limit values.
func (w *walk) advance(open []*cursor, limit int) error {
	for {
		var oids []string
		reply, err := w.ask(func(isLastTry bool) (*gosnmp.SnmpPacket, error) {
			if isLastTry {
				w.size = min(w.size, frameSize)
			}
			limit, oids = min(limit, w.size), oids[:0]
			for _, c := range open[:min(len(open), limit)] {
				oids = append(oids, c.oid)
			}
			return w.client.GetBulk(oids, 0, uint32(limit/len(oids)))
		})
		switch {
		case err != nil:
			return err
		case reply.Error == gosnmp.AuthorizationError || reply.Error == gosnmp.NoAccess:
			return errForbidden
		case reply.Error == gosnmp.NoError && len(reply.Variables) > 0:
			return w.take(open[:len(oids)], reply.Variables)
		case limit == 1:
			return fmt.Errorf("the agent answers %s after %s", describe(reply), open[0].oid)
		}
		// Any other error may come from an object past the table's end, which a smaller request avoids.
		if limit /= 2; reply.Error == gosnmp.TooBig || reply.Error == gosnmp.NoError {
			w.size = limit
		}
	}
}

func describe(reply *gosnmp.SnmpPacket) string {
	if reply.Error == gosnmp.NoError {
		return "with nothing"
	}
	return reply.Error.String()
}

// take deals out a reply's values, which come row by row.
func (w *walk) take(asked []*cursor, values []gosnmp.SnmpPDU) error {
	for i, v := range values {
		c := asked[i%len(asked)]
		suffix, isInside := c.column.below(v.Name)
		switch {
		case c.isDone:
		case v.Type == gosnmp.EndOfMibView:
			c.isDone = true
		case compareOIDs(v.Name, c.oid) <= 0:
			return fmt.Errorf("the agent's OIDs do not increase after %s", c.oid)
		case !isInside:
			c.isDone = true
		case w.values == mostValues:
			return fmt.Errorf("%s does not end within %d values", columns[c.column].name, mostValues)
		default:
			c.oid, c.lines = v.Name, appendValue(c.lines, c.column, suffix, v)
			w.values++
		}
	}
	return nil
}

// appendValue leaves out, as unknown, a value whose index or type is not of the kind that the MIB gives it.
func appendValue(lines []byte, c column, suffix string, v gosnmp.SnmpPDU) []byte {
	row, ok := c.parseIndex(suffix)
	found := cell{column: c, index: row}
	switch value := v.Value.(type) {
	case []byte:
		found.text, ok = string(value[:min(len(value), longestString)]), ok && v.Type == gosnmp.OctetString
	case int:
		found.number, ok = uint64(value), ok && value >= 0
	case uint:
		found.number = uint64(value)
	case uint32:
		found.number = uint64(value)
	case uint64:
		found.number = value
	default:
		ok = false
	}
	isTooWide := found.number>>32 != 0 && v.Type != gosnmp.Counter64
	if !ok || isTooWide || (v.Type == gosnmp.OctetString) != (columns[c].syntax == gosnmp.OctetString) {
		return lines
	}
	return found.appendLine(lines, v.Type)
}
