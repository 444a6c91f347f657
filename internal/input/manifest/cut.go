package manifest

import (
	"slices"

	"github.com/ksim/ksim/internal/input/document"
)

// YAML has no closing bracket, so most cuts leave it valid. This file tells them by what kubectl would have written.

// isKubectlsList reports whether the keys so far are those that kubectl writes before a list's items.
// It sorts its keys, so kind and metadata come last.
func isKubectlsList(root *document.Node) bool {
	return document.Get(root, "apiVersion") != nil && lacksEnd(root)
}

func lacksEnd(root *document.Node) bool {
	return document.Get(root, "items") != nil && document.Text(root, "kind") == "" && document.Get(root, "metadata") == nil
}

func (s *scanner) cutShort() error {
	at := place{file: s.file, line: s.text.Line()}
	if !s.endsInLine {
		at.line--
	}
	return at.errorf("the list has no kind: List after its items, where kubectl writes that, so the file was cut short; " +
		"dump it again, or add that line if nothing is missing")
}

// checkListEnd comes at the end of a document.
func (s *scanner) checkListEnd(root *document.Node) error {
	if document.Get(root, "items") == nil {
		return nil
	}
	_, isList := typeOf(root).ofItems()
	endsInKind := s.endsInLine && root.Content[len(root.Content)-2].Value == "kind"
	if isKubectlsList(root) || endsInKind && !isList {
		return s.cutShort()
	}
	if lacksEnd(root) {
		s.warnf(place{file: s.file, line: root.Line},
			"this list has no kind: List after its items, so the file may have been cut short")
	}
	return nil
}

// alwaysWithStatus are some kinds that an API server never hands out with no status.
var alwaysWithStatus = []string{"Node", "Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob"}

// checkLastObject is for a dump that is not kubectl's list. Only its last object can show that it was cut.
func (s *scanner) checkLastObject(n *document.Node) {
	if len(s.text.Peek(1)) > 0 {
		return
	}
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		if document.Text(n, "metadata", key) == "" {
			return
		}
	}
	at := place{file: s.file, line: n.Line}
	kind := document.Text(n, "kind")
	switch {
	case slices.Contains(alwaysWithStatus, kind) && document.IsNull(document.Get(n, "status")),
		kind == "Pod" && document.Text(n, "status", "phase") == "":
		s.warnf(at, "this last object is from a cluster and lacks its status, so the file may have been cut short")
	case s.endsInLine:
		s.warnf(at, "this last object is from a cluster and ends within a line, so the file may have been cut short")
	}
}
