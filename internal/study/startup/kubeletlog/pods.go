package kubeletlog

import (
	"cmp"
	"maps"
	"slices"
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
	static    bool
	// merged is set once the pod has turned out to be one that was known by its UID, or the mirror of another.
	merged bool
}

func newTracker() *tracker {
	return &tracker{byUID: map[string]*pod{}, byName: map[podName]*pod{}}
}

func (t *tracker) add(m *mark) {
	if t.setMirrorAside(m) {
		return
	}
	p := t.find(m)
	switch m.kind {
	case added:
		if p.First() == 0 || p.First() >= m.at {
			p.pass(record.ProbeConfigChange, m.at)
		}
		p.process = m.process
		p.static = m.static
	case removed:
		p.removed = true
	case needsSandbox:
		if !p.hadSandboxBefore(m.at) {
			p.pass(record.ProbeRuntimeManager, m.at)
		}
	case lacksSandbox:
		if !p.hadSandboxBefore(m.at) && !p.removed { // The last such line is the one that leads to the sandbox.
			p.At[record.ProbeRuntimeManager] = m.at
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

// setMirrorAside deals with the mirror of a static pod, which the API server holds under the same name and
// another UID. It reports whether the mark only adds or removes such a mirror, and so says nothing of a start-up.
func (t *tracker) setMirrorAside(m *mark) bool {
	if m.kind != added && m.kind != removed && m.kind != reportedRunning {
		return false
	}
	named := t.named(m)
	switch {
	case named == nil || named.removed:
	case named.static && m.kind == reportedRunning:
		m.uid = "" // The status is written to the mirror.
	case named.static:
		return !m.static
	case m.static && m.kind == added && named.At == [record.NumProbes]startup.Time{record.ProbeConfigChange: named.First()}:
		named.merged = true // The mirror was heard of first.
	}
	return false
}

// named returns the latest pod of a mark's name, or nil.
func (t *tracker) named(m *mark) *pod { return t.byName[podName{unique.Make(m.namespace), m.name}] }

// knows reports whether a mark names a pod that is still here.
func (t *tracker) knows(m *mark) bool {
	p := t.named(m)
	return p != nil && !p.removed && (p.UID == "" || m.uid == "" || p.UID == m.uid)
}

// takeOver adds the pods of a tracker that began later.
func (t *tracker) takeOver(later *tracker) {
	t.pods = append(t.pods, later.pods...)
	maps.Copy(t.byUID, later.byUID)
	maps.Copy(t.byName, later.byName)
}

// hadSandboxBefore reports whether any step that needs a sandbox came earlier. To ask for one then is a restart.
func (p *pod) hadSandboxBefore(now startup.Time) bool {
	isEarlier := func(at startup.Time) bool { return at != 0 && at < now }
	return isEarlier(p.SandboxReady) || slices.ContainsFunc(p.At[record.ProbeSandboxPLEG:], isEarlier)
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
	p.static = named.static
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
