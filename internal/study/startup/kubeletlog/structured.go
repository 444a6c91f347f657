package kubeletlog

import (
	"bytes"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
)

// fields are the keys and values of a structured message, as text or as JSON.
type fields interface {
	// text returns a plain value, or nothing.
	text(key string) []byte
	// inner returns a value of the object that is under key. Its name may begin in either case.
	inner(key, name string) []byte
	// pods returns the pod or the list of pods under key, each as "namespace/name".
	pods(key string) (_ []string, found bool)
}

// kindOf tells what a structured message, of v1.21 or later, may say.
func kindOf(title []byte) kind {
	switch string(title) {
	case "SyncLoop ADD":
		return added
	case "SyncLoop REMOVE":
		return removed
	case "No sandbox for pod can be found. Need to start a new one":
		return lacksSandbox
	case "Created PodSandbox for pod":
		return sandboxReady
	case "GenericPLEG":
		return relisted
	case "SyncLoop (PLEG): event for pod":
		return synced
	case "Event occurred":
		return started
	case "Status for pod updated successfully":
		return reportedRunning
	case "Observed pod startup duration":
		return pullTimed
	}
	return irrelevant
}

func parseStructured(marks []mark, k kind, f fields) (_ []mark, sound bool) {
	m := mark{kind: k}
	podKey := "pod"
	switch k {
	case added, removed:
		source := f.text("source")
		if len(source) == 0 {
			return marks, false
		}
		m.static = string(source) != apiSource
		podKey = "pods"
	case relisted:
		if state := f.text("newState"); string(state) != "running" {
			return marks, len(state) > 0
		}
		m.uid = string(f.text("podUID"))
		m.container = hash(f.text("containerID"))
		return appendMark(marks, m)
	case synced:
		if event := f.inner("event", "Type"); string(event) != "ContainerStarted" {
			return marks, len(event) > 0
		}
		id := f.inner("event", "Data")
		if len(id) == 0 {
			return marks, false
		}
		m.uid = string(f.inner("event", "ID"))
		m.container = hash(id)
	case started:
		m.kind = kindOfEvent(f.text("reason"))
		podKey = "object"
		if object := f.text("kind"); m.kind == irrelevant || len(object) > 0 && string(object) != "Pod" {
			return marks, true
		}
	case reportedRunning:
		if phase := f.inner("status", "Phase"); string(phase) != "Running" {
			return marks, len(phase) > 0
		}
		m.uid = string(f.text("podUID"))
	case pullTimed:
		// Only the pull is taken: some versions get podStartSLOduration wildly wrong.
		from, to := pullTime(f.text("firstStartedPulling")), pullTime(f.text("lastFinishedPulling"))
		if !yearInRange(from.Year()) || !yearInRange(to.Year()) || !to.After(from) {
			return marks, true // The year is 1 if there was no pull.
		}
		m.pull = startup.Pull{From: startup.Time(from.UnixNano()), To: startup.Time(to.UnixNano())}
	}
	pods, found := f.pods(podKey)
	for _, pod := range pods {
		var named bool
		m.namespace, m.name, named = strings.Cut(pod, "/")
		if !named || m.name == "" {
			return marks, false
		}
		marks = append(marks, m)
	}
	return marks, found
}

// pullTime returns the zero time for what it cannot read.
func pullTime(text []byte) time.Time {
	words := strings.Fields(string(text))
	if len(words) >= 3 {
		at, _ := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(words[:3], " "))
		return at
	}
	if at, err := time.Parse(time.RFC3339, string(text)); err == nil {
		return at
	}
	return unixTime(text)
}

// textFields is ` key="value" key=value ...`.
type textFields []byte

func (f textFields) after(key string) []byte { return after(f, " "+key+"=") }

func (f textFields) text(key string) []byte { return token(f.after(key)) }

// inner reads an object as Go prints it, `{Phase:Running`, or as JSON, `{"phase":"Running"`.
func (f textFields) inner(key, name string) []byte {
	object := f.after(key)
	if hasPrefix(object, `"`) {
		object = token(object)
	}
	if hasPrefix(object, `{"`) {
		return jsonObject(object).member(name)
	}
	return value(object, name+":")
}

func (f textFields) pods(key string) ([]string, bool) {
	text := f.after(key)
	if hasPrefix(text, `"`) {
		text = token(text)
	}
	if !hasPrefix(text, "[") {
		if pod := token(text); string(pod) != "null" {
			return []string{string(pod)}, len(pod) > 0
		}
		return nil, true
	}
	list, _, closed := bytes.Cut(text[1:], []byte("]"))
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == ' ' || r == ',' || r == '"' }), closed
}

// jsonObject is searched, not decoded, which is many times faster. That is safe
// as a quote within a JSON string is escaped, so that no string can pass for a key.
type jsonObject []byte

// plainStarts are the ways in which a message of v1.20 or before begins, if it is about a start-up.
var plainStarts = []string{
	"SyncLoop (", "No sandbox ", "Created PodSandbox ", "GenericPLEG: ", "Status for pod ", "Event(",
}

func parseJSON(marks []mark, object jsonObject) (_ []mark, sound bool) {
	quoted := object.after("msg")
	title, _, _ := bytes.Cut(bytes.TrimPrefix(quoted, []byte(`"`)), []byte(`"`))
	if k := kindOf(title); k != irrelevant {
		if object[len(object)-1] != '}' {
			return marks, false
		}
		return parseStructured(marks, k, object)
	}
	// Unquoting is slow, so it is kept for what may be a message of v1.20 or before.
	for _, start := range plainStarts {
		if hasPrefix(title, start) {
			return parsePlain(marks, token(quoted))
		}
	}
	return marks, true
}

func (o jsonObject) after(key string) jsonObject { return trimStart(after(o, `"`+key+`":`)) }

func (o jsonObject) text(key string) []byte { return token(o.after(key)) }

func (o jsonObject) member(name string) []byte {
	if text := o.text(name); len(text) > 0 {
		return text
	}
	return o.text(strings.ToLower(name))
}

func (o jsonObject) inner(key, name string) []byte {
	object := o.after(key)
	if hasPrefix(object, `"`) {
		return value(token(object), name+":")
	}
	return object.member(name)
}

func (o jsonObject) pods(key string) ([]string, bool) {
	text := o.after(key)
	switch {
	case hasPrefix(text, "null"):
		return nil, true
	case hasPrefix(text, `"`):
		return []string{string(token(text))}, true
	case hasPrefix(text, "{"):
		text, _, _ = bytes.Cut(text, []byte("}"))
	case hasPrefix(text, "["):
		text, _, _ = bytes.Cut(text[1:], []byte("]"))
	default:
		return nil, false
	}
	if !contains(text, "{") {
		return textFields(" pods=[" + string(text) + "]").pods("pods")
	}
	var pods []string
	for pod := range bytes.SplitSeq(text, []byte("}")) {
		if contains(pod, "{") {
			pods = append(pods, string(jsonObject(pod).text("namespace"))+"/"+string(jsonObject(pod).text("name")))
		}
	}
	return pods, true
}
