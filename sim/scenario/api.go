package scenario

import "time"

// API configures the API server.
type API struct {
	Latency    Dist[time.Duration] `key:"latency" default:"5ms" doc:"The time that a request takes."`
	WatchDelay Dist[time.Duration] `key:"watch_delay" default:"5ms" doc:"The time from a change until a watcher sees it."`
	Capacity   *float64            `key:"capacity" min:"0.001" max:"1e9" doc:"The calls a second that the server can serve, over all clients. The rest queue, and clients take turns. Absent: no limit."`
}
