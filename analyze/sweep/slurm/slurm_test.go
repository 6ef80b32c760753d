package slurm

import (
	"slices"
	"testing"
)

// What needs a cluster is in cmd/rocelab's TestSlurm.

func TestMostTasks(t *testing.T) {
	for config, want := range map[string]int{
		"MailProg = x\nMaxArraySize            = 1001\nSchedulerParameters     = (null)\n":  1000,
		"MaxArraySize = 100001\nSchedulerParameters     = bf_continue,max_array_tasks=50\n": 50,
		"MaxArraySize = 0\n": 0, "": 0,
	} {
		if got, err := mostTasks(config); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v; want %d", config, got, err, want)
		}
	}
}

func TestSpans(t *testing.T) {
	if got := Spans([]int{1, 2, 3, 5, 7, 8}); got != "1-3,5,7-8" {
		t.Error(got)
	}
}

func TestOptionsCannotUndoTheArray(t *testing.T) {
	got, err := ParseOptions(`-A lab --account=lab --comment "two words"`)
	if want := []string{"-A", "lab", "--account=lab", "--comment", "two words"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{"", "partition=cpu", "--array=1-3", "-p cpu -a1-3", "--arr 1", "--wrap=true", `--comment="open`} {
		if _, err := ParseOptions(text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
