package analysis

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"crosscheck/internal/jsondoc"
)

const (
	outputName    = "crossverify_out"
	logName       = "verification_log.md"
	tableName     = "comparison_table.md"
	statementName = "methodology_statement.md"
	resultsName   = "verification_results.json"
)

var reportNames = []string{logName, tableName, statementName, resultsName}

// OutputPaths names the reports.
type OutputPaths struct {
	Dir                  string `json:"dir"`
	VerificationLog      string `json:"verification_log"`
	ComparisonTable      string `json:"comparison_table"`
	MethodologyStatement string `json:"methodology_statement"`
	ResultsJSON          string `json:"results_json"`
}

// An outputFolder is reached through root, so that no symlink in a project can lead a write out of it.
type outputFolder struct {
	root   *os.Root
	inside string
}

func (s *session) openOutput() (*outputFolder, error) {
	top, inside := cmp.Or(s.Operator.OutUnder, s.folder), filepath.Join(outputName, s.stem)
	var err error
	if s.Operator.OutDir != "" {
		top, inside = s.Operator.OutDir, "."
		err = os.MkdirAll(top, 0o777)
	}
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(top)
	}
	if err == nil {
		if err = root.MkdirAll(inside, 0o777); err != nil {
			root.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the reports cannot go to %s: %w (make it a folder that you can write to, or give --out)", filepath.Join(top, inside), err)
	}
	return &outputFolder{root, inside}, nil
}

func (s *session) writeReports() error {
	o := s.output
	if err := o.write(s.log(), s.comparisonPage(), s.statement(), s.result); err != nil {
		return err
	}
	in := func(name string) string { return filepath.Join(o.root.Name(), o.inside, name) }
	s.result.OutputPaths = &OutputPaths{in("."), in(logName), in(tableName), in(statementName), in(resultsName)}
	return nil
}

// withdrawReports keeps an earlier pass from standing for a run that crashed.
func (s *session) withdrawReports() error {
	if _, err := s.output.root.Lstat(filepath.Join(s.output.inside, resultsName)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	note := "The last run gave no verdict: " + plain(s.result.Reason) + "\n"
	return s.output.write(note, note, note, s.result)
}

func (o *outputFolder) write(log, table, statement string, result Result) error {
	for name, text := range map[string]string{logName: log, tableName: table, statementName: statement, resultsName: string(jsondoc.Indent(result))} {
		temp := filepath.Join(o.inside, ".new-"+rand.Text())
		err := o.root.WriteFile(temp, []byte(text), 0o666)
		if err == nil {
			err = o.root.Rename(temp, filepath.Join(o.inside, name))
		}
		if err != nil {
			_ = o.root.Remove(temp)
			return err
		}
	}
	return nil
}
