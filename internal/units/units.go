// Package units reads and prints sizes and durations the same way in every setting.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Bytes is a size, written as 512MiB or 10GB.
type Bytes int64

// UnmarshalText reads a size.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size; write it as 512MiB or 10GB", text)
	}
	*b = Bytes(size)
	return nil
}

func (b Bytes) String() string {
	return strings.NewReplacer(".0 ", "", " ", "").Replace(humanize.IBytes(uint64(b)))
}

// Day is the d of a duration.
const Day = 24 * time.Hour

// ParseDuration reads a length of time such as 90s, 15m, 24h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	compact := strings.ReplaceAll(text, " ", "")
	if number, ok := strings.CutSuffix(compact, "d"); ok {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days >= 0 && days < 100*365 {
			return time.Duration(days * float64(Day)), nil
		}
	}
	duration, err := time.ParseDuration(compact)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a length of time; write it as 90s, 15m, 24h or 7d", text)
	}
	return duration, nil
}

// Duration prints a length of time without its trailing zero units.
func Duration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
