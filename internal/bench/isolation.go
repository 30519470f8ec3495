package bench

import (
	"slices"

	"crosscheck/internal/phrase"
	"crosscheck/sandbox"
)

// An Isolation is a kind of sandbox in which answers ran.
type Isolation struct {
	Backend    string   `json:"backend"`
	Runtime    string   `json:"runtime"`
	Unenforced []string `json:"unenforced,omitempty"`
}

func isolationOf(job *sandbox.Isolation) *Isolation {
	if job == nil {
		return nil
	}
	return &Isolation{job.Backend, job.Runtime, job.Unenforced}
}

func (i Isolation) String() string { return phrase.Isolation(i.Backend, i.Runtime, "", i.Unenforced) }

func (r *Result) addIsolation(trials []Trial) {
	for _, trial := range trials {
		if used := trial.Isolation; used != nil && !slices.ContainsFunc(r.Isolation, func(known Isolation) bool { return known.String() == used.String() }) {
			r.Isolation = append(r.Isolation, *used)
		}
	}
}
