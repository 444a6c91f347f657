package scenario

import "github.com/ksim/ksim/internal/input/schema"

var controllerRules = []schema.Rule{schema.Defaults[Controllers](controllerDefaults)}

// Controllers configures each controller.
type Controllers struct {
	Job         Controller `key:"job"`
	TTL         Controller `key:"ttl"`
	GC          Controller `key:"gc"`
	CronJob     Controller `key:"cronjob"`
	Deployment  Controller `key:"deployment"`
	StatefulSet Controller `key:"statefulset"`
	DaemonSet   Controller `key:"daemonset"`
	Node        Controller `key:"node"`
	Volume      Controller `key:"volume"`
	HPA         Controller `key:"hpa"`
}

// Controller is the limits of one controller.
type Controller struct {
	Workers int     `key:"workers" default:"5" min:"1" doc:"Objects that it works on at once. gc has 20, daemonset 2, node 8 and volume 1."`
	QPS     float64 `key:"qps" default:"20" above:"0" min:"1e-9" doc:"API requests a second. gc has 40."`
	Burst   int     `key:"burst" default:"30" min:"1" doc:"The size of that token bucket."`
}

// controllerDefaults fills in the limits that differ from those in Controller's tags.
func controllerDefaults(at schema.Cursor) {
	set := func(controller, key, value string) {
		at.Default(controller, "{}")
		at.At(controller).Default(key, value)
	}
	set("gc", "workers", "20")
	set("gc", "qps", "40")
	set("daemonset", "workers", "2")
	set("node", "workers", "8")
	set("volume", "workers", "1")
}
