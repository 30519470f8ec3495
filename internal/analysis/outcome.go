package analysis

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"crosscheck/internal/lazy"
	"crosscheck/internal/verify"
	"crosscheck/sandbox"
)

const (
	maxStatistics = 10_000
	maxNameBytes  = 500
	tailChars     = 2000
)

// An outcome is what one container reported. All of it is the script's word.
type outcome struct {
	Version  string            `json:"version"`
	Packages map[string]string `json:"packages"`
	// Read is nil if R read the data in a way that the profile does not see.
	Read     *reading        `json:"read"`
	Prepared bool            `json:"prepared"`
	Analyzed frame           `json:"analyzed"`
	Results  json.RawMessage `json:"results"`

	values    values
	isolation sandbox.Isolation
}

type reading struct {
	Rows    int      `json:"rows"`
	Columns []string `json:"columns"`
	Missing []int    `json:"missing"`
}

// A frame is what the checks need to know of the analysed data.
type frame struct {
	Rows       int               `json:"rows"`
	Width      int               `json:"width"`
	Duplicates *int              `json:"duplicates"`
	Columns    map[string]column `json:"columns"`
}

type column struct {
	Present   int     `json:"present"`
	Numeric   bool    `json:"numeric"`
	Logical   bool    `json:"logical"`
	Magnitude Number  `json:"magnitude"`
	Least     *string `json:"least"` // a number too, as text
	Most      *string `json:"most"`
}

func (c column) isMeasure() bool { return c.Numeric && !c.Logical }

// A crash is a script that gave no results, which says nothing about whether they agree.
type crash struct{ message, stdout, stderr string }

func (c *crash) Error() string { return c.message }

var lacksPackage = lazy.Regexp(`ModuleNotFoundError: No module named|there is no package called`)

func readOutcome(language string, ran sandbox.Result, wantsValues bool) (*outcome, error) {
	crashed := func(format string, args ...any) error {
		return &crash{names[language] + " gave no results: " + fmt.Sprintf(format, args...), tail(ran.Stdout), tail(ran.Stderr)}
	}
	if ran.Outcome != sandbox.Exited {
		return nil, crashed("%s", strings.Replace(verify.Ending(ran), "the command was stopped", "it timed out, and was stopped", 1))
	}
	if ran.ExitCode != 0 {
		next := ""
		if lacksPackage.MatchString(ran.Stderr) {
			next = fmt.Sprintf(" (if that is a package, list it under %s.packages)", language)
		}
		return nil, crashed("%s: %s%s", verify.Ending(ran), lastWords(ran.Stderr), next)
	}
	o := &outcome{isolation: ran.Isolation}
	if err := json.Unmarshal(ran.Reports[reportPath], o); err != nil || o.Read == nil && language == pythonFile || o.Read != nil && len(o.Read.Columns) != len(o.Read.Missing) {
		return nil, crashed("it ended early, as exit() or quit() would make it")
	}
	if language == rFile {
		o.Results = ran.Reports[resultsPath]
	}
	if o.Results == nil && wantsValues {
		return nil, crashed("it wrote none: end the script with cv_emit(list(...), args$out)")
	}
	if wantsValues {
		var err error
		if o.values, err = parseValues(o.Results); err != nil {
			return nil, crashed("%v", err)
		}
	}
	return o, nil
}

// parseValues takes R's NA for NaN, so that it fails its own check and spares the others.
func parseValues(text []byte) (values, error) {
	notJSON := errors.New("they are not one JSON object: write them with cv_emit")
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if opening, _ := decoder.Token(); !json.Valid(text) || opening != json.Delim('{') {
		return nil, notJSON
	}
	got := values{}
	for decoder.More() {
		key, _ := decoder.Token() // the text is valid
		token, _ := decoder.Token()
		stat, word := fmt.Sprint(key), strings.TrimSpace(fmt.Sprint(token))
		_, twice := got[stat]
		value, err := strconv.ParseFloat(word, 64)
		switch {
		case twice:
			return nil, fmt.Errorf("%.80q is there twice: rename one", stat)
		case len(got) == maxStatistics || len(stat) > maxNameBytes:
			return nil, fmt.Errorf("there are over %d statistics, or a name is over %d bytes: emit fewer, or shorten it", maxStatistics, maxNameBytes)
		case token == nil || word == "NA":
			value = math.NaN()
		case token == true:
			value = 1
		case err != nil && token != false:
			return nil, fmt.Errorf("%.80q is not one number: give each statistic one (with jsonlite, set auto_unbox = TRUE)", stat)
		}
		got[stat] = value
	}
	return got, nil
}

// tail cuts between words, since half of a set-up's token would get past redaction.
func tail(text string) string {
	chars := []rune(text)
	if len(chars) <= tailChars {
		return text
	}
	return strings.TrimLeftFunc(string(chars[len(chars)-tailChars:]), func(c rune) bool { return !unicode.IsSpace(c) })
}

// lastWords is Python's exception, or R's message, which may take two lines.
func lastWords(stderr string) string {
	stderr = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(stderr), "Execution halted"))
	start := strings.LastIndex("\n"+stderr, "\nError")
	if start < 0 {
		start = strings.LastIndexByte(stderr, '\n') + 1
	}
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(stderr[start:]), " "))
}
