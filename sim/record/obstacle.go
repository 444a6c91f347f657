package record

// Obstacle says more of a wait than its Cause does, where the remedy depends on that.
type Obstacle uint8

// The obstacles. Their numbers never change, so a new one goes at the end.
const (
	NoObstacle Obstacle = iota

	// These are of CauseNodeCapacity. Room is fragmented if enough is free in all, but smaller pods keep it apart.
	ObstacleFragmentation
	ObstacleGPUFragmentation
	ObstacleFragmentationByReplicas
	ObstacleTooLarge
	ObstacleAttachLimit

	// These are of CauseConstraints.
	ObstacleSelector
	ObstacleGPUModel
	ObstacleTaint
	ObstacleCordon
	ObstaclePodAffinity
	ObstacleAntiAffinity
	ObstacleSpread
	ObstacleHostPort
	ObstacleNoScheduler

	// These are of CauseWorkloadPolicy. A pod may wait for its own gang, or for room that another gang holds.
	ObstacleOwnGang
	ObstacleOtherGang
	ObstacleGate
	ObstacleBackoff
	ObstacleOrder

	NumObstacles
)

// Cause returns the cause that an obstacle is a case of. NoObstacle has none.
func (o Obstacle) Cause() Cause {
	switch o {
	case ObstacleFragmentation, ObstacleGPUFragmentation, ObstacleFragmentationByReplicas, ObstacleTooLarge, ObstacleAttachLimit:
		return CauseNodeCapacity
	case ObstacleOwnGang, ObstacleOtherGang, ObstacleGate, ObstacleBackoff, ObstacleOrder:
		return CauseWorkloadPolicy
	}
	return CauseConstraints
}

// Holdup is what one cause and obstacle did to the start-up of a workload's measured pods.
type Holdup struct {
	Workload string
	Cause    Cause
	Obstacle Obstacle
	// ExcessSeconds is as in CauseWait.
	ExcessSeconds float64
	// Stuck counts the pods that did not start, and were last held by this. Those that were only on their way do not count.
	Stuck int
}
