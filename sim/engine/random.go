package engine

import (
	"hash/fnv"
	"math/bits"
)

// Key names a random draw. The same path of names and indexes from the same seed
// always gives the same value, whatever else the run draws, and in whatever order.
type Key uint64

// Seed returns the key that all of a run's keys derive from.
func Seed(seed int64) Key { return Key(0).Index(int(seed)) }

// Name derives a key from a text. It is slower than Index, so keep the result.
func (k Key) Name(name string) Key {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash never fails
	return scramble(k ^ scramble(Key(h.Sum64())))
}

// Index derives a key from a number.
func (k Key) Index(i int) Key { return scramble(k + Key(i+1)*0x9e3779b97f4a7c15) }

// Uniform returns the key's draw, strictly between 0 and 1.
func (k Key) Uniform() float64 { return (float64(k>>12) + 0.5) / (1 << 52) }

// Stream returns the sequence k.Index(0), k.Index(1), and so on.
func (k Key) Stream() Stream { return Stream{key: k} }

// scramble is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func scramble(x Key) Key {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Stream is a sequence of draws for one consumer. It is a math/rand/v2 Source.
type Stream struct {
	key   Key
	drawn int
}

// Uint64 returns the next 64 random bits.
func (s *Stream) Uint64() uint64 {
	s.drawn++
	return uint64(s.key.Index(s.drawn - 1))
}

// Skip passes over some draws.
func (s *Stream) Skip(draws int) { s.drawn += draws }

// Uniform returns the next draw, strictly between 0 and 1.
func (s *Stream) Uniform() float64 { return Key(s.Uint64()).Uniform() }

// IntN returns the next draw as a number from 0 to n-1.
func (s *Stream) IntN(n int) int {
	high, _ := bits.Mul64(s.Uint64(), uint64(n))
	return int(high)
}
