// Package slurm runs a command as the tasks of a Slurm job array, through the cluster's own sbatch,
// scontrol and scancel. Start at Array.Run.
package slurm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/output"
)

// script takes the command as its arguments, so no user's text is ever read by a shell. A task keeps to
// its share of the node even where Slurm does not confine it.
const script = `#!/bin/sh
# One task of a rocelab sweep. Arguments: the number of shards, then the command.
shards=$1
shift
exec "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --threads "${SLURM_CPUS_ON_NODE:-1}"
`

// An Array is a job with one task for each of some shards.
type Array struct {
	Command []string // is given --shard and --threads
	Tasks   []int    // ascending, from 1 to Shards
	Shards  int
	Folder  string   // for the script and the logs; every node must see it
	Options []string // for sbatch
}

// ParseOptions splits sbatch options as a shell would, and refuses those that would undo the array.
func ParseOptions(text string) ([]string, error) {
	options, err := shellquote.Split(text)
	if err != nil {
		return nil, err
	}
	if len(options) == 0 || !strings.HasPrefix(options[0], "-") {
		return nil, errors.New(`write options of sbatch, such as "--partition=cpu --time=30"`)
	}
	// getopt takes any unambiguous start of a long option.
	own := regexp.MustCompile(`^(-a|--(ar|arr|arra|array|wr|wra|wrap)(=|$))`)
	if i := slices.IndexFunc(options, own.MatchString); i >= 0 {
		return nil, fmt.Errorf("rocelab makes the array and its script: remove %s, and size the array with --shards", options[i])
	}
	return options, nil
}

// MostTasks asks the cluster how many tasks an array may have, counting from 1.
func MostTasks(ctx context.Context) (int, error) {
	config, err := call(ctx, "scontrol", "show", "config")
	if err != nil {
		return 0, err
	}
	return mostTasks(config)
}

func mostTasks(config string) (int, error) {
	number := func(pattern string) (int, bool) {
		found := regexp.MustCompile(pattern).FindStringSubmatch(config)
		if found == nil {
			return 0, false
		}
		n, err := strconv.Atoi(found[1])
		return n, err == nil
	}
	size, known := number(`(?m)^MaxArraySize\s*=\s*(\d+)`)
	if !known {
		return 0, errors.New("scontrol show config does not give MaxArraySize")
	}
	most := size - 1 // slurm.conf(5): it bounds the index, not the count
	if tasks, limited := number(`(?mi)^SchedulerParameters.*\bmax_array_tasks=(\d+)`); limited {
		most = min(most, tasks)
	}
	if most < 1 {
		return 0, errors.New("this cluster allows no job arrays: submit each --shard I/N yourself, then --merge")
	}
	return most, nil
}

func call(ctx context.Context, program string, arguments ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stderr = &complaint
	printed, err := command.Output()
	return string(printed), failure(program, err, &complaint)
}

func failure(program string, err error, complaint *bytes.Buffer) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not on the PATH: use --slurm on a machine that can submit Slurm jobs", program)
	default:
		return fmt.Errorf("%s failed: %s", program, cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
}

// A Job is an array that Slurm has accepted.
type Job struct{ ID, Cluster string }

// Run submits the array, calls accepted, and waits until every task has ended. How the tasks fared is
// no error: sbatch gives only the highest of their exit codes, so the caller must look at their work.
// When ctx ends the job is cancelled.
func (a Array) Run(ctx context.Context, accepted func(Job)) error {
	arguments, err := a.prepare()
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	sbatch := exec.CommandContext(ctx, "sbatch", arguments...)
	sbatch.Stderr = &complaint
	printed, err := sbatch.StdoutPipe()
	if err == nil {
		err = sbatch.Start()
	}
	if err != nil {
		return failure("sbatch", err, &complaint)
	}
	var job Job
	parsable := regexp.MustCompile(`^(\d+)(?:;(\S+))?$`) // a site's wrapper may print more
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if found := parsable.FindStringSubmatch(lines.Text()); found != nil && job.ID == "" {
			job = Job{found[1], found[2]}
			accepted(job)
		}
	}
	switch err := sbatch.Wait(); {
	case job.ID == "":
		return failure("sbatch", cmp.Or(ctx.Err(), err, errors.New("it started no job")), &complaint)
	case ctx.Err() != nil:
		return job.cancel(ctx)
	default:
		return nil
	}
}

func (j Job) cancel(ctx context.Context) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer stop()
	arguments := []string{j.ID}
	if j.Cluster != "" {
		arguments = append(arguments, "--clusters="+j.Cluster)
	}
	if _, err := call(ctx, "scancel", arguments...); err != nil {
		return fmt.Errorf("interrupted, and Slurm job %s may still be running: %w", j.ID, err)
	}
	return fmt.Errorf("interrupted, so Slurm job %s was cancelled: the same command carries on from the runs that are stored", j.ID)
}

// prepare writes the script, and returns the arguments of sbatch. Of two options, the later wins.
func (a Array) prepare() ([]string, error) {
	folder, err := filepath.Abs(a.Folder)
	if err != nil {
		return nil, err
	}
	here, err := os.Getwd()
	if err = errors.Join(err, os.MkdirAll(folder, 0o777)); err != nil {
		return nil, err
	}
	if strings.Contains(folder, `\`) {
		return nil, fmt.Errorf("sbatch cannot write logs to a path with a backslash: choose another store than %s", folder)
	}
	file := filepath.Join(folder, "shard.sh")
	err = output.WriteTextFile(file, script)
	return slices.Concat(
		[]string{"--job-name=rocelab-sweep", "--output=" + filepath.Join(strings.ReplaceAll(folder, "%", "%%"), "%A_%a.log")},
		a.Options,
		[]string{"--chdir=" + here, "--array=" + Spans(a.Tasks), "--parsable", "--wait", file, strconv.Itoa(a.Shards)},
		a.Command,
	), err
}

// Spans spells ascending numbers as --array takes them: 1-3,7.
func Spans(numbers []int) string {
	var spans []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if i > first {
			spans = append(spans, fmt.Sprintf("%d-%d", numbers[first], numbers[i]))
		} else {
			spans = append(spans, strconv.Itoa(numbers[i]))
		}
	}
	return strings.Join(spans, ",")
}
