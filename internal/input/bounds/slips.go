package bounds

import "strings"

// TooFewBytes reports whether an amount of memory or disk, spelled as text, surely lacks
// its unit or has the wrong one. Kubernetes itself spells 1.2Gi as 1288490188800m.
func TooFewBytes(text string, bytes float64) bool {
	return bytes > 0 && bytes < 1<<20 && !strings.HasSuffix(text, "i")
}

// TooManyForANode reports whether a number of cores is beyond any machine.
func TooManyForANode(milli float64) bool { return milli > 2048*1000 }

// TooManyForAPod reports whether a number of cores was surely meant as thousandths. Large
// machines have 96, 128 or 192 cores, while people write 100m, 200m and 250m.
func TooManyForAPod(milli float64) bool {
	return milli > 256*1000 || milli >= 100*1000 && int64(milli)%(50*1000) == 0
}
