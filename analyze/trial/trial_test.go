package main

import (
	"strings"
	"testing"
)

func TestScoresCountWhatTheySay(t *testing.T) {
	deadlock := &fault{cause: "deadlock"}
	answers := []answer{
		{deadlock, []string{"deadlock", "ecn-off"}, []string{"deadlock"}},
		{deadlock, []string{"ecn-off", "deadlock"}, []string{"ecn-off", "deadlock"}},
		{deadlock, []string{unexplained, "ecn-off", "deadlock"}, []string{unexplained}},
		{deadlock, nil, nil},
	}
	for i, want := range [][2]int{{1, 4}, {2, 4}, {2, 4}, {1, 3}} {
		if got := scorePlanted(answers)[i]; got.count != want[0] || got.of != want[1] || got.met() != (i > 1) {
			t.Errorf("got %+v, want %d of %d", got, want[0], want[1])
		}
	}
	if got, want := strings.Fields(strings.ReplaceAll(strings.Split(confusion(answers), "\n")[2], "|", "")), "A deadlock 1 1 1 1"; strings.Join(got, " ") != want {
		t.Errorf("the matrix has %v, want %s", got, want)
	}
}
