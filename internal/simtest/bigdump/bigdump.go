// Package bigdump writes a made-up cluster of any size as kubectl get would, with pods as fat as real ones.
// Every secret in it is the word hunter2.
package bigdump

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

//go:embed objects.yaml
var objects []byte

// PodsPerNode is that of the largest cluster that Kubernetes supports: 150,000 pods on 5,000 nodes.
const PodsPerNode = 30

// Format is a value of kubectl's -o.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// WriteList writes some Items as one list.
func WriteList(w io.Writer, format Format, items iter.Seq[string]) error {
	start, between, end := "apiVersion: v1\nitems:\n", "", "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
	if format == JSON {
		start = "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n"
		between = ",\n"
		end = "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
	}
	out := bufio.NewWriterSize(w, 1<<20)
	before := start
	for item := range items {
		fmt.Fprint(out, before, item) // Flush returns any error.
		before = between
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

// Items yields the text of each item of the list: the nodes, and then Deployments of 1 to 59 replicas, each with its
// ReplicaSet and pods.
func Items(format Format, nodes int) iter.Seq[string] {
	forms := formsOf(format)
	return func(yield func(string) bool) {
		words := map[string]string{}
		for node := range nodes {
			setOwn(words, node, node)
			if !yield(forms["node"].fill(words)) {
				return
			}
		}
		for app, pod := 0, 0; pod < nodes*PodsPerNode; app++ {
			replicas := min(1+app*7%59, nodes*PodsPerNode-pod)
			words["XAPP"] = fmt.Sprint("app-", app)
			words["XNAMESPACE"] = fmt.Sprint("team-", app%200)
			words["XREPLICAS"] = strconv.Itoa(replicas)
			words["XCPU"] = strconv.Itoa(100 + app%700)
			if !yield(forms["deployment"].fill(words)) || !yield(forms["replicaSet"].fill(words)) {
				return
			}
			for range replicas {
				setOwn(words, pod, pod%nodes)
				pod++
				if !yield(forms["pod"].fill(words)) {
					return
				}
			}
		}
	}
}

// setOwn sets the words in which one object differs from its like.
func setOwn(words map[string]string, number, node int) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(number))))
	words["XDIGEST"] = "d" + digest[1:]
	words["XUID"] = fmt.Sprintf("%s-%s-%s-%s-%s", digest[:8], digest[8:12], digest[12:16], digest[16:20], digest[20:32])
	words["XSUFFIX"] = fmt.Sprintf("%05s", strconv.FormatInt(int64(number), 36))
	words["XNODE"] = fmt.Sprint("node-", node)
	words["XZONE"] = fmt.Sprint("zone-", node%3)
	words["XTIME"] = strconv.Quote(time.Date(2025, 2, 1, 9, 0, number, 0, time.UTC).Format(time.RFC3339))
}

// form is an item's text, cut where its words go.
type form struct{ texts, words []string }

// word takes in the quotes of those that bring their own, or have none.
var word = regexp.MustCompile(`"XTIME"|"XREPLICAS"|X[A-Z]{3,}`)

func formsOf(format Format) map[string]form {
	var all map[string]any
	if err := yaml.Unmarshal(objects, &all); err != nil {
		panic(err)
	}
	forms := map[string]form{}
	for name, object := range all {
		text, err := yaml.Marshal([]any{object})
		if format == JSON {
			const indent = "        "
			text, err = json.MarshalIndent(object, indent, "    ")
			text = append([]byte(indent), text...)
		}
		if err != nil {
			panic(err)
		}
		f := form{texts: word.Split(string(text), -1)}
		for _, found := range word.FindAll(text, -1) {
			f.words = append(f.words, string(bytes.Trim(found, `"`)))
		}
		forms[name] = f
	}
	return forms
}

func (f form) fill(words map[string]string) string {
	var text strings.Builder
	for i, name := range f.words {
		text.WriteString(f.texts[i])
		text.WriteString(words[name])
	}
	text.WriteString(f.texts[len(f.words)])
	return text.String()
}
