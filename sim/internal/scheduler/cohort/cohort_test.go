package cohort

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/engine"
)

// plain is a member as a slice keeps it, which is told of each change at once.
type plain struct {
	member  *Member[int]
	last    Failure
	retries Retries
}

func TestListsDoWhatSlicesDo(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lists [2]List[int]
		var want [2][]plain
		arrivals := uint64(0)
		for step := range 300 {
			a := random.IntN(2)
			b := 1 - a
			n := random.IntN(len(want[a]) + 1)
			switch op := random.IntN(7); {
			case op <= 1:
				arrivals++
				m := &Member[int]{Kind: 1 << random.IntN(3), Serial: arrivals * uint64(random.IntN(2)|op), Last: Failure{Arrival: arrivals}}
				lists[a].Push(m)
				want[a] = append(want[a], plain{member: m, last: m.Last})
			case op == 2:
				front := lists[a].Cut(n)
				front.FailAll(Failure{At: engine.Time(step), Arrival: arrivals + 1, Version: step}, time.Duration(op+step))
				lists[b].Append(&front)
				for i, p := range want[a][:n] {
					arrivals++
					p.last = Failure{engine.Time(step + i*(op+step)), arrivals, step}
					p.retries = Retries{p.retries.Count + 1, p.retries.Time + time.Duration(op+step)}
					want[b] = append(want[b], p)
				}
				want[a] = want[a][n:]
			case op == 3:
				front := lists[a].Cut(n)
				lists[b].Merge(&front)
				want[b] = append(want[b], want[a][:n]...)
				slices.SortFunc(want[b], func(x, y plain) int { return cmp.Compare(x.last.Arrival, y.last.Arrival) })
				want[a] = want[a][n:]
			case n == len(want[a]):
			case op == 4 && want[a][n].member.Serial != 0:
				end := n + 1
				for end < len(want[a]) && want[a][end].member.Serial == want[a][end-1].member.Serial+1 {
					end++
				}
				stretch := lists[a].CutStretch(want[a][n].member)
				stretch.Renumber(arrivals + 1)
				lists[b].Append(&stretch)
				for _, p := range want[a][n:end] {
					arrivals++
					want[b] = append(want[b], plain{p.member, Failure{Arrival: arrivals}, p.retries})
				}
				want[a] = slices.Delete(want[a], n, end)
			case op == 5:
				checkRemoval(t, &lists[a], want[a][n])
				want[a] = slices.Delete(want[a], n, n+1)
			default:
				turn := want[a][n].last.Arrival
				if got := lists[a].CountWhile(func(f Failure) bool { return f.Arrival < turn }); got != n {
					t.Fatalf("seed %d: %d members arrived earlier; want %d", seed, got, n)
				}
				const kinds = 0b011
				known := slices.IndexFunc(want[a], func(p plain) bool { return p.member.Kind&kinds == 0 })
				if got := lists[a].CountWhileOf(kinds); got != known && (known >= 0 || got != len(want[a])) {
					t.Fatalf("seed %d: %d members are of the kinds; want %d", seed, got, known)
				}
			}
		}
		for i := range lists {
			if lists[i].Len() != len(want[i]) {
				t.Fatalf("seed %d: a list has %d members; want %d", seed, lists[i].Len(), len(want[i]))
			}
			for _, p := range want[i] {
				if lists[i].First() != p.member {
					t.Fatalf("seed %d: the members are out of order", seed)
				}
				checkRemoval(t, &lists[i], p)
			}
		}
	}
}

func checkRemoval(t *testing.T, l *List[int], want plain) {
	t.Helper()
	if !l.HasRoot(want.member.Root()) {
		t.Fatal("a member is in another list")
	}
	l.Remove(want.member)
	if got := want.member; got.Last != want.last || got.Retries != want.retries {
		t.Fatalf("a member has %v and %v; want %v and %v", got.Last, got.Retries, want.last, want.retries)
	}
}
