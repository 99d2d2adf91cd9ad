package profiles

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is a [time.Duration] that is written as "10m", or as seconds.
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	written := string(text)
	if strings.Trim(written, "0123456789.") == "" {
		written += "s"
	}
	parsed, err := time.ParseDuration(written)
	// A duration that rounds to zero would mean no limit at all.
	if err != nil || parsed < 0 || parsed == 0 && strings.ContainsAny(written, "123456789") {
		return fmt.Errorf("%q is not a duration; write one such as 90s, 10m or 1h30m", text)
	}
	*d = Duration(parsed)
	return nil
}

// ByteSize is a number of bytes that is written as "4GiB". K, M, G and T alone
// count in 1024s, as KiB does; KB, MB, GB and TB count in 1000s.
type ByteSize uint64

const sizePrefixes = "KMGT"

// MarshalText implements [encoding.TextMarshaler].
func (s ByteSize) MarshalText() ([]byte, error) {
	number, unit := uint64(s), "B"
	for i := 0; i < len(sizePrefixes) && number != 0 && number%1024 == 0; i++ {
		number, unit = number/1024, sizePrefixes[i:i+1]+"iB"
	}
	return []byte(strconv.FormatUint(number, 10) + unit), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *ByteSize) UnmarshalText(text []byte) error {
	unit := strings.TrimLeft(string(text), "0123456789.")
	number, err := strconv.ParseFloat(string(text[:len(text)-len(unit)]), 64)
	bytes := number * sizeFactor(strings.ToUpper(strings.TrimSpace(unit)))
	// A size that rounds to zero would mean no limit at all.
	if err != nil || math.IsNaN(bytes) || bytes >= math.MaxInt64 || 0 < bytes && bytes < 1 {
		return fmt.Errorf("%q is not a size; write one such as 512MiB or 4GiB", text)
	}
	*s = ByteSize(bytes)
	return nil
}

func sizeFactor(unit string) float64 {
	if unit == "" || unit == "B" {
		return 1
	}
	power := float64(strings.IndexByte(sizePrefixes, unit[0]) + 1)
	switch rest := unit[1:]; {
	case power > 0 && (rest == "" || rest == "I" || rest == "IB"):
		return math.Pow(1024, power)
	case power > 0 && rest == "B":
		return math.Pow(1000, power)
	}
	return math.NaN()
}

// A Switch is a restriction that any layer can turn on and none can turn off.
// Claude Code's "disable" means true.
type Switch bool

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Switch) UnmarshalText(text []byte) error {
	switch string(text) {
	case "true", "disable":
		*s = true
	case "false":
		*s = false
	default:
		return fmt.Errorf(`%q is not true, false or "disable"`, text)
	}
	return nil
}
