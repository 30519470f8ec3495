package analysis

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Number is written as the text NaN, Inf or -Inf where JSON has none for it.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !isFinite(float64(n)) {
		return json.Marshal(n.String())
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(data []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	*n = Number(value)
	return err
}

func (n Number) String() string { return format(float64(n)) }

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func format(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1e15 {
		return strconv.FormatInt(int64(value), 10)
	}
	return strings.TrimPrefix(fmt.Sprintf("%.10g", value), "+")
}
