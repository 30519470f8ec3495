package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/verify"
)

const runSuffix = ".run.v1.ndjson"

// A Store is the folder of finished runs, and of the journals of unfinished ones.
type Store struct{ Dir string }

// StoreIn returns the store of a state folder.
func StoreIn(stateDir string) Store { return Store{filepath.Join(stateDir, "bench")} }

// A Header is the first line of a stored run. Its result has no details.
type Header struct {
	format
	Selection  string            `json:"selection" jsonschema:"A digest of all the selected goldens, which a run's shards share."`
	Selected   int               `json:"selected" jsonschema:"How many goldens that is."`
	Label      string            `json:"label,omitempty" jsonschema:"The operator's name for the run, which its shards share."`
	Setups     map[string]string `json:"setups,omitempty" jsonschema:"By provider, a digest of the settings that bear on its answers."`
	Shortfalls []string          `json:"shortfalls,omitempty" jsonschema:"The ways in which the run was less than was asked for."`
	Result
}

// A Run is an open run file: a header, then a row for each golden.
type Run struct {
	Header
	file *os.File
}

// OpenFile opens a run anywhere, such as one that --out wrote.
func OpenFile(path string) (*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	run := &Run{file: file}
	if err := readHeader(file, runFormat, &run.Header); err != nil {
		return nil, errors.Join(fmt.Errorf("read %s: %w", path, err), file.Close())
	}
	return run, nil
}

// Close closes the file.
func (r *Run) Close() error { return r.file.Close() }

// EachRow visits the goldens in order, one in memory at a time. It fails on a
// file that was cut short.
func (r *Run) EachRow(visit func(Row) error) error {
	return r.eachRow(func(row Row, _ span) error { return visit(row) })
}

func (r *Run) eachRow(visit func(Row, span) error) error {
	rows := 0
	err := bodyOf(r.file, func(row Row, at span) error {
		rows++
		return visit(row, at)
	})
	if err == nil && rows != r.GoldensRun {
		err = fmt.Errorf("it has %d of its %d goldens", rows, r.GoldensRun)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", r.file.Name(), err)
	}
	return nil
}

func (s Store) path(id string) string { return filepath.Join(s.Dir, id+runSuffix) }

// ids lists the finished runs, oldest first, since an id starts with the time of its end.
func (s Store) ids() (ids []string, err error) {
	entries, err := os.ReadDir(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if id, isRun := strings.CutSuffix(entry.Name(), runSuffix); isRun && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Open opens the run with that id, or the latest for "".
func (s Store) Open(id string) (*Run, error) {
	ids, err := s.ids()
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, badInput("no bench run is stored in %s: run `crosscheck bench` first", s.Dir)
	case id == "":
		id = ids[len(ids)-1]
	case !slices.Contains(ids, id):
		return nil, badInput("no bench run %.80q is stored: the latest is %s", id, ids[len(ids)-1])
	}
	return OpenFile(s.path(id))
}

// Trend returns the last runs up to and including of, oldest first, that had its
// folder and filter. Shards are left out, and replays stay apart from real
// runs. So is a run that cannot be read, as gc may be removing it.
func (s Store) Trend(of Header, most int) ([]Header, error) {
	ids, err := s.ids()
	trend := []Header{of}
	for _, id := range slices.Backward(ids) {
		if len(trend) >= most {
			break
		}
		if id >= of.RunID {
			continue
		}
		if run, err := OpenFile(s.path(id)); err == nil {
			if run.Shard == nil && run.GoldensDir == of.GoldensDir && run.Filter == of.Filter && run.Replay == of.Replay {
				trend = append(trend, run.Header)
			}
			_ = run.Close() // it was only read
		}
	}
	slices.Reverse(trend)
	return trend, err
}

func badInput(format string, args ...any) error { return verify.BadInput(fmt.Errorf(format, args...)) }
