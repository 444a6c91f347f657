// Package targets says which kinds of workload an event can act on. A scenario checks its own workloads
// against it when it is read, and an import's controllers are checked once they are known.
package targets

// Kinds returns the kinds that an action suits, or nil if it suits all.
func Kinds(action string) []string {
	switch action {
	case "scale":
		return []string{"deployment", "statefulset"}
	case "rollout":
		return []string{"deployment", "statefulset", "daemonset"}
	case "recreate":
		return []string{"pod", "job", "cronjob"}
	case "set_ttl", "clock_skew", "suspend", "resume":
		return []string{"job", "cronjob"}
	case "update", "restart", "kill":
		return []string{"topology"}
	}
	return nil
}
