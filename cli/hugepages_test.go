package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/cli"
)

// mainThenSmaps runs ksim, and then prints what Linux knows of the process's memory.
func mainThenSmaps() {
	code := cli.Main(os.Args[1:])
	smaps, err := os.ReadFile("/proc/self/smaps")
	fmt.Println(string(smaps), err)
	os.Exit(code)
}

func TestOnlyCommandsThatSimulateAskForHugePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this system has no transparent huge pages")
	}
	info, _ := debug.ReadBuildInfo()
	isPureGo := slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && strings.Contains(s.Value, "purego")
	})
	advised := regexp.MustCompile(`(?m)^VmFlags:.* hg\b`)
	for command, simulates := range map[string]bool{
		"run gpu-shares --summary-only":                                                  true,
		"bottleneck gpu-shares --summary-only --steps 1":                                 true,
		"compare gpu-shares --summary-only --seeds 1":                                    true,
		"sweep gpu-shares --summary-only --vary scheduler.qps=1":                         true,
		"plan gpu-shares --summary-only --vary scheduler.qps=1..1 --want pods_started>0": true,
		"explain gpu-shares --pod inference-0":                                           true,
		"validate gpu-shares":                                                            false,
		"examples":                                                                       false,
		"version":                                                                        false,
	} {
		cmd := exec.CommandContext(t.Context(), "ksim-then-smaps", strings.Fields(command)...)
		cmd.Dir = t.TempDir()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		if got, want := advised.Match(out), simulates && !isPureGo; got != want {
			t.Errorf("%s: asked for huge pages is %v, want %v", command, got, want)
		}
	}
}
