package format_test

import (
	"math"
	"testing"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

func TestSpelling(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{format.Count(0), "0"},
		{format.Count(999.6), "1,000"},
		{format.Count(12e12), "12,000,000,000,000"},
		{format.Number(1234567.8), "1,234,568"},
		{format.Number(-123456), "-123,456"},
		{format.Number(0.012345), "0.0123"},
		{format.Number(99.96), "100"},
		{format.Number(2.35e-6), "2.35e-06"},
		{format.Number(1e300), "1e+300"},
		{format.Digits(0.1*3, 12), "0.3"},
		{format.Digits(1234.5, 12), "1,234.5"},
		{format.Seconds(0), "0 s"},
		{format.Seconds(0.0123), "12.3 ms"},
		{format.Seconds(58.04), "58 s"},
		{format.Seconds(90), "90 s"},
		{format.Seconds(119), "119 s"},
		{format.Seconds(150), "2.5 min"},
		{format.Seconds(-150), "-2.5 min"},
		{format.Seconds(9000), "2.5 h"},
		{format.Seconds(149 * 86400), "149 days"},
		{format.Percent(0), "0%"},
		{format.Percent(0.0002), "<1%"},
		{format.Percent(0.005), "<1%"},
		{format.Percent(0.923), "92%"},
		{format.Percent(1), "100%"},
		{format.Plural(1, "pod"), "1 pod"},
		{format.Plural(2000.0, "pod"), "2,000 pods"},
		{format.Amount("largest_volume_bytes", 0), "0 B"},
		{format.Amount("largest_volume_bytes", 1023), "1,023 B"},
		{format.Amount("largest_volume_bytes", 300<<30), "300 GiB"},
		{format.Amount("largest_volume_bytes", -3<<39), "-1.5 TiB"},
		{format.Amount("pods_started", 2048), "2,048"},
		{format.Amount("pods_started", math.NaN()), "null"},
		{format.Value("largest_volume_bytes", record.Number(2048)), "2 KiB"},
		{format.Value("startup_bottleneck", record.Text("kubelet")), "kubelet"},
		{format.Value("startup_p99_s", record.Value{}), "null"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
