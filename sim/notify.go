package sim

import (
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/unit"
)

// onMark is DCQCN's notification point (Zhu et al., SIGCOMM 2015, §3.1). It returns the flag for the
// packet's ACK, on a NIC that notifies that way.
func (n *nic) onMark(now unit.Time, id target) (echo flags) {
	settings := &n.settings.DCQCN
	n.counts.MarksReceived++
	if n.settings.CC.V == device.NoControl {
		return 0
	}
	quietUntil := &n.cnpAfter
	if settings.CNPScope.V == device.PerFlow {
		quietUntil = &n.connections[id].cnpAfter
	}
	slot := max(now, *quietUntil)
	switch {
	case slot == now && settings.Notify.V == device.ByACK:
		n.countCNP(now)
		echo = flagCE
	case slot == now:
		n.sendCNP(now, id)
	case !settings.DefersCNP.V || !n.receiverOf(id).deferCNP(slot):
		return 0
	}
	*quietUntil = slot + settings.CNPSpacing.V
	return echo
}

// sendsCNPs reports whether the NIC ever notifies with a frame of its own.
func (n *nic) sendsCNPs() bool {
	settings := &n.settings.DCQCN
	return n.settings.CC.V != device.NoControl && (settings.Notify.V == device.ByCNP || settings.DefersCNP.V)
}

// deferCNP books a CNP for the given time, unless one is waiting already.
func (r *receiver) deferCNP(slot unit.Time) bool {
	if r.cnp.ring == nil {
		r.cnp = newAlarm(alarmCNP, int(r.id), func(now unit.Time) { r.nic.sendCNP(now, r.id) })
	} else if r.cnp.isSet() {
		return false
	}
	r.nic.alarms.set(&r.cnp, slot)
	return true
}

func (n *nic) sendCNP(now unit.Time, id target) {
	n.countCNP(now)
	size := uint16(n.settings.Frames.CNP.V + n.settings.Tag())
	n.reply(now, n.settings.DCQCN.CNPPriority.V, n.connections[id].cnpRoute, packet{size: size, kind: kindCNP, flags: flagCE})
}

func (n *nic) countCNP(now unit.Time) {
	n.cnps++
	n.firstCNP = min(n.firstCNP, now)
}

// countCNPReceived also counts one that comes after its flow has finished, as a real queue pair
// outlives its last message.
func (n *nic) countCNPReceived(obeyed bool) {
	if obeyed {
		n.counts.CNPsHandled++
	} else {
		n.counts.CNPsIgnored++
	}
}
