package document

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// This file follows sigs.k8s.io/yaml v1.6, through which kubectl reads YAML 1.1.

// Canonical returns a scalar's text, with a number of YAML as kubectl would send it: 010 as 8, and 1_000 as 1000.
func Canonical(n *Node) string {
	if n.Tag != intTag && n.Tag != floatTag || isPlainInteger(n.Value) {
		return n.Value
	}
	var number any
	if n.Decode(&number) != nil {
		return n.Value
	}
	text, err := json.Marshal(number)
	if err != nil { // JSON has no .inf and no .nan.
		return n.Value
	}
	return string(text)
}

func isPlainInteger(text string) bool {
	const maxDigits = 18 // An int64 holds any number of that many.
	for _, c := range []byte(text) {
		if c < '0' || c > '9' {
			return false
		}
	}
	return text == "0" || text != "" && text[0] != '0' && len(text) <= maxDigits
}

var (
	trueWords  = strings.Fields("true True TRUE yes Yes YES y Y on On ON")
	falseWords = strings.Fields("false False FALSE no No NO n N off Off OFF")
)

// asKey returns the text that a key becomes in JSON, where every key is a string.
func asKey(key *Node) string {
	const longestBoolean = len("false")
	switch {
	case key.Tag == intTag:
		return Canonical(key)
	case key.Tag == floatTag:
		if number, err := strconv.ParseFloat(Canonical(key), 64); err == nil {
			return strconv.FormatFloat(number, 'g', -1, 32)
		}
	case key.Style != 0 || len(key.Value) > longestBoolean:
	case slices.Contains(trueWords, key.Value):
		return "true"
	case slices.Contains(falseWords, key.Value):
		return "false"
	}
	return key.Value
}

// decodeBinary makes a string of a !!binary value.
func decodeBinary(n *Node) {
	var text string
	if n.Decode(&text) == nil {
		n.Tag = stringTag
		n.Value = strings.ToValidUTF8(text, "\uFFFD")
	}
}
