package sshtest

import (
	"testing"

	"github.com/rocelab/rocelab/collect/capture"
)

// Poll makes a round that must succeed, and returns its replies by command.
func Poll(t testing.TB, p capture.Poller, withSettings bool) map[string]capture.Reply {
	t.Helper()
	replies, err := p.Poll(t.Context(), withSettings)
	if err != nil {
		t.Fatal(err)
	}
	byCommand := map[string]capture.Reply{}
	for _, r := range replies {
		if byCommand[r.Command] = r; (r.Text == "") == (r.Unknown == "") || r.At.IsZero() {
			t.Errorf("a reply needs a time, and either text or a reason: %+v", r)
		}
	}
	return byCommand
}
