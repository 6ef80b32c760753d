package nic

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rocelab/rocelab/fabric/counter"
	"github.com/rocelab/rocelab/fabric/seen"
)

const nicLimit = 2048

// join adds n to the host, making one NIC of all that it shows to be the same. A NIC with no name
// stays apart, unless it continues the last. It reports whether there was room.
func join(host *seen.Host, n *seen.NIC, continues bool) bool {
	if last := len(host.NICs) - 1; continues && last >= 0 && !named(host.NICs[last]) && !overlap(host.NICs[last], n) {
		merge(host.NICs[last], n)
		return true
	}
	var first *seen.NIC
	host.NICs = slices.DeleteFunc(host.NICs, func(other *seen.NIC) bool {
		switch {
		case !shareName(other, n) || differ(other, n):
		case first == nil:
			first = other
		case !differ(first, other):
			merge(first, other)
			return true
		}
		return false
	})
	if first == nil {
		if len(host.NICs) >= nicLimit {
			return false
		}
		first = new(seen.NIC)
		host.NICs = append(host.NICs, first)
	}
	merge(first, n)
	return true
}

func named(n *seen.NIC) bool { return shareName(n, n) }

func shareName(a, b *seen.NIC) bool {
	theirs := nameFacts(b)
	for i, name := range nameFacts(a) {
		if name.Known && name.V == theirs[i].V {
			return true
		}
	}
	return a.MAC.Known && a.MAC.V == b.MAC.V
}

// differ reports whether two names show different ports. The members of a bond share a MAC address.
func differ(a, b *seen.NIC) bool {
	theirs := nameFacts(b)
	for i, name := range nameFacts(a) {
		if name.Known && theirs[i].Known && name.V != theirs[i].V {
			return true
		}
	}
	return false
}

// overlap reports whether both show the same thing, which suggests two ports.
func overlap(a, b *seen.NIC) bool {
	labels := map[string]bool{}
	for _, c := range b.Counts {
		labels[c.Label] = true
	}
	for key, value := range b.Settings {
		if mine, ok := a.Settings[key]; ok && (mine == a.Stored[key]) == (value == b.Stored[key]) {
			return true
		}
	}
	return a.TrustsDSCP.Known && b.TrustsDSCP.Known || a.Driver.Known && b.Driver.Known && a.Driver.V != b.Driver.V ||
		slices.ContainsFunc(a.Counts, func(c seen.Count) bool { return labels[c.Label] })
}

func put[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}

func takeAll[K comparable, V any](into *map[K]V, from map[K]V) {
	for key, value := range from {
		put(into, key, value)
	}
}

// merge adds what from shows. The later reading wins, but never a stored value over a running one.
func merge(into, from *seen.NIC) {
	theirs := nameFacts(from)
	for i, name := range nameFacts(into) {
		if !name.Known {
			*name = *theirs[i]
		}
	}
	into.MAC.Take(from.MAC)
	into.Driver.Take(from.Driver)
	into.Model.Take(from.Model)
	into.Firmware.Take(from.Firmware)
	if len(from.Stored) == 0 || !into.InfiniBand.Known {
		into.InfiniBand.Take(from.InfiniBand)
	}
	into.Up.Take(from.Up)
	into.Rate.Take(from.Rate)
	into.MTU.Take(from.MTU)
	into.TrustsDSCP.Take(from.TrustsDSCP)
	into.PriorityOf.Take(from.PriorityOf)
	into.PFCPriorities.Take(from.PFCPriorities)
	into.LinkPause.Take(from.LinkPause)
	into.FirmwareDCBX.Take(from.FirmwareDCBX)
	into.CableMetres.Take(from.CableMetres)
	into.RunsDCQCN.Take(from.RunsDCQCN)
	into.StartsOn.Take(from.StartsOn)
	takeAll(&into.QueueOf, from.QueueOf)
	takeAll(&into.BufferOf, from.BufferOf)
	takeAll(&into.Reacts, from.Reacts)
	takeAll(&into.Notifies, from.Notifies)
	for key, value := range from.Settings {
		if value != from.Stored[key] || into.Settings[key] == into.Stored[key] {
			put(&into.Settings, key, value)
		}
	}
	takeAll(&into.Stored, from.Stored)
	for _, count := range from.Counts {
		if i := slices.IndexFunc(into.Counts, func(old seen.Count) bool { return old.Label == count.Label }); i >= 0 {
			if old := into.Counts[i]; old.At != count.At {
				count.Other = cmp.Or(old.Other, counter.Of(old.Value))
			}
			into.Counts = slices.Delete(into.Counts, i, i+1)
		}
		into.Counts = append(into.Counts, count)
	}
}

// Complete joins outputs that no name joins, if all that a host shows of RoCE could be of one port,
// and says so in that NIC's Guess. Call it once, after the host's last file.
func Complete(host *seen.Host) {
	var live, stored []*seen.NIC
	for _, n := range host.NICs {
		switch {
		case n.InfiniBand.V:
		case len(n.Counts)+len(n.Reacts)+len(n.Notifies) > 0 || n.RDMADevice.Known || n.TrustsDSCP.Known ||
			n.PFCPriorities.Known || !maps.Equal(n.Settings, n.Stored):
			live = append(live, n)
		case len(n.Stored) > 0 || n.StartsOn.Known || n.RunsDCQCN.Known:
			stored = append(stored, n)
		}
	}
	one := new(seen.NIC)
	for _, n := range live {
		if differ(one, n) || overlap(one, n) {
			return
		}
		merge(one, n)
	}
	if len(live) == 0 {
		return
	}
	if len(stored) > 0 && len(one.Stored) == 0 && !one.PCIAddress.Known && !one.ToolDevice.Known && storeAlike(stored) {
		card := *stored[0]
		if len(stored) > 1 { // it is not known which of them this is
			card.PCIAddress, card.ToolDevice = seen.Fact[string]{}, seen.Fact[string]{}
		}
		merge(one, &card)
		live = append(live, stored...)
	}
	if len(live) > 1 {
		one.Guess = "outputs that share no name were taken to be of one port, since the host shows no other"
		*live[0] = *one
		host.NICs = slices.DeleteFunc(host.NICs, func(n *seen.NIC) bool { return slices.Contains(live[1:], n) })
	}
}

// storeAlike reports whether the ports' firmware settings are the same.
func storeAlike(ports []*seen.NIC) bool {
	a := ports[0]
	return !slices.ContainsFunc(ports, func(b *seen.NIC) bool {
		return a.StartsOn.V != b.StartsOn.V || a.RunsDCQCN.V != b.RunsDCQCN.V || a.InfiniBand.V != b.InfiniBand.V || a.Model.V != b.Model.V ||
			!maps.EqualFunc(a.Stored, b.Stored, func(x, y seen.Fact[string]) bool { return x.V == y.V })
	})
}
