// Validate runs four experiments on a real control plane and in ksim, plots one against
// the other, and fails if their rates differ. `make validate` installs the programs
// and runs it. The real side keeps the wall clock, so it needs a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output/folder"
)

// patience bounds one experiment. On a quiet machine the longest takes three minutes.
const patience = 10 * time.Minute

type options struct {
	bin, out string
	percent  int
}

func main() { os.Exit(run()) }

// run returns the exit code, with the meanings that ksim gives them.
func run() int {
	var o options
	flag.StringVar(&o.bin, "bin", "",
		"the `folder` that holds etcd, kube-apiserver, kube-scheduler and kube-controller-manager")
	flag.StringVar(&o.out, "out", "results/validate", "the `folder` for plots and tables")
	flag.IntVar(&o.percent, "percent", 100,
		"the size, from 20 to 100, where 100 is 2,000 pods or 500 Jobs; bursts blur the rates of a small run")
	flag.Parse()
	if o.bin == "" || o.percent < 20 || o.percent > 100 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "validate needs -bin, takes a -percent from 20 to 100, and takes no arguments")
		flag.Usage()
		return 2
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := validate(ctx, o)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		fmt.Fprintln(os.Stderr, "validate: interrupted")
		return 130
	}
	fmt.Fprintln(os.Stderr, "validate:", err)
	if errors.Is(err, errRatesDiffer) {
		return 1
	}
	if _, bad := errors.AsType[*input.Error](err); bad {
		return 2
	}
	return 3
}

func validate(ctx context.Context, o options) error {
	versions, err := programVersions(ctx, o.bin)
	if err != nil {
		return err
	}
	stage, err := folder.Begin(o.out)
	if err != nil {
		return err
	}
	defer stage.Abort()
	r := report{versions: versions}
	for _, e := range experiments {
		size := e.fullSize * o.percent / 100
		fmt.Fprintf(os.Stderr, "%s: %d %s\n", e.name, size, e.unit)
		result, err := e.compare(ctx, o.bin, size)
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		r.results = append(r.results, result)
	}
	fmt.Print(r.text())
	if err := r.write(stage); err != nil {
		return err
	}
	fmt.Println("\nPlots and tables are in", o.out)
	return r.verdict()
}
