package nxos

// A mode is where the switch's parser stands. Modes combine into sets.
type mode uint16

const (
	global mode = 1 << iota
	qosMap
	groupMap // a queuing or network-qos class-map
	qosPolicy
	qosClass
	queuingPolicy
	queuingClass
	networkPolicy
	networkClass
	systemQoS
	portStanza
	controlPlane
	unreadBlock // under a class-map or policy-map line that was not understood

	classMaps     = qosMap | groupMap
	policyClasses = qosClass | queuingClass | networkClass
	policyMaps    = qosPolicy | queuingPolicy | networkPolicy | policyClasses
	qosBlocks     = classMaps | policyMaps | systemQoS | controlPlane | unreadBlock
)

// parent returns the mode that `exit` leads to.
func (m mode) parent() mode {
	if m&policyClasses != 0 {
		return m >> 1
	}
	return global
}

// A command is one row of the grammar.
type command struct {
	in      mode
	form    string
	opens   mode
	edit    func(*editor)
	short   int    // how many words its `no` form needs; zero for all of them
	ignored string // why it has no effect
	aside   bool   // not a QoS line, though it bears on them: it is only counted
	// unmodelled is why its effect is left out, and feature the same for one that is not QoS.
	unmodelled, feature string
	family              family
	syntax              syntax
}

const (
	pauseSizes    = "buffer-size <buffer> pause-threshold <xoff> resume-threshold <xon>"
	sizeUnits     = "bytes|kbytes|mbytes"
	depthUnits    = sizeUnits + "|packets|ms|us"
	noVPC         = "vPC is not modelled: each switch is simulated alone, and each NIC has one link"
	noVXLAN       = "VXLAN is not modelled: neither its 50 bytes of headers, nor what a tunnel does to DSCP and ECN"
	forCPU        = "it concerns only traffic to the switch's own CPU"
	onlyMonitors  = "it only monitors"
	tagsAreTheNIC = "the NIC's vlan setting decides whether simulated frames carry a tag"
)

var blockCommands = []command{
	{in: global, form: "class-map [type qos] [<match:match-any|match-all>] <name>", opens: qosMap, edit: (*editor).openClassMap},
	{in: global, form: "class-map type <type:queuing|network-qos> [<match:match-any|match-all>] <name>", opens: groupMap, edit: (*editor).openClassMap},
	{in: global, form: "policy-map [type qos] [match-first] <name>", opens: qosPolicy, edit: (*editor).openPolicy},
	{in: global, form: "policy-map type <type:queuing> [match-first] <name>", opens: queuingPolicy, edit: (*editor).openPolicy},
	{in: global, form: "policy-map type <type:network-qos> <name>", opens: networkPolicy, edit: (*editor).openPolicy},
	{in: qosPolicy | qosClass, form: "class [type <type>] <name>", opens: qosClass, edit: (*editor).openClass},
	{in: queuingPolicy | queuingClass, form: "class [type <type>] <name>", opens: queuingClass, edit: (*editor).openClass},
	{in: networkPolicy | networkClass, form: "class [type <type>] <name>", opens: networkClass, edit: (*editor).openClass},
	{in: global, form: "system qos", opens: systemQoS, edit: (*editor).openSystem},
	{in: global, form: "interface|int <ports...>", opens: portStanza, edit: (*editor).openPorts, aside: true},
	{in: global, form: "port-profile [type ethernet|port-channel] <name>", opens: portStanza, edit: (*editor).openProfile},
	{in: global, form: "class-map|policy-map type control-plane <rest...>", opens: controlPlane, ignored: forCPU},
	{in: global, form: "control-plane", opens: controlPlane, ignored: forCPU},
}

var classCommands = []command{
	{in: qosMap, form: "match [ip] <by:dscp|precedence|cos> <list...>", edit: (*editor).match, short: 2},
	{in: groupMap, form: "match <by:qos-group> <list...>", edit: (*editor).match, short: 2},
	{in: classMaps, form: "match any", ignored: "`show class-map` says it of class-default"},
	{in: qosClass, form: "set qos-group <group>", edit: (*editor).setGroup, short: 2},

	{in: queuingClass, form: "bandwidth percent <percent>", edit: (*editor).setBandwidth, short: 1},
	{in: queuingClass, form: "bandwidth <of:remaining> percent <percent>", edit: (*editor).setBandwidth, short: 2},
	{in: queuingClass, form: "priority [level <level>]", edit: (*editor).setPriority},
	{in: queuingClass, form: "queue-limit dynamic <step>", edit: (*editor).setQueueAlpha, short: 2},
	{in: queuingClass, form: "queue-limit <size> [<unit:" + depthUnits + ">]", edit: (*editor).setQueueLimit, short: 1},
	{in: queuingClass, form: "pause [dynamic <step>] headroom <headroom> resume-offset <gap>", edit: (*editor).setDynamicPause, family: family3000or9000},
	{in: queuingClass, form: "pause " + pauseSizes, edit: (*editor).setPause, short: 1, family: family3000or9000},
	{
		in: queuingClass, edit: (*editor).setRamp, short: 1, family: family3000or9000,
		form: "random-detect minimum-threshold <min> [<min-unit:" + depthUnits + ">] maximum-threshold <max> [<max-unit:" +
			depthUnits + ">] [drop-probability <percent>] [weight <weight>] [<ecn:ecn>]",
	},
	{in: queuingClass, form: "random-detect ecn", edit: (*editor).setDefaultRamp, family: family3000or9000},
	{in: queuingClass, form: "afd <rest...>", unmodelled: "AFD is not modelled, nor the marks that it makes"},
	{in: queuingClass, form: "shape <rest...>", unmodelled: "shaping is not modelled, so the queue may send at line rate"},

	{in: networkClass, form: "pause [no-drop] [pfc-cos <cos>] [" + pauseSizes + "] [pfc-cos <cos>]", edit: (*editor).setPause},
	{in: networkClass, form: "set cos <cos>", edit: (*editor).setCoS, short: 2},
	{in: networkClass, form: "mtu <size>", edit: (*editor).setMTU, short: 1},
	{in: networkClass, form: "queue-limit <size> [<unit:" + sizeUnits + ">]", edit: (*editor).setReserve, short: 1},
	{in: networkClass, form: "congestion-control random-detect ecn", edit: (*editor).setDefaultRamp, short: 2, family: family3000or9000},
	{in: networkClass, form: "multicast-optimize", ignored: "RoCE is unicast"},
	{in: networkClass, form: "congestion-control tail-drop", ignored: "it is the default"},
	{in: networkClass, form: "match qos-group <group>", edit: (*editor).noteShownGroup},
}

var portCommands = []command{
	{
		in: systemQoS | portStanza, edit: (*editor).attach,
		form: "service-policy [type <type:qos|queuing|network-qos>] [<way:input|output>] <name> [no-stats]",
	},
	{in: portStanza, form: "priority-flow-control mode <mode> [send-tlv]", edit: (*editor).setPFCMode, short: 2},
	{
		in: portStanza, edit: (*editor).setPortWatchdog, short: 2,
		form: "priority-flow-control watch-dog-interval <state:on|off> [<idle:disable-action>] [interface-multiplier <times>]",
	},
	{in: portStanza, form: "mtu <size>", edit: (*editor).setPortMTU, short: 1},
	{in: portStanza, form: "flowcontrol <way:receive|send> <state:on|off|desired>", edit: (*editor).setLinkPause, short: 2},
	{in: portStanza, form: "inherit port-profile <name>", edit: (*editor).inheritProfile},
	{in: portStanza, form: "state enabled", edit: (*editor).enableProfile, aside: true},
	{in: portStanza, form: "speed <speed...>", edit: (*editor).setSpeed, short: 1, aside: true},
	{in: portStanza, form: "description <text...>", edit: (*editor).setDescription, short: 1, aside: true},
	{in: portStanza, form: "shutdown|shut", edit: (*editor).setShutdown, aside: true},
	{in: portStanza, form: "vpc <which> [suspend]", feature: noVPC},
	{in: portStanza, form: "channel-group <number> [force] [mode <mode>]", edit: (*editor).joinChannel, short: 1, aside: true},
	{in: portStanza, form: "switchport [mode <mode>]", edit: (*editor).setSwitchport, aside: true},
}

var globalCommands = []command{
	{
		in: global, edit: (*editor).setHardwareRamp, family: family5600,
		form: "hardware random-detect min-thresh [10g <min-10g>] [40g <min-40g>] max-thresh [10g <max-10g>] [40g <max-40g>] ecn qos-group <group>",
	},
	{in: global, form: "hardware unicast voq-limit [threshold <cells>]", edit: (*editor).setVOQLimit, family: family5600},
	{in: global, form: "hardware pq-drain [10g <10g>] [40g <40g>]", edit: (*editor).setDrain, family: family5600},
	{in: global, form: "congestion-control random-detect forward-nonecn", edit: (*editor).setForwardNonECN, family: family3000or9000},
	{in: global, form: "priority-flow-control watch-dog-interval <state:on|off>", edit: (*editor).setWatchdog, short: 2},
	{in: global, form: "priority-flow-control watch-dog interval <ms>", edit: (*editor).setWatchdogInterval, short: 3},
	{in: global, form: "priority-flow-control watch-dog shutdown-multiplier <times>", edit: (*editor).setWatchdogShutdown, short: 3},
	{in: global, form: "priority-flow-control auto-restore multiplier <times>", edit: (*editor).setWatchdogRestore, short: 3},
	{in: global, form: "priority-flow-control watch-dog forced <state:on|off>", edit: (*editor).setWatchdogForced, short: 3},
	{in: global, form: "priority-flow-control fixed-restore multiplier 0", ignored: "it is the default"},
	{in: global, form: "priority-flow-control watch-dog internal-interface-multiplier <times>", ignored: "it concerns only links inside the chassis"},
	{in: global, form: "priority-flow-control override-interface mode off", edit: (*editor).overridePFC},
	{in: global, form: "interface breakout module|slot <slot> port <list> map <map>", edit: (*editor).breakOut, aside: true},
	{in: global, form: "default interface|int <ports...>", edit: (*editor).resetPorts, aside: true},
	{in: global, form: "vpc domain <number>", feature: noVPC},
	{in: global, form: "feature nv overlay", feature: noVXLAN},
	{in: global, form: "nv overlay evpn", feature: noVXLAN},
	{in: global, form: "vn-segment <number>", feature: noVXLAN},
	{in: global, form: "interface nve1", feature: noVXLAN},
	{in: global, form: "system jumbomtu <size>", ignored: "it only bounds what the mtu lines may say"},
	{in: global, form: "system default switchport", edit: (*editor).setDefaultSwitchport, ignored: tagsAreTheNIC},
	{in: global, form: "hardware profile|access-list tcam <rest...>", ignored: "it sizes lookup tables, not buffers"},
	{in: global, form: "hardware profile buffer monitor|info [<rest...>]", ignored: onlyMonitors},
	{in: global, form: "qos statistics", ignored: onlyMonitors},
	{in: global, form: "copp profile <rest...>", ignored: forCPU},
}

// commandsByKeyword holds every command under each first word that it may have.
var commandsByKeyword = func() map[string][]*command {
	index := map[string][]*command{}
	for _, table := range [][]command{blockCommands, classCommands, portCommands, globalCommands} {
		for _, c := range table {
			c.syntax = compile(c.form)
			for _, keyword := range c.syntax[0].terms[0].choices {
				index[keyword] = append(index[keyword], &c)
			}
		}
	}
	return index
}()
