package scenarios

import (
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/scenarios/document"
)

// Schema describes the scenario file for editors. It comes from the tags that the loader reads.
func Schema() *document.Schema {
	definitions := map[string]*document.Schema{}
	define := func(name string, s *document.Schema) *document.Schema {
		definitions[name] = s
		return &document.Schema{Ref: "#/definitions/" + name}
	}
	class, port := document.SchemaOf[device.Class](nil), document.SchemaOf[device.Port](nil)
	for _, key := range []string{"pfc", "ecn"} {
		port.Properties[key] = class.Properties[key]
	}
	for key, s := range port.Properties {
		port.Properties[key] = define("port."+key, s)
	}
	ports := document.Named(define("port", port))
	aSwitch := document.Group(document.SchemaOf[device.Switch](nil), port, &document.Schema{Properties: map[string]*document.Schema{
		"platform": document.OneOf(platformNames()...), "by_rate": ports, "ports": ports,
		"config": {Type: []string{"string", "number"}, Description: "An NX-OS running-config, by its path from this file"},
	}})
	aNIC := document.SchemaOf[device.NIC](nil)
	aNIC.Properties["profile"] = document.OneOf(adapterNames()...)

	nodes := map[string]*document.Schema{
		"topology": document.SchemaOf[topologySpec](nil), "traffic": define("traffic", document.SchemaOf[entrySpec](nil)),
		"switch": define("switch", aSwitch), "nic": define("nic", aNIC), "with": {Type: []string{"object", "null"}},
	}
	nodes["workloads"] = document.Named(document.ListOf(nodes["traffic"]))
	nodes["switches"], nodes["nics"] = document.Named(nodes["switch"]), document.Named(nodes["nic"])
	nodes["pcie"], nodes["cpu"] = aNIC.Properties["pcie"], document.SchemaOf[cpu.Host](nil)
	nodes["cpu"].Properties[neighboursKey] = document.Named(document.SchemaOf[cpu.Neighbour](nil))
	nodes["hosts"] = document.Named(document.SchemaOf[hostSpec](nodes))

	file := document.SchemaOf[fileSpec](nodes)
	file.Draft, file.Description, file.Definitions = "http://json-schema.org/draft-07/schema#", "A rocelab scenario", definitions
	return file
}
