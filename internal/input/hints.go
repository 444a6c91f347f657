package input

import (
	"fmt"
	"regexp"
	"strconv"
)

// cause is a likely reason for a syntax error, and the sign that it leaves in the text.
type cause struct {
	sign *regexp.Regexp
	hint string
}

func signOf(pattern, hint string) cause { return cause{regexp.MustCompile(pattern), hint} }

var (
	pasted = []cause{
		signOf("\u00a0", "the file has no-break spaces, as text copied from a web page may; make them plain spaces"),
		signOf("[“”‘’]", "the file has curly quotes, as a word processor makes them; make them straight"),
		signOf("```", "remove any ``` around the text"),
	}
	inYAML = []cause{
		signOf(`\{\{`, "if it is a Helm template, use the output of helm template"),
		signOf("\n\t", "indent with spaces, not tabs"),
	}
	inTOML = []cause{
		signOf("\r[^\n]", "lines must end with LF or CRLF, not CR alone"),
		signOf(`=\s*\d+,\d`, DecimalPoint),
		signOf(`[=\[,]\s*(?:[\d.]+ ?(?:\pL+|%))+\s*(?:$|[,}\]#])`,
			`a value with a unit needs quotes, as in "64Gi" or "30s"`),
		signOf(`"[^"]*\\[^"]*"`, "put a Windows path in single quotes, or write it with /"),
		signOf(`^\s*[\w-]+:`, "a scenario is TOML, which has key = value; for Kubernetes objects, use ksim import"),
		signOf(`^[^=\[#]+$`, "a title or remark needs a # in front"),
	}
)

var (
	decimalComma = regexp.MustCompile(`^\s*\d+,\d`)
	// perTime matches a rate such as "30/min", and captures its number and the first letter of its unit.
	perTime   = regexp.MustCompile(`^\s*([\d.]+)\s*(?:/|per )\s*([smhd])(?:ec|econd|in|inute|r|our|ay)?\s*$`)
	secondsIn = map[string]float64{"s": 1, "m": 60, "h": 3600, "d": 86400}
)

// DecimalPoint is the advice for a number with a comma in it.
const DecimalPoint = "write numbers with a decimal point, and no comma between thousands"

// PasteHints names what copying may have done to a text that does not parse, to be appended to a problem.
func PasteHints(text []byte) string { return hints(text, pasted) }

// YAMLHints is PasteHints for a YAML file.
func YAMLHints(text []byte) string { return hints(text, inYAML) + PasteHints(text) }

// TOMLHints is PasteHints for the line at which TOML stops making sense.
func TOMLHints(line []byte) string {
	if hint := PasteHints(line); hint != "" {
		return hint
	}
	return hints(line, inTOML)
}

// NumberHint is PasteHints for a value that should have been a number.
func NumberHint(text string) string {
	if decimalComma.MatchString(text) {
		return "; " + DecimalPoint
	}
	if rate := perTime.FindStringSubmatch(text); rate != nil {
		if n, err := strconv.ParseFloat(rate[1], 64); err == nil {
			return fmt.Sprintf("; a rate is a number a second, here %.4g", n/secondsIn[rate[2]])
		}
	}
	return ""
}

func hints(text []byte, causes []cause) (all string) {
	for _, c := range causes {
		if c.sign.Match(text) {
			all += "; " + c.hint
		}
	}
	return all
}
