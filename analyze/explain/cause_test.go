package explain

import (
	"testing"

	"github.com/rocelab/rocelab/fabric/finding"
)

func TestFaultsInFilesSuggestCauses(t *testing.T) {
	findings := []finding.Finding{{Rule: "ecn-above-pfc"}, {Rule: "ecn-above-pfc"}, {Rule: "nic-pauses"}, {Rule: "pauses-none-received"}}
	causes := causesFromFaults(causesFromFindings(findings, nil), findings)
	if len(causes) != 2 || causes[0].ID != ECNAbovePFC || causes[1].ID != SlowReceiver || causes[1].Status != Possible {
		t.Errorf("%+v", causes)
	}
}
