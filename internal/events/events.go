// Package events appends to the event log: one JSON object on each line.
//
// Start with [Open]. Processes may share a log, since each line is one write.
package events

import (
	"io"
	"os"
	"path/filepath"
	"time"

	"crosscheck/internal/jsondoc"
)

// formatVersion is on every line. Lines without it are crosscheck-agent's.
const formatVersion = 1

// A Log is safe for concurrent use.
type Log struct {
	path   string
	redact func(string) string
}

// Open checks that the log can be written. Every string that it is given
// passes through redact.
func Open(path string, redact func(string) string) (*Log, error) {
	l := &Log{path: path, redact: redact}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return l, l.write(nil)
}

// Append adds an event whose other members are those of fields, a struct or map.
func (l *Log) Append(kind string, fields any) error {
	header := struct {
		TS      int64  `json:"ts"`
		Kind    string `json:"kind"`
		Version int    `json:"v"`
	}{time.Now().UnixMilli(), kind, formatVersion}
	body := jsondoc.Rewrite(jsondoc.Encode(fields), func(_ jsondoc.Path, text string) string { return l.redact(text) })
	return l.write(append(jsondoc.Join(jsondoc.Encode(header), body), '\n'))
}

// write opens the file each time, so that it can be rotated or deleted.
func (l *Log) write(line []byte) error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	written, err := file.Write(line)
	if err != nil && written > 0 {
		// On a full disk, the next event would be joined to this part of one.
		if end, seekErr := file.Seek(0, io.SeekCurrent); seekErr == nil {
			_ = file.Truncate(end - int64(written))
		}
	}
	return err
}
