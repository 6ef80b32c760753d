// Command validate holds the simulator to the HPCC ns-3 simulator (ns3.go), to theory (theory.go,
// fluid.go) and to the DCQCN paper's experiments (paper.go), and prints one table. It is run from
// the project's root by make validate, and is no part of rocelab.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rocelab/rocelab/analyze/batch"
	"github.com/rocelab/rocelab/analyze/manual"
	"github.com/rocelab/rocelab/analyze/output"
)

// A check is some runs and the rows that they give.
type check struct {
	name  string
	quick bool // the tests run it too
	run   func(context.Context) ([]row, error)
}

func main() {
	page := flag.String("page", "", "also put the table into this Markdown `file`")
	only := flag.String("only", "", "run only the checks whose name holds this `text`")
	flag.Parse()
	err := validate(context.Background(), *only, *page)
	if err != nil {
		output.WriteError(os.Stderr, err)
	}
	os.Exit(output.ExitCode(err))
}

func validate(ctx context.Context, only, page string) error {
	folders := []string{filepath.Join("testdata", "hpcc")}
	if shared := os.Getenv("ROCELAB_SHARED"); shared != "" {
		folders = append(folders, filepath.Join(shared, "reference", "cases"))
	}
	checks, err := allChecks(folders...)
	if err != nil {
		return err
	}
	checks = slices.DeleteFunc(checks, func(c check) bool { return !strings.Contains(c.name, only) })
	if len(checks) == 0 {
		return fmt.Errorf("no check has %q in its name", only)
	}
	rows, err := runAll(ctx, checks)
	if err != nil {
		return err
	}
	_, err = io.WriteString(os.Stdout, markdown(rows))
	if page != "" {
		err = errors.Join(err, manual.Update(page, "validation-page", markdown(rows)))
	}
	return errors.Join(err, judge(rows))
}

func allChecks(caseFolders ...string) ([]check, error) {
	cases, err := ns3Checks(caseFolders)
	return slices.Concat(cases, theoryChecks(), paperChecks()), err
}

func runAll(ctx context.Context, checks []check) ([]row, error) {
	rows, err := batch.Map(ctx, batch.Pool{}, len(checks), func(job *batch.Job) ([]row, error) {
		c := checks[job.Index]
		rows, err := c.run(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		for i := range rows {
			rows[i].subject = c.name
		}
		return rows, nil
	})
	return slices.Concat(rows...), err
}
