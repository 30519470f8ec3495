package analysis

import (
	"context"
	"io"
)

// A Validation is validate_project's result.
type Validation struct {
	OK          bool     `json:"ok"`
	Problems    []string `json:"problems" jsonschema:"What would make verify_analysis say invalid."`
	Error       string   `json:"error,omitempty" jsonschema:"The file, or its data key, is missing."`
	Warnings    []string `json:"warnings,omitempty" jsonschema:"Where pandas and R read the data differently, and tolerances looser than the defaults."`
	ScopeCaveat string   `json:"scope_caveat"`
}

// Validate runs no code.
func (a *Analyst) Validate(ctx context.Context, name string, progress func(string)) Validation {
	v := Validation{Problems: []string{}, ScopeCaveat: "No code ran, so this says nothing about the analysis."}
	p, err := a.open(name, nil)
	if err != nil {
		v.Error = err.Error()
		return v
	}
	v.Problems, v.Warnings = append(v.Problems, p.problems...), p.warnings
	if looser := p.tolerances.looserThan(defaultTolerances()); len(looser) > 0 {
		v.Warnings = append(v.Warnings, looserThanDefaults+describeLoosenings(looser))
	}
	if p.paths[dataFile] != "" {
		file, size, err := p.reach.Open(p.paths[dataFile])
		if err != nil {
			v.Error = err.Error()
			return v
		}
		defer file.Close()
		progress("reading " + p.data)
		_, found, warnings := p.readTable(ctx, io.NewSectionReader(file, 0, size))
		v.Problems, v.Warnings = append(v.Problems, found...), append(v.Warnings, warnings...)
	}
	v.OK = len(v.Problems) == 0
	return v
}
