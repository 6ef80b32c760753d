package roce

import (
	"encoding/binary"
	"hash/crc32"
)

// ICRCLength is the length of the invariant CRC that ends every RoCE packet.
const ICRCLength = 4

// An ICRC works out invariant CRCs. It holds only scratch space, so that a packet allocates nothing.
type ICRC struct{ masked []byte }

// Valid reports whether a whole packet, from its IP header or GRH on, ends in the right ICRC. Its BTH
// starts at the given offset.
func (c *ICRC) Valid(packet []byte, bth int) bool {
	end := len(packet) - ICRCLength
	return end >= bth+bthLength && binary.LittleEndian.Uint32(packet[end:]) == c.sum(packet[:end], bth)
}

// Seal fills in the ICRC of such a packet.
func (c *ICRC) Seal(packet []byte, bth int) {
	end := len(packet) - ICRCLength
	binary.LittleEndian.PutUint32(packet[end:], c.sum(packet[:end], bth))
}

// sum counts every field that a switch may change as all ones (annex A17.3.3), so marking keeps it valid.
func (c *ICRC) sum(packet []byte, bth int) uint32 {
	const localRouteHeader, ones, grhLength = "\xff\xff\xff\xff\xff\xff\xff\xff", 0xff, 40
	c.masked = append(append(c.masked[:0], localRouteHeader...), packet[:bth+bthLength]...)
	h := c.masked[len(localRouteHeader):]
	isIPv4 := h[0]>>4 == 4
	if isIPv4 {
		h[1], h[8], h[10], h[11] = ones, ones, ones, ones // ToS, TTL, checksum
	} else {
		h[0], h[1], h[2], h[3], h[7] = h[0]|0x0f, ones, ones, ones, ones // class, flow label, hop limit
	}
	if isIPv4 || bth > grhLength {
		h[bth-2], h[bth-1] = ones, ones // UDP checksum
	}
	h[bth+4] = ones // FECN and BECN
	return crc32.Update(crc32.ChecksumIEEE(c.masked), crc32.IEEETable, packet[bth+bthLength:])
}
