package solve

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"crosscheck/internal/excerpt"
	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
)

// A target is the one file that proposals may change. It is also a [patch.Tree].
type target struct {
	path string
	old  *patch.File // nil if it does not exist yet
}

// An applier works out what a patch does to some tree.
type applier func(text string, opt patch.Options) (patch.Applied, error)

func (t *target) brief() string {
	if t.old == nil {
		return fmt.Sprintf("Send the complete content of the new file %q in one fenced code block.", t.path)
	}
	return fmt.Sprintf("Send the complete new content of %q in one fenced code block. If the file is long or has hidden values, send a unified diff of it instead.", t.path)
}

// candidates leaves out fragments: blocks that are dwarfed both by the reply's
// likeliest change and by the file that they would replace. A quotation of the
// file as it is comes last.
func (t *target) candidates(reply string) []candidate {
	found := contentCandidates(reply, languageOfFile(t.path), true)
	if t.old == nil {
		return found
	}
	old := strings.TrimSpace(excerpt.Text(t.old.Data))
	if i := slices.IndexFunc(found, func(c candidate) bool { return strings.TrimSpace(c.text) == old }); i >= 0 {
		found = slices.Concat(found[:i], found[i+1:], found[i:i+1])
	}
	least := min(len(found[0].text), len(old)) / 4
	return slices.DeleteFunc(found, func(c candidate) bool { return !c.isPatch && len(c.text) < least })
}

// elision is a comment that stands for code left out, such as "# ... rest unchanged".
var elision = lazy.Regexp(`(?im)^[ \t]*(?:#|//|/\*|--|<!--)[ \t]*(?:` +
	`[(\[]?(?:\.\.\.|…).*\b(?:rest|remaining|existing|unchanged|omitted|same as before)\b|` +
	`[(\[]?(?:the )?(?:rest of (?:the )?(?:file|code|class|module)|(?:other|remaining|existing) \w+ (?:\w+ )?(?:unchanged|omitted)))[^\r\n]*`)

// doubt says what is odd about a change that passed. The target may be nil.
func (t *target) doubt(c candidate, change patch.Applied) string {
	const minLines = 10
	if t == nil || t.old == nil || c.isPatch {
		return ""
	}
	before, after := bytes.Count(t.old.Data, []byte("\n")), strings.Count(c.text, "\n")+1
	switch {
	case len(change.Changes) == 0:
		return "the file passes as it is, so the patch is empty"
	case before >= minLines && 2*after < before:
		return fmt.Sprintf("the file shrinks from %d lines to %d, so check that the model sent all of it", before, after)
	}
	return ""
}

func (t *target) change(c candidate, apply applier, censor *censor) (patch.Applied, error) {
	if c.isPatch {
		change, err := applyHidden(c.text, t.path, apply, censor)
		for _, other := range change.Changes {
			if other.Path != t.path {
				return patch.Applied{}, fmt.Errorf("the diff changes %q, and only %q may change", other.Path, t.path)
			}
		}
		return change, err
	}
	if c.text == "" {
		return patch.Applied{}, errors.New("the reply holds no proposal")
	}
	for _, comment := range elision.FindAllString(c.text, -1) {
		if comment = strings.TrimSpace(comment); t.old != nil && !bytes.Contains(t.old.Data, []byte(comment)) {
			return patch.Applied{}, fmt.Errorf("%q stands for lines that would be lost: send the whole file, or a unified diff", comment)
		}
	}
	rewritten := patch.Rewrite(t.old, c.text)
	if t.old != nil && bytes.Equal(bytes.TrimSpace(t.old.Data), bytes.TrimSpace(rewritten.Data)) {
		return patch.Applied{}, nil
	}
	changes := []patch.Change{{Path: t.path, Old: t.old, New: &rewritten}}
	return patch.Applied{Changes: changes}, checkChanges(changes, censor)
}

// applyHidden applies a patch that was written against files with their credentials hidden.
func applyHidden(text, defaultPath string, apply applier, censor *censor) (patch.Applied, error) {
	change, err := apply(text, patch.Options{DefaultPath: defaultPath, Mask: censor.redactor.Credentials, RemovesMasked: true})
	if err != nil {
		return change, err
	}
	return change, checkChanges(change.Changes, censor)
}

func checkChanges(changes []patch.Change, censor *censor) error {
	for _, c := range changes {
		if err := censor.checkMarkers(c.Path, string(c.Old.Bytes()), string(c.New.Bytes())); err != nil {
			return err
		}
	}
	return nil
}

func (t *target) applyAlone(text string, opt patch.Options) (patch.Applied, error) {
	return patch.Apply(text, t, opt)
}

func (t *target) Read(path string) (patch.File, error) {
	if path != t.path || t.old == nil {
		return patch.File{}, fs.ErrNotExist
	}
	return *t.old, nil
}

func (t *target) Paths() []string {
	if t.old == nil {
		return nil
	}
	return []string{t.path}
}
