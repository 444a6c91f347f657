package blueprint_test

import (
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestWhatAPodRequests(t *testing.T) {
	const app = "containers = [{ name = 'app', resources.requests.cpu = 1 }]\n"
	for name, c := range map[string]struct {
		spec string
		want int64
	}{
		"nothing":                    {"", 0},
		"containers add up":          {"containers = [{ name = 'a', resources.requests.cpu = 1 }, { name = 'b', resources.requests.cpu = '250m' }]", 1250},
		"a limit with no request":    {"containers = [{ name = 'a', resources.limits.cpu = 2 }]", 2000},
		"a request below its limit":  {"containers = [{ name = 'a', resources = { limits.cpu = 2, requests.cpu = 1 } }]", 1000},
		"a larger init container":    {app + "initContainers = [{ name = 'i', resources.requests.cpu = 3 }]", 3000},
		"a sidecar runs beside":      {app + "initContainers = [{ name = 'i', restartPolicy = 'Always', resources.requests.cpu = 3 }]", 4000},
		"overhead":                   {app + "overhead.cpu = '100m'", 1100},
		"a request of the whole pod": {app + "resources.requests.cpu = 2", 2000},
		"a limit of the whole pod":   {"resources.limits.cpu = 2", 2000},
		"that limit, with a request": {app + "resources.limits.cpu = 2", 1000},
	} {
		o := simtest.Run(t, "[nodes.n]\ncpu = 4\nmemory = '8Gi'\n[workloads.p.spec]\n"+c.spec)
		if got := o.Pod("p-0").CPUMilli; got != c.want {
			t.Errorf("%s: %dm, want %dm", name, got, c.want)
		}
	}
}
