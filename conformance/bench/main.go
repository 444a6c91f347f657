// Bench times kube-scheduler's decisions and the ksim program in turn, and prints
// their ratios as Markdown. `make bench` runs it. It passes no judgement: on a shared
// machine a time is no test.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

type bench struct {
	ksim, shared, scenarios, scratch string
	rounds                           int
	only                             *regexp.Regexp
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.ksim, "ksim", "../bin/ksim", "the `program` to time")
	flag.StringVar(&b.shared, "shared", "../../shared",
		"the `folder` that holds bench/plain.toml and cases/openb-fill.toml")
	flag.StringVar(&b.scenarios, "scenarios", "bench/scenarios", "the `folder` of this program's own scenarios")
	flag.IntVar(&b.rounds, "rounds", 3, "how often to run each; the median counts")
	only := flag.String("only", "", "run only the rows whose names match this `pattern`")
	baseline := flag.Bool(baselineFlag, false, "time only kube-scheduler, and print its pods per CPU-second")
	flag.Parse()
	if *baseline {
		return printBaseline()
	}
	b.only, err = regexp.Compile(*only)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(b.shared, "bench")); err != nil || b.rounds < 1 {
		return errors.Join(errors.New("needs -shared to name the folder that holds bench/, and at least one round"), err)
	}
	b.scratch, err = os.MkdirTemp("", "ksim-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	for _, table := range []func() error{b.againstKubeScheduler, b.pairs, b.growth, b.alone, b.imports} {
		if err := table(); err != nil {
			return err
		}
	}
	return nil
}
