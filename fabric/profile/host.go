package profile

import (
	"github.com/rocelab/rocelab/fabric/cpu"
	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/pcie"
	"github.com/rocelab/rocelab/fabric/setting"
	"github.com/rocelab/rocelab/fabric/unit"
)

// CPU returns the values for a host whose processors are modelled. Isolated cores have no tick.
func CPU(isolated bool) cpu.Host {
	const unmeasured = "an order of magnitude; osnoise or cyclictest would measure it"
	host := cpu.Host{
		Threads:    setting.Assumed(1, "one polling thread"),
		PerMessage: setting.Assumed(unit.Time(0), "the application keeps up whenever it runs"),
		Weights:    setting.Assumed(cpu.Linear, "the kubelet's conversion for pods under cgroup v2"),
		Period:     setting.Documented(cpu.UsualPeriod, "the kubelet's default"),
		Slice:      setting.Assumed(3*unit.Millisecond, "recalled: Linux's base slice on 8 CPUs or more"),
		Tick:       cpu.Interrupts{Takes: setting.Assumed(3*unit.Microsecond, unmeasured)},
		IRQ:        cpu.Interrupts{Takes: setting.Assumed(20*unit.Microsecond, unmeasured)},
	}
	if !isolated {
		host.Tick.Every = setting.Assumed(unit.Millisecond, "a kernel built with HZ=1000")
	}
	return host
}

func usualPCIe() device.PCIe {
	return device.PCIe{
		MaxPayload:     setting.Assumed(pcie.UsualMaxPayload, "the usual size; lspci -vvv shows it under DevCtl"),
		MaxReadRequest: setting.Assumed(pcie.UsualMaxReadRequest, "PCIe's default; lspci -vvv shows it under DevCtl"),
	}
}
