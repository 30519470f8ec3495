package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"crosscheck/internal/phrase"
)

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

func count(n int, noun string) string { return grouped(n) + " " + phrase.Noun(n, noun) }

// percent rounds to neither 0 nor 100, which say more than "nearly".
func percent(share float64) string {
	tenths := math.Round(share * 1000)
	if share > 0 && share < 1 {
		tenths = min(max(tenths, 1), 999)
	}
	return strconv.FormatFloat(tenths/10, 'f', -1, 64) + "%"
}

// change is in points of percent, with a second decimal where one would hide it.
func change(share float64) string {
	points, decimals := 100*share, 1
	if math.Abs(points) < 1e-9 {
		return "0"
	} else if math.Abs(points) < 0.05 {
		decimals = 2
	}
	return strings.Replace(fmt.Sprintf("%+.*f", decimals, points), "-", "−", 1)
}

func dollars(usd *float64) string {
	switch {
	case usd == nil:
		return "unknown"
	case *usd <= 0 || *usd >= 0.1:
		return fmt.Sprintf("$%.2f", *usd)
	}
	return fmt.Sprintf("$%.*f", 1-int(math.Floor(math.Log10(*usd))), *usd)
}

func duration(ms int64) string {
	switch {
	case ms < 1000:
		return fmt.Sprintf("%d ms", ms)
	case ms < 120_000:
		return fmt.Sprintf("%.1f s", float64(ms)/1000)
	}
	return fmt.Sprintf("%d min", (ms+30_000)/60_000)
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }
