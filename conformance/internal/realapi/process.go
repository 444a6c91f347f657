package realapi

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// processes runs programs that live and die together.
type processes struct {
	// bin holds the programs, and dir all that they write.
	bin, dir string
	// cancel ends the context that every one of them was started with.
	cancel  context.CancelCauseFunc
	running sync.WaitGroup
}

// start runs a program until ctx ends. If it ends first, that ends ctx.
func (p *processes) start(ctx context.Context, program string, args ...string) error {
	log, err := os.Create(filepath.Join(p.dir, program+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := Command(ctx, p.bin, program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.running.Go(func() {
		_ = cmd.Wait() // Any end is too early, and ProcessState says which it was.
		p.cancel(fmt.Errorf("%s ended (%s); its log ends:\n%s", program, cmd.ProcessState, tail(log.Name())))
	})
	return nil
}

// Stop kills the programs, whose data is not worth a clean shutdown, and waits for them.
func (p *processes) Stop() {
	p.cancel(nil)
	p.running.Wait()
}

// Command prepares a program of the folder bin, with an empty environment.
func Command(ctx context.Context, bin, program string, args ...string) *exec.Cmd {
	// Join would turn "./etcd" into a name to be looked up in PATH.
	cmd := exec.CommandContext(ctx, bin+string(filepath.Separator)+program, args...)
	// Variables such as ETCD_LISTEN_METRICS_URLS would open ports that no flag names.
	cmd.Env = []string{}
	cmd.SysProcAttr = childAttributes()
	return cmd
}

func tail(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-10):], "\n")
}
