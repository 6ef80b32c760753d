package linux

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// mostNames bounds a round on a host with many virtual functions.
const mostNames = 128

var (
	// As `rdma link show` and ibdev2netdev print a port: its device, and its interface if it has one.
	rdmaLink = regexp.MustCompile(`(?m)^(?:link|\d+/\d+:) (\S+)/\d+:? (?:.* netdev (\S+))?|^(\S+) port \d+ ==> (\S+)`)
	// As `ip link show` prints a member of a bond.
	bondMember = regexp.MustCompile(`(?m)^\d+: (\S+): <\S*\bSLAVE\b\S*> .* master (\S+)`)
	// safeName means nothing to a shell, and cannot be an option or a path. Linux itself allows nearly any name.
	safeName = regexp.MustCompile(`^\w[\w.-]{0,63}$`)
)

// findNames reads the replies to rdmaLinks and ipLinks. It also says why any name was left out.
func findNames(rdma, ip string) (names Names, leftOut string) {
	add := func(list *[]string, name string) {
		switch {
		case name == "" || slices.Contains(*list, name):
		case !safeName.MatchString(name):
			leftOut = fmt.Sprintf("the name %.40q is not safe in a command", name)
		case len(*list) == mostNames:
			leftOut = fmt.Sprintf("only the first %d ports are read", mostNames)
		default:
			*list = append(*list, name)
		}
	}
	members, bondOf := map[string][]string{}, map[string]string{}
	for _, m := range bondMember.FindAllStringSubmatch(ip, -1) {
		members[m[2]], bondOf[m[1]] = append(members[m[2]], m[1]), m[2]
	}
	for _, m := range rdmaLink.FindAllStringSubmatch(rdma, 16*mostNames) {
		device, netdev := m[1]+m[3], m[2]+m[4]
		if strings.HasPrefix(device, "mlx5_") {
			add(&names.ConnectX, device)
		}
		// A bonded RDMA device names the bond or one member, but each member has port counters of its own.
		ports := slices.Concat(members[netdev], members[bondOf[netdev]])
		if len(ports) == 0 {
			ports = []string{netdev}
		}
		for _, port := range ports {
			add(&names.Interfaces, port)
		}
	}
	return names, leftOut
}
