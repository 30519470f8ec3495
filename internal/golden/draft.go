package golden

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/solve"
	"crosscheck/internal/verify"
)

// A Draft is an executable golden that is about to be written.
type Draft struct {
	Name, Description string
	Problem           solve.Input
	HiddenFiles       map[string]string
	Reference         string
	NeedsLocalhost    *bool
}

// Encode returns the golden's file.
func (d Draft) Encode() []byte {
	doc := document{Version: formatVersion, Name: d.Name, Description: d.Description, ToolCall: "solve", Args: jsondoc.Encode(d.Problem), NeedsLocalhost: d.NeedsLocalhost}
	if len(d.HiddenFiles) > 0 {
		doc.HiddenFiles = jsondoc.Encode(d.HiddenFiles)
	}
	if d.Reference != "" {
		doc.Reference = &d.Reference
	}
	var text bytes.Buffer
	_ = json.Indent(&text, jsondoc.Encode(doc), "", "  ") // it was just encoded
	return append(text.Bytes(), '\n')
}

// FileName is a name for the golden's file that every file system takes.
func (d Draft) FileName() string {
	return strings.Trim(strings.Map(func(c rune) rune {
		if c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_') {
			return unicode.ToLower(c)
		}
		return '-'
	}, d.Name), "-") + ".json"
}

// Validate refuses a draft whose file could not be loaded on any machine.
func (d Draft) Validate() error {
	data := d.Encode()
	if len(data) > maxFileBytes {
		return invalid("the golden would be over the limit of %d MB", maxFileBytes>>20)
	}
	if _, err := parseDocument(data); err != nil {
		return verify.BadInput(err)
	}
	if d.FileName() == ".json" {
		return invalid("the name %q has no ASCII letter or digit to name a file by: add one", d.Name)
	}
	return d.Problem.Check()
}

// Check proves a draft with a tests verifier as it would be loaded from dir, which need not exist.
func (d Draft) Check(ctx context.Context, v *verify.Verifier, dir string, progress func(string)) Proof {
	g := &Golden{Name: d.Name, File: d.FileName()}
	l, err := newLoader(ctx, v, Source{})
	if err == nil {
		l.dir = dir
		err = errors.Join(l.confine(v), d.Validate())
	}
	if err != nil {
		return g.unproved(err)
	}
	g, faults := l.parse(ctx, g.File, d.Encode())
	if len(faults) > 0 {
		return g.unproved(verify.BadInput(faults[0]))
	}
	return g.Check(ctx, progress)
}

// SaveAll writes none of the drafts if one would replace a different file, unless that is allowed.
func SaveAll(dir string, drafts []Draft, replace bool) error {
	for _, d := range drafts {
		if !replace && d.clashes(dir) {
			return invalid("%s already has a different %s, so nothing was written: choose another folder, or pass --force", dir, d.FileName())
		}
	}
	for _, d := range drafts {
		if err := d.Save(dir); err != nil {
			return err
		}
	}
	return nil
}

func (d Draft) clashes(dir string) bool {
	old, err := os.ReadFile(filepath.Join(dir, d.FileName()))
	return err == nil && !bytes.Equal(bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n")), d.Encode())
}

// Save writes the golden into dir, whole or not at all.
func (d Draft) Save(dir string) error {
	if err := d.save(dir); err != nil {
		return invalid("write a golden into %s: %w (name a folder that you can write to)", dir, err)
	}
	return nil
}

func (d Draft) save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".golden-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(d.Encode())
	if err = errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(dir, d.FileName()))
}
