package kubeletlog

import (
	"bytes"
	"hash/crc32"
	"strings"

	"github.com/ksim/ksim/internal/study/startup"
)

// kind is what a line says of a pod.
type kind uint8

const (
	irrelevant kind = iota
	added
	removed
	needsSandbox
	// lacksSandbox is the structured form of needsSandbox. Newer kubelets also log it whenever they work out
	// a pod's status, which they do before they wait for its volumes.
	lacksSandbox
	sandboxReady
	pulling
	pulled
	// pullTimed gives the length of the pod's pulls afterwards.
	pullTimed
	started
	relisted
	synced
	reportedRunning
)

// mark is what one line says of one pod. The line may give the pod's name, its UID or both.
type mark struct {
	kind                 kind
	namespace, name, uid string
	// static is set if the pod is added or removed by a file or a URL, and not by the API server.
	static bool
	// container is a hash of the id of what was relisted or synced.
	container uint32
	pull      startup.Pull

	node    string
	process int32
	stamp   stamp
	at      startup.Time
}

const (
	cadvisor  = "cadvisor"
	apiSource = "api"
)

func isCadvisor(namespace, name string) bool {
	return strings.Contains(name, cadvisor) || strings.Contains(namespace, cadvisor)
}

// parseText appends the marks of a klog message. A message is not sound if it begins as
// that of a probe does, and then lacks a part.
func parseText(marks []mark, msg []byte) (_ []mark, sound bool) {
	if !hasPrefix(msg, `"`) {
		return parsePlain(marks, msg)
	}
	if hasPrefix(msg, `"Event(`) { // Some versions quote the plain form.
		return parsePlain(marks, token(msg))
	}
	title, pairs, _ := bytes.Cut(msg[1:], []byte(`"`))
	if k := kindOf(title); k != irrelevant {
		return parseStructured(marks, k, textFields(pairs))
	}
	return marks, true
}

// parsePlain reads the messages of v1.20 and before.
func parsePlain(marks []mark, msg []byte) (_ []mark, sound bool) {
	switch {
	case hasPrefix(msg, `SyncLoop (ADD, "`):
		return appendPlainList(marks, added, msg)
	case hasPrefix(msg, `SyncLoop (REMOVE, "`):
		return appendPlainList(marks, removed, msg)
	case hasPrefix(msg, "No sandbox for pod "):
		return appendMark(marks, plainPod(needsSandbox, value(msg, "pod ")))
	case hasPrefix(msg, "Need to restart pod infra container for ") && contains(msg, "because it is not found"):
		return appendMark(marks, plainPod(needsSandbox, value(msg, " for ")))
	case hasPrefix(msg, "Created PodSandbox "):
		return appendMark(marks, plainPod(sandboxReady, value(msg, "for pod ")))
	case hasPrefix(msg, "GenericPLEG: ") && contains(msg, "-> running"):
		uid, id, found := bytes.Cut(value(msg, ": "), []byte("/"))
		m := mark{kind: relisted, uid: string(uid), container: hash(bytes.TrimSuffix(id, []byte(":")))}
		return append(marks, m), found && len(uid) > 0
	case hasPrefix(msg, "SyncLoop (PLEG): ") && contains(msg, `Type:"ContainerStarted"`):
		m := plainPod(synced, value(msg, "): "))
		id := value(msg, "Data:")
		m.container = hash(id)
		if m.uid == "" {
			m.uid = string(value(msg, "{ID:"))
		}
		return append(marks, m), len(id) > 0 && m.uid != ""
	case hasPrefix(msg, "Status for pod ") && contains(msg, " updated successfully"):
		phase := value(msg, "Phase:")
		if string(phase) == "Running" {
			return appendMark(marks, plainPod(reportedRunning, value(msg, "pod ")))
		}
		return marks, len(phase) > 0
	case hasPrefix(msg, "Event(") && string(value(msg, "Kind:")) == "Pod":
		reason, _, _ := bytes.Cut(after(msg, "reason: '"), []byte("'"))
		if k := kindOfEvent(reason); k != irrelevant {
			return appendMark(marks, mark{
				kind:      k,
				namespace: string(value(msg, "Namespace:")),
				name:      string(value(msg, " Name:")),
				uid:       string(value(msg, " UID:")),
			})
		}
	}
	return marks, true
}

func kindOfEvent(reason []byte) kind {
	switch string(reason) {
	case "Started":
		return started
	case "Pulling":
		return pulling
	case "Pulled":
		return pulled
	}
	return irrelevant
}

func appendMark(marks []mark, m mark) (_ []mark, sound bool) {
	return append(marks, m), m.name != "" || m.uid != ""
}

// appendPlainList reads `SyncLoop (ADD, "api"): "web_shop(UID), db_shop(UID)"`, whose list may be empty.
func appendPlainList(marks []mark, k kind, msg []byte) (_ []mark, sound bool) {
	static := string(value(msg, ", ")) != apiSource
	quoted := after(msg, "): ")
	list := token(quoted)
	if len(list) == 0 {
		return marks, hasPrefix(quoted, `""`)
	}
	for pod := range bytes.SplitSeq(list, []byte(",")) {
		m := plainPod(k, trimStart(pod))
		m.static = static
		marks, sound = appendMark(marks, m)
		if !sound {
			break
		}
	}
	return marks, sound
}

// plainPod reads "name_namespace(UID)". The oldest logs leave the UID out.
func plainPod(k kind, text []byte) mark {
	m := mark{kind: k}
	var uid []byte
	if open := bytes.LastIndexByte(text, '('); open >= 0 {
		if text[len(text)-1] != ')' {
			return m
		}
		uid = text[open+1 : len(text)-1]
		text = text[:open]
	}
	if split := bytes.LastIndexByte(text, '_'); split >= 0 {
		m.name = string(text[:split])
		m.namespace = string(text[split+1:])
		m.uid = string(uid)
	}
	return m
}

func hash(id []byte) uint32 { return crc32.ChecksumIEEE(id) }
