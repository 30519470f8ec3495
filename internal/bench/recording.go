package bench

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"crosscheck/internal/solve"
)

const recordAgain = "record again with --record"

type recordingHeader struct {
	format
	RecordedAt time.Time         `json:"recorded_at" jsonschema:"When the run began."`
	Providers  []string          `json:"providers" jsonschema:"Who was asked."`
	Models     map[string]string `json:"models" jsonschema:"By provider, the model that was asked for."`
	Samples    int               `json:"samples" jsonschema:"The answers for each golden and provider."`
}

// A recorded answer has no judgement, since a replay makes its own.
type recorded struct {
	recordedKey
	PromptHash string `json:"prompt_hash" jsonschema:"A hash of what the model saw. If the golden now gives another, the recording is stale."`
	Answer
	Error     string `json:"error,omitempty" jsonschema:"Why there is no response."`
	ErrorKind string `json:"error_kind,omitempty" jsonschema:"The kind of that error."`
}

type recordedKey struct {
	Golden   string `json:"golden" jsonschema:"The golden's name."`
	Provider string `json:"provider" jsonschema:"Who was asked."`
	Sample   int    `json:"sample" jsonschema:"Which of its answers this is, from 1."`
}

// A recording is the answers of a run, for judging again with no keys.
type recording struct {
	recordingHeader
	data    *bytes.Reader
	answers map[recordedKey]span
}

func writeRecording(w io.Writer, run Result, each rows, cleanError func(string) string) error {
	header := recordingHeader{recordingFormat, run.StartedAt, run.ProvidersUsed, map[string]string{}, run.Samples}
	for name, standing := range run.ResultsByProvider {
		header.Models[name] = standing.Model
	}
	if _, err := w.Write(encodeLine(header)); err != nil {
		return err
	}
	return each(func(row Row) error {
		for _, trial := range row.Trials {
			if trial.Redacted {
				return fmt.Errorf("a shard has the answer of %s to %s only in redacted form, which a replay could judge differently: record a run with no shards", trial.Provider, row.Golden)
			}
			answer := recorded{recordedKey: recordedKey{row.Golden, trial.Provider, trial.Sample}, PromptHash: row.PromptHash, Answer: trial.Answer}
			if answer.AskedAt = (time.Time{}); trial.Response == "" {
				answer.Error, answer.ErrorKind = cleanError(trial.Reason), trial.ErrorKind
			}
			if _, err := w.Write(encodeLine(answer)); err != nil {
				return err
			}
		}
		return nil
	})
}

func parseRecording(data []byte) (*recording, error) {
	r := &recording{data: bytes.NewReader(data), answers: map[recordedKey]span{}}
	if err := readHeader(r.data, recordingFormat, &r.recordingHeader); err != nil {
		return nil, err
	}
	if len(r.Providers) == 0 || r.Samples < 1 || r.Samples > maxSamples {
		return nil, errors.New("its first line lacks its providers or samples")
	}
	return r, bodyOf(r.data, func(answer recorded, at span) error {
		if _, repeated := r.answers[answer.recordedKey]; repeated {
			return fmt.Errorf("it has two answers of %s to %s", answer.Provider, answer.Golden)
		}
		r.answers[answer.recordedKey] = at
		return nil
	})
}

// play returns a judgement only where there is no answer to judge.
func (r *recording) play(t *task, provider string, sample int) (Answer, *Judgement) {
	var answer recorded
	key := recordedKey{t.name, provider, sample}
	at, found := r.answers[key]
	switch {
	case !found || at.read(r.data, &answer) != nil:
		return Answer{CostUSD: new(0.0)}, new(errored(kindNotRecorded, fmt.Sprintf("answer %d to %s is not in the recording (%s)", key.Sample, key.Golden, recordAgain)))
	case answer.PromptHash != t.PromptHash:
		next := recordAgain
		if t.Kind == string(solve.Tests) {
			next += "; it follows the project's files, unless its verifier's base is a commit id"
		}
		return Answer{CostUSD: new(0.0)}, new(errored(kindStale, fmt.Sprintf("the prompt of %s has changed since it was recorded (%s)", key.Golden, next)))
	case answer.Response == "":
		return answer.Answer, new(errored(cmp.Or(answer.ErrorKind, kindNotRecorded), "as recorded: "+answer.Error))
	}
	return answer.Answer, nil
}
