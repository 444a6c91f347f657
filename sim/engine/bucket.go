package engine

// Bucket is a token bucket that starts full and serves callers in order.
//
// It grants what golang.org/x/time/rate grants, which a test checks. That limiter
// locks and converts times on each call, and a pod makes several calls.
type Bucket struct {
	qps, burst float64
	// The bucket was last full at anchor, and has given owed tokens since. Counting
	// from there keeps rounding errors from adding up.
	anchor Time
	owed   float64
}

// NewBucket returns a bucket that gains qps tokens a second and holds burst.
func NewBucket(qps float64, burst int) Bucket { return Bucket{qps: qps, burst: float64(burst)} }

// Reserve takes the next token, and returns when the caller may use it.
func (b *Bucket) Reserve(now Time) Time {
	if b.gained(now) >= b.owed {
		b.anchor = now
		b.owed = 0
	}
	b.owed++
	if b.owed <= b.burst {
		return now
	}
	return max(now, b.anchor.Add(Seconds((b.owed-b.burst)/b.qps)))
}

// Tokens returns the tokens left at a time, which is 0 while callers wait.
func (b *Bucket) Tokens(at Time) float64 {
	return min(b.burst, max(0, b.burst-b.owed+b.gained(at)))
}

func (b *Bucket) gained(at Time) float64 { return float64(float64(at-b.anchor) * b.qps * 1e-9) }
