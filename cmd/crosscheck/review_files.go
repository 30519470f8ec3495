package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"crosscheck/internal/review"
)

const (
	// testsMarker starts the patch of tests. git apply skips it.
	testsMarker = "Tests that reproduce the findings of crosscheck review.\n\n"
	// maxReviewFileBytes is more than any review writes.
	maxReviewFileBytes = 64 << 20
)

// A reviewFile is one form of a review that a flag can ask to have written.
type reviewFile struct {
	flag *pflag.Flag
	// marker is in every such file, and tells it from one of the user's.
	marker string
	// content is nil if there is nothing to write.
	content func(review.Result) []byte
}

type reviewFiles []reviewFile

func addReviewFiles(flags *pflag.FlagSet) reviewFiles {
	add := func(name, usage string) *pflag.Flag {
		flags.String(name, "", usage)
		return flags.Lookup(name)
	}
	return reviewFiles{
		{add("markdown", "write a pull request comment to this `file`"), review.CommentMarker, func(r review.Result) []byte { return []byte(r.Markdown()) }},
		{add("sarif", "write SARIF 2.1.0 to this `file`"), review.SARIFMarker, func(r review.Result) []byte { return append(r.SARIF(version()), '\n') }},
		{add("tests", "write the reproduced findings' tests to this `file`, for git apply"), testsMarker, func(r review.Result) []byte {
			if r.Patch == "" {
				return nil
			}
			return []byte(testsMarker + r.Patch)
		}},
	}
}

// prepare keeps an earlier review's files out of this one's change, and from passing for its result.
func (files reviewFiles) prepare() error {
	named := map[string]bool{}
	var stale []string
	for _, file := range files {
		if !file.flag.Changed {
			continue
		}
		name := file.flag.Value.String()
		if name == "" || name == "-" || named[filepath.Clean(name)] {
			return badInput("--%s needs a file of its own (--format says what is printed)", file.flag.Name)
		}
		named[filepath.Clean(name)] = true
		exists, err := file.isReplaceable(name)
		if err != nil {
			return badInput("--%s %s: %w (name another file)", file.flag.Name, name, err)
		}
		if exists {
			stale = append(stale, name)
		}
	}
	for _, name := range stale {
		if err := os.Remove(name); err != nil {
			return badInput("%w (name another file)", err)
		}
	}
	return nil
}

func (file reviewFile) isReplaceable(name string) (exists bool, err error) {
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !info.Mode().IsRegular(): // in a pull request's checkout, a link could lead anywhere
		return true, errors.New("it is not a regular file")
	}
	old, err := readAtMost(name, maxReviewFileBytes)
	if err == nil && len(old) > 0 && !bytes.Contains(old, []byte(file.marker)) {
		err = errors.New("it exists, and is not from an earlier review")
	}
	return true, err
}

// write only warns, since the review has been paid for and printed.
func (files reviewFiles) write(result review.Result) (ok bool) {
	ok = true
	for _, file := range files {
		if !file.flag.Changed {
			continue
		}
		content := file.content(result)
		if content == nil {
			continue
		}
		if err := writeOutputBytes(file.flag.Value.String(), content); err != nil {
			warn(fmt.Sprintf("--%s was not written: %v", file.flag.Name, err))
			ok = false
		}
	}
	return ok
}
