package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"crosscheck/internal/jsondoc"
)

// maxLineBytes bounds one golden's answers, or one header.
const maxLineBytes = 256 << 20

// wholeFile is a length that no file reaches.
const wholeFile = 1 << 62

// A format heads each of our files, which have one JSON object on each line.
type format struct {
	Format  string `json:"format" jsonschema:"Which kind of file this is."`
	Version int    `json:"v" jsonschema:"The version of its format, which is 1."`
}

var (
	runFormat       = format{"crosscheck-bench-run", 1}
	journalFormat   = format{"crosscheck-bench-journal", 1}
	recordingFormat = format{"crosscheck-bench-recording", 1}
	baselineFormat  = format{"crosscheck-bench-baseline", 1}
)

func (f format) mustBe(want format) error {
	switch {
	case f.Format != want.Format:
		return fmt.Errorf("it is not a %s file", want.Format)
	case f.Version != want.Version:
		return fmt.Errorf("its format is version %d, and this crosscheck reads %d: update crosscheck", f.Version, want.Version)
	}
	return nil
}

// A span is where a line lies in its file, with its newline.
type span struct {
	offset int64
	length int
}

func (s span) end() int64 { return s.offset + int64(s.length) }

func (s span) read(file io.ReaderAt, into any) error {
	line := make([]byte, s.length)
	if _, err := file.ReadAt(line, s.offset); err != nil {
		return err
	}
	return json.Unmarshal(line, into)
}

// A line's text is valid until the next one is read.
type line struct {
	span
	number int
	text   []byte
}

func (l line) decode(into any) error {
	if err := json.Unmarshal(l.text, into); err != nil {
		return fmt.Errorf("line %d is damaged: %w", l.number, err)
	}
	return nil
}

// linesOf reads a file from its start.
func linesOf(file io.ReaderAt) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		scanner := bufio.NewScanner(io.NewSectionReader(file, 0, wholeFile))
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
				return end, data[:end], nil
			} else if atEOF && len(data) > 0 {
				return len(data), data, nil
			}
			return 0, nil, nil
		})
		var l line
		for scanner.Scan() {
			l = line{span{l.end(), len(scanner.Bytes())}, l.number + 1, scanner.Bytes()}
			if !yield(l, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(line{}, err)
		}
	}
}

// readHeader decodes the first line, once it has shown the wanted format.
func readHeader(file io.ReaderAt, want format, into any) error {
	for first, err := range linesOf(file) {
		if err != nil {
			return err
		}
		if bytes.HasPrefix(first.text, []byte{0xff, 0xfe}) || bytes.HasPrefix(first.text, []byte{0xfe, 0xff}) {
			return errors.New("it was saved as UTF-16: save it as UTF-8")
		}
		first.text = bytes.TrimPrefix(first.text, []byte("\uFEFF"))
		var found format
		_ = first.decode(&found) // what does not decode is not of the wanted format
		if err := found.mustBe(want); err != nil {
			return err
		}
		return first.decode(into)
	}
	return errors.New("it is empty")
}

// bodyOf decodes each line after the header.
func bodyOf[T any](file io.ReaderAt, visit func(T, span) error) error {
	for l, err := range linesOf(file) {
		if err != nil {
			return err
		}
		if l.number == 1 || len(bytes.TrimSpace(l.text)) == 0 {
			continue
		}
		var value T
		if err := l.decode(&value); err != nil {
			return err
		}
		if err := visit(value, l.span); err != nil {
			return err
		}
	}
	return nil
}

func encodeLine(value any) []byte { return append(jsondoc.Encode(value), '\n') }
