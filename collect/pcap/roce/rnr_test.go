package roce_test

import (
	"testing"

	"github.com/rocelab/rocelab/collect/pcap/roce"
)

func TestRNRTimerCodes(t *testing.T) {
	for microseconds, code := range map[float64]roce.Syndrome{10: 1, 20: 2, 30: 3, 40: 4, 640: 12, 641: 13, 960: 13, 491520: 31, 655360: 0} {
		if got := roce.RNRNAK(microseconds); !got.IsRNR() || got&31 != code {
			t.Errorf("%v us is %#x, want code %d", microseconds, got, code)
		}
	}
}
