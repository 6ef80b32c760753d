package seen

import (
	"net"
	"net/netip"
	"strings"
)

// ShortName drops a device's domain, and the serial number that CDP puts after its name. An address stays whole.
func ShortName(name string) string {
	if cut := strings.IndexAny(name, ".("); cut > 0 {
		if _, err := netip.ParseAddr(name); err != nil {
			name = name[:cut]
		}
	}
	return strings.TrimSpace(name)
}

// NameKey is the same for every spelling of a device's name.
func NameKey(name string) string { return strings.ToLower(ShortName(name)) }

func sameHost(a, b string) bool { return a != "" && NameKey(a) == NameKey(b) }

// MAC returns an Ethernet address as aa:bb:cc:dd:ee:ff, or nothing if the text is none.
func MAC(text string) string {
	if mac, err := net.ParseMAC(text); err == nil && len(mac) == 6 {
		return mac.String()
	}
	return ""
}
