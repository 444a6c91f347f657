package kubeletlog

import (
	"cmp"
	"unique"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

// tracker follows the pods of one test on one node. Some lines give only a name,
// which a later pod may reuse, and some only a UID; a line with both joins the two.
type tracker struct {
	pods   []*pod
	byUID  map[string]*pod
	byName map[podName]*pod
}

type podName struct {
	namespace unique.Handle[string]
	name      string
}

type pod struct {
	startup.Pod
	// relistedFirst and syncedFirst are hashes of the sandbox's id. A restarted kubelet reports the
	// sandbox again, and that must not be taken for a container's start.
	relistedFirst, syncedFirst uint32
	process                    int32
	// mayRepeat is set if a restarted kubelet may only be hearing again of an earlier pod.
	mayRepeat bool
	removed   bool
	// merged is set once the pod has turned out to be one that was known by its UID.
	merged bool
}

func newTracker() *tracker {
	return &tracker{byUID: map[string]*pod{}, byName: map[podName]*pod{}}
}

func (t *tracker) add(m *mark) {
	p := t.find(m)
	switch m.kind {
	case added:
		if p.First() == 0 || p.First() >= m.at {
			p.pass(record.ProbeConfigChange, m.at)
		}
		p.process = m.process
	case removed:
		p.removed = true
	case needsSandbox:
		// After a container has run, this is a restart.
		if p.At[record.ProbeRunning] == 0 && p.At[record.ProbeContainerSync] == 0 {
			p.pass(record.ProbeRuntimeManager, m.at)
		}
	case sandboxReady:
		p.SandboxReady = cmp.Or(p.SandboxReady, m.at)
	case pulling:
		if p.Pull.To == 0 && p.At[record.ProbeRunning] == 0 {
			p.Pull.From = m.at
		}
	case pulled:
		if p.Pull.From != 0 && p.At[record.ProbeRunning] == 0 {
			p.Pull.To = cmp.Or(p.Pull.To, m.at)
		}
	case pullTimed:
		if p.At[record.ProbeRunning] == 0 { // Otherwise keep the pull that events gave, which is the first container's.
			p.Pull = m.pull
		}
	case started:
		p.pass(record.ProbeRunning, m.at)
	case relisted:
		p.passInTurn(record.ProbeSandboxPLEG, record.ProbeContainerPLEG, &p.relistedFirst, m)
	case synced:
		p.passInTurn(record.ProbeSandboxSync, record.ProbeContainerSync, &p.syncedFirst, m)
	case reportedRunning:
		p.pass(record.ProbeStatusRunning, m.at)
	}
}

// pass records a probe, unless the pod has passed it before.
func (p *pod) pass(probe record.Probe, at startup.Time) { p.At[probe] = cmp.Or(p.At[probe], at) }

// passInTurn takes a pod's first start for that of its sandbox, and the next with another id for a container's.
func (p *pod) passInTurn(sandbox, container record.Probe, first *uint32, m *mark) {
	if p.At[sandbox] == 0 {
		p.At[sandbox] = m.at
		*first = m.container
	} else if m.container != *first {
		p.pass(container, m.at)
	}
}

// find returns the pod that a mark is about, which may be a new one.
func (t *tracker) find(m *mark) *pod {
	known := t.byUID[m.uid]
	if m.name == "" {
		if known == nil {
			known = t.create(m.uid)
		}
		return known
	}
	name := podName{unique.Make(m.namespace), m.name}
	named := t.byName[name]
	p := known
	switch {
	case m.uid == "" && named != nil && m.kind == added && named.At[record.ProbeConfigChange] != m.at:
		// The name is added again, so it may be that of a new pod.
		p = t.create("")
		p.mayRepeat = !named.removed && (m.process == 0 || m.process != named.process)
	case m.uid == "" && named != nil:
		return named
	case known != nil && (known == named || known.removed):
		return known
	case known != nil && named != nil && named.UID == "":
		known.absorb(named)
	case known == nil && named != nil && named.UID == "":
		named.UID = m.uid
		t.byUID[m.uid] = named
		return named
	case known == nil:
		p = t.create(m.uid)
	}
	p.Namespace = name.namespace.Value()
	p.Name = m.name
	t.byName[name] = p
	return p
}

func (t *tracker) create(uid string) *pod {
	p := &pod{Pod: startup.Pod{UID: uid}}
	t.pods = append(t.pods, p)
	if uid != "" {
		t.byUID[uid] = p
	}
	return p
}

// absorb takes over what was known of the same pod by its name alone.
func (p *pod) absorb(named *pod) {
	named.merged = true
	p.process = named.process
	if p.Name != "" { // The pod was known before the kubelet restarted, so being added again is not its first step.
		named.At[record.ProbeConfigChange] = 0
	}
	for probe := range record.NumProbes {
		p.pass(probe, named.At[probe])
	}
	p.SandboxReady = cmp.Or(p.SandboxReady, named.SandboxReady)
	p.Pull = cmp.Or(p.Pull, named.Pull)
}

// finish returns the pods that passed a probe.
func (t *tracker) finish() []*startup.Pod {
	t.byName, t.byUID = nil, nil
	pods := make([]*startup.Pod, 0, len(t.pods))
	for _, p := range t.pods {
		repeats := p.mayRepeat && p.UID == "" && p.At[record.ProbeRuntimeManager] == 0
		if !p.merged && !repeats && p.First() != 0 && !isCadvisor(p.Namespace, p.Name) {
			pods = append(pods, &p.Pod)
		}
	}
	return pods
}
