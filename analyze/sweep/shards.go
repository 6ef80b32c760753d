package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rocelab/rocelab/analyze/output"
	"github.com/rocelab/rocelab/analyze/sweep/slurm"
	"github.com/rocelab/rocelab/analyze/sweep/store"
	"github.com/rocelab/rocelab/fabric/source"
)

// runShard judges nothing, so that a shard that fails is always one that did not finish.
func (s *study) runShard(ctx context.Context, stderr io.Writer) error {
	if err := s.store.PutPart(store.Part{Sweep: s.sweep, Shard: s.Shard}); err != nil {
		return fmt.Errorf("cannot write to the store: %w", err)
	}
	err := s.gather(ctx, s.Shard, true, stderr)
	if s.noteStore(stderr); err == nil && !s.Quiet {
		note(stderr, "shard %s is in %s; when all are, use --merge in place of --shard", s.Shard, s.Store)
	}
	return err
}

// arguments returns those of a command that works on this sweep and its store.
func (s *study) arguments() []string {
	scenario := s.Scenario
	if strings.IndexAny(scenario, "-#") == 0 { // an option, or a comment
		scenario = "./" + scenario
	}
	return slices.Concat([]string{"sweep", scenario}, s.sweep.Options, []string{"--store=" + s.Store})
}

// unfinished returns the shards that lack runs, and how many runs that is.
func (s *study) unfinished(shards int) (numbers []int, runs int) {
	for run := range s.samples {
		if !s.samples[run].done {
			numbers = append(numbers, shardOf(run, shards))
		}
	}
	runs = len(numbers)
	slices.Sort(numbers)
	return slices.Compact(numbers), runs
}

// merge takes every run from the store, or says what to run again. The number of shards may be zero for unknown.
func (s *study) merge(ctx context.Context, shards int, stderr io.Writer) error {
	if err := s.gather(ctx, whole, false, stderr); err != nil {
		return err
	}
	if _, missing := s.unfinished(1); missing == 0 {
		return nil
	}
	parts, err := s.store.Parts()
	if err != nil {
		return err
	}
	return s.refusal(cmp.Or(shards, s.likeliestShards(parts)), parts)
}

// likeliestShards returns the number of shards that most parts were run with, this sweep's going first.
func (s *study) likeliestShards(parts []store.Part) int {
	likeliest, votes, id := 1, map[int]int{}, s.sweep.ID()
	for _, part := range parts {
		if votes[part.Shard.Of]++; part.Sweep.ID() == id {
			votes[part.Shard.Of] += len(parts)
		}
		if votes[part.Shard.Of] > votes[likeliest] {
			likeliest = part.Shard.Of
		}
	}
	return likeliest
}

// refusal is bad input when a part is of another sweep, and otherwise only unfinished work.
func (s *study) refusal(shards int, parts []store.Part) error {
	numbers, missing := s.unfinished(shards)
	lines := []string{fmt.Sprintf("cannot merge: %s lacks %s of %s", s.Store, output.Count(missing), output.Plural(s.runs(), "run"))}
	if n := s.damaged.Load(); n > 0 {
		lines[0] += fmt.Sprintf(" (%s damaged)", output.Count(n))
	}
	// Of several parts for one shard, this sweep's own is the one that matters.
	partOf, id := map[store.Shard]store.Sweep{}, s.sweep.ID()
	for _, part := range parts {
		if _, taken := partOf[part.Shard]; !taken || part.Sweep.ID() == id {
			partOf[part.Shard] = part.Sweep
		}
	}
	var faults []string
	having, foreign := map[string][]int{}, false
	for _, number := range numbers {
		fault := "missing"
		if sweep, found := partOf[store.Shard{Number: number, Of: shards}]; found && sweep.ID() == id {
			fault = "unfinished"
		} else if found {
			fault, foreign = "foreign, made "+s.difference(sweep), true
		}
		if having[fault] = append(having[fault], number); len(having[fault]) == 1 {
			faults = append(faults, fault)
		}
	}
	for _, fault := range faults {
		lines = append(lines, fmt.Sprintf("  shard %s of %d: %s", slurm.Spans(having[fault]), shards, fault))
	}
	lines = append(lines, s.howToRerun(numbers, shards)...)
	if foreign {
		return source.Problemf(source.Position{}, "%s", strings.Join(lines, "\n"))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (s *study) difference(other store.Sweep) string {
	switch {
	case other.Build != s.sweep.Build:
		return fmt.Sprintf("by rocelab %s, and this is %s", other.Build, s.sweep.Build)
	case !slices.Equal(other.Options, s.sweep.Options):
		return "with " + shellquote.Join(other.Options...)
	default:
		return "from another scenario, or before it or a file that it names was changed"
	}
}

func (s *study) howToRerun(numbers []int, shards int) []string {
	const mostListed = 5
	if s.Slurm {
		return []string{"The logs are in " + s.store.Folder("slurm") + ". The same command submits only these shards again."}
	}
	lines := []string{"Copy in any store that has them, or run these and merge again:"}
	for _, number := range numbers[:min(len(numbers), mostListed)] {
		lines = append(lines, fmt.Sprintf("  rocelab %s --shard %d/%d", shellquote.Join(s.arguments()...), number, shards))
	}
	if rest := len(numbers) - mostListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("  and likewise the other %s", output.Count(rest)))
	}
	return lines
}

// runOnSlurm submits the shards that lack runs, and merges.
func (s *study) runOnSlurm(ctx context.Context, stderr io.Writer) error {
	err := s.gather(ctx, whole, false, stderr)
	s.noteStore(stderr)
	if _, missing := s.unfinished(1); err != nil || missing == 0 {
		return err
	}
	most, err := slurm.MostTasks(ctx)
	if err != nil {
		return err
	}
	if s.Shards > most {
		note(stderr, "this cluster's job arrays are limited to %s, so there are that many shards", output.Plural(most, "task"))
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	array := slurm.Array{
		Command: append([]string{program}, s.arguments()...), Folder: s.store.Folder("slurm"),
		Shards: min(cmp.Or(s.Shards, DefaultShards), most, s.runs()), Options: s.Sbatch,
	}
	if s.Threads > 0 {
		array.Options = slices.Concat([]string{"--cpus-per-task=" + strconv.Itoa(s.Threads)}, s.Sbatch)
	}
	array.Tasks, _ = s.unfinished(array.Shards)
	err = array.Run(ctx, func(job slurm.Job) {
		if !s.Quiet {
			note(stderr, "waiting for Slurm job %s, which runs shard %s of %d", job.ID, slurm.Spans(array.Tasks), array.Shards)
		}
	})
	if err != nil {
		return err
	}
	s.damaged.Store(0) // those that still are get counted again
	return s.merge(ctx, array.Shards, stderr)
}
