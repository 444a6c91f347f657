//go:build shared

package cli_test

import (
	"regexp"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestFaultyKubeletLogs(t *testing.T) {
	const negativeTime = `\s-\d`
	for name, c := range map[string]struct{ want, not string }{
		"sandbox-line-twice": {`(?s)\nsetup_time = "5s"\n.*\nsandbox_time = "500ms"\n`, negativeTime},
		"host-renamed":       {`(?m)^1 pod on 1 node,`, negativeTime},
		"newest-first":       {`(?m)^heard to synced +1 +7(\.0+)? s`, negativeTime},
		"static-pod":         {`(?ms)^1 pod on 1 node,.*^pod_config_change +1$`, `missing from the log:.*pod_config_change`},
	} {
		t.Setenv("LOG", simtest.SharedFile(t, "cases/input/faulty/"+name+".log"))
		printed := shell(t, t.TempDir(), `ksim kubelet-log "$LOG" --no-plots --out o; cat o/kubelet.toml`)
		if !regexp.MustCompile(c.want).MatchString(printed) || regexp.MustCompile(c.not).MatchString(printed) {
			t.Errorf("%s must match %s and not %s:\n%s", name, c.want, c.not, printed)
		}
	}
}
