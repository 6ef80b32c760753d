package congestion

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/rocelab/rocelab/fabric/device"
	"github.com/rocelab/rocelab/fabric/profile"
	"github.com/rocelab/rocelab/fabric/unit"
)

const (
	line = 40 * unit.Gbps
	us   = unit.Microsecond
)

// A flow drives a reaction point as a sender does.
type flow struct {
	*dcqcn
	t *testing.T
}

func start(t *testing.T, name string) flow {
	t.Helper()
	adapter, _ := profile.FindAdapter(name)
	return flow{New(new(adapter.NIC(line)), line).(*dcqcn), t}
}

func (f flow) cnpsAt(times ...unit.Time) {
	for _, now := range times {
		f.Advance(now, 0)
		f.OnCNP(now)
	}
}

// expect checks the rate, in Gb/s, after more bytes have gone.
func (f flow) expect(now unit.Time, sent unit.Bytes, want float64) Grant {
	f.t.Helper()
	grant := f.Advance(now, sent)
	if got := grant.Rate.Gigabits(); math.Abs(got-want) > 1e-7 {
		f.t.Errorf("at %v the rate is %v Gb/s, want %v", now, got, want)
	}
	return grant
}

func TestNoControl(t *testing.T) {
	var nic device.NIC
	if nic.CC.V = device.NoControl; New(&nic, line) != nil {
		t.Error("a NIC with no congestion control got one")
	}
}

func TestPaperCutsAndRecovers(t *testing.T) {
	f := start(t, profile.Paper)
	f.cnpsAt(0, 50*us) // alpha is still 1, so each halves the rate, and the target is the rate before it
	if got, want := f.expect(50*us, 0, 10), (Grant{10 * unit.Gbps, 105 * us, 10 * unit.MB, 1}); got != want {
		t.Errorf("the grant is %+v, want %+v", got, want)
	}
	f.expect(105*us-1, 0, 10)
	// Five steps of fast recovery toward 20, then the target rises by 40 Mb/s a step.
	for i, want := range []float64{15, 17.5, 18.75, 19.375, 19.6875, (19.6875 + 20.04) / 2, (19.86375 + 20.08) / 2} {
		f.expect(105*us+unit.Time(i)*55*us, 0, want)
	}
}

func TestPaperCutsByAlphaBeforeRaisingIt(t *testing.T) {
	const g = 1.0 / 256
	f := start(t, profile.Paper)
	f.cnpsAt(0, 100*55*us) // long since back at the line rate
	alpha := math.Pow(1-g, 100)
	f.expect(5500*us, 0, 40*(1-alpha/2))
	f.cnpsAt(5550 * us)
	f.expect(5550*us, 0, 40*(1-alpha/2)*(1-((1-g)*alpha+g)/2))
}

func TestHyperIncreaseNeedsBothCounters(t *testing.T) {
	for _, grows := range []bool{true, false} {
		f := start(t, profile.Paper)
		f.HyperGrows.V, f.FastRecoverySteps.V = grows, 1
		f.cnpsAt(0, 0)
		f.expect(55*us, 0, 15)
		f.expect(3*55*us, 0, ((15+20.04)/2+20.08)/2) // the timer alone stays additive
		f.expect(3*55*us, 10*unit.MB-1, 18.8)
		f.expect(3*55*us, 1, (18.8+20.12)/2)
		f.expect(3*55*us, 10*unit.MB, (19.46+20.16)/2)
		f.expect(3*55*us, 10*unit.MB, (19.81+20.36)/2) // both have passed F
		f.expect(3*55*us, 10*unit.MB, (20.085+map[bool]float64{true: 20.76, false: 20.56}[grows])/2)
	}
}

func TestTimerAloneReachesHyperWithNoByteCounter(t *testing.T) {
	f := start(t, profile.ConnectX)
	f.ByteReset.V, f.InitialAlpha.V, f.AlphaKept.V, f.ClampTarget.V = 0, 1024, 1024, true
	f.cnpsAt(0, 4*us)
	f.expect(8*us, unit.TB, 10)
	f.expect(308*us, 0, 15)
	f.expect(608*us, 0, (15+20.005)/2)
	f.expect(908*us, 0, (17.5025+20.055)/2)
}

func TestConnectXCutsOnceAtTheEndOfAPeriod(t *testing.T) {
	const kept = 1019.0 / 1024
	f := start(t, profile.ConnectX)
	f.cnpsAt(0, 2500*unit.Nanosecond)
	f.expect(4*us-1, 0, 40)
	// Of the four alpha periods only the third saw a CNP; the first CNP sets the initial value.
	alpha := (1023.0/1024*kept*kept*kept + 1 - kept) * kept
	if grant := f.expect(4*us, 0, 40*(1-alpha/2)); grant.Cuts != 1 || grant.Until != 304*us || grant.Bytes != 32767*64 {
		t.Errorf("the grant is %+v", grant)
	}
}

func TestTargetIsClamped(t *testing.T) {
	for _, c := range []struct {
		name               string
		always, afterTimer bool
		wait               unit.Time
		sent               unit.Bytes
		want               unit.Rate
	}{
		{"always", true, false, us, 0, 20 * unit.Gbps},
		{"with no increase between cuts", false, true, us, 0, line},
		{"after a timer increase", false, true, 55 * us, 0, 30 * unit.Gbps},
		{"unless that is off", false, false, 55 * us, 0, line},
		{"after a byte increase", false, false, us, 10 * unit.MB, 30 * unit.Gbps},
	} {
		f := start(t, profile.Paper)
		f.ClampTarget.V, f.ClampAfterTimer.V = c.always, c.afterTimer
		f.cnpsAt(0)
		f.Advance(c.wait, c.sent)
		if f.cnpsAt(c.wait); f.target != c.want {
			t.Errorf("%s: the target is %v, want %v", c.name, f.target, c.want)
		}
	}
}

func TestBoundsOnACut(t *testing.T) {
	for want, set := range map[float64]func(*device.DCQCN){
		32:   func(d *device.DCQCN) { d.LeastKept.V = 0.8 },
		25:   func(d *device.DCQCN) { d.MinRate.V = 25 * unit.Gbps },
		30:   func(d *device.DCQCN) { d.CutShift.V = 12 },
		5:    func(d *device.DCQCN) { d.FirstCNPRate.V = 10 * unit.Gbps },
		15:   func(d *device.DCQCN) { d.MaxRate.V = 30 * unit.Gbps },
		37.5: func(d *device.DCQCN) { d.InitialAlpha.V = 128 },
	} {
		f := start(t, profile.Paper)
		set(f.DCQCN)
		f.dcqcn = newDCQCN(f.DCQCN, line)
		f.cnpsAt(0)
		f.expect(0, 0, want)
	}
	f := start(t, profile.Paper)
	f.CutPeriod.V = 10 * us
	f.cnpsAt(0, 9*us, 10*us)
	f.expect(10*us, 0, 10)
}

func TestRecoveredFlowForgetsOnlyIfReleased(t *testing.T) {
	for releases, want := range map[bool]float64{true: 20, false: 40 * (1 - math.Pow(255.0/256, 200)/2)} {
		f := start(t, profile.Paper)
		f.Releases.V = releases
		f.cnpsAt(0)
		if grant := f.expect(200*55*us, 0, 40); grant.Until != never {
			t.Errorf("a recovered flow has a timer due at %v", grant.Until)
		}
		f.cnpsAt(200 * 55 * us)
		f.expect(200*55*us, 0, want)
	}
}

func TestLazyAlphaEqualsTicking(t *testing.T) {
	for _, name := range []string{profile.Paper, profile.ConnectX} {
		f, random := start(t, name), rand.New(rand.NewPCG(1, 2))
		f.Releases.V = false
		f.cnpsAt(0)
		kept, period := float64(f.AlphaKept.V)/1024, f.AlphaPeriod.V
		alpha, tick, notified, now := float64(f.InitialAlpha.V)/1024, period, false, unit.Time(0)
		for range 2000 {
			now += unit.Time(random.Int64N(int64(period) << random.IntN(9)))
			for ; tick <= now; tick += period {
				if alpha *= kept; notified {
					alpha, notified = alpha+1-kept, false
				}
			}
			if notified = f.Timing.V == device.Slotted; !notified { // the paper updates at once, and restarts the timer
				alpha, tick = kept*alpha+1-kept, now+period
			}
			if f.cnpsAt(now); math.Abs(f.alpha/alpha-1) > 1e-9 {
				t.Fatalf("%s at %v: alpha is %v, and by ticking %v", name, now, f.alpha, alpha)
			}
		}
	}
}

func TestRateDoesNotDependOnHowOftenItIsAsked(t *testing.T) {
	for _, name := range []string{profile.Paper, profile.ConnectX, profile.HPCC} {
		seldom, often, random := start(t, name), start(t, name), rand.New(rand.NewPCG(3, 4))
		for now := unit.Time(0); now < 100*unit.Millisecond; now += us {
			rate := often.Advance(now, 0).Rate
			if random.IntN(50) == 0 && seldom.RateAt(now+unit.Millisecond) > 0 && seldom.RateAt(now) != rate {
				t.Fatalf("%s at %v: %v against %v", name, now, seldom.RateAt(now), rate)
			}
			if random.IntN(700) == 0 {
				seldom.cnpsAt(now)
				often.cnpsAt(now)
			}
		}
	}
}
