package nxos

import "github.com/rocelab/rocelab/collect/text"

// KeepQoS cuts a running config down to its host name and QoSText, or to nothing if it has no QoS or
// interface line. A config with faults is cut down too, and they show when it is read.
func KeepQoS(running string) string {
	parsed := parse(text.File{Text: running})
	if !holdsConfig(parsed.statements) {
		return ""
	}
	c := &Config{identity: parsed.identity, statements: parsed.statements}
	if c.hostname.Known {
		return "hostname " + c.hostname.V + "\n" + c.QoSText()
	}
	return c.QoSText()
}
