package golden

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"crosscheck/internal/parallel"
	"crosscheck/internal/verify"
)

// A Proof says whether a golden can tell a right answer from none.
type Proof struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Verdict is pass, invalid, or error if the sandbox failed.
	Verdict         verify.Verdict `json:"verdict"`
	HasReference    bool           `json:"has_reference"`
	Reason          string         `json:"reason,omitempty"`
	Output          string         `json:"output,omitempty"`
	ReferenceFailed bool           `json:"-"`
}

// Proofs are those of a set, in its order.
type Proofs struct {
	// Verdict is error if any golden's is, and else fail if any is invalid.
	Verdict verify.Verdict `json:"verdict"`
	Dir     string         `json:"goldens_dir"`
	Sound   int            `json:"sound"`
	Invalid int            `json:"invalid"`
	Errored int            `json:"errored"`
	Goldens []Proof        `json:"goldens"`
}

// Check proves every selected golden. progress must be safe for concurrent use.
func (s *Set) Check(ctx context.Context, progress func(string)) (Proofs, error) {
	const reports, fewestPerReport = 20, 10
	all := Proofs{Verdict: verify.Pass, Dir: s.Dir, Goldens: make([]Proof, len(s.Goldens))}
	var done atomic.Int64
	progress = OnceEach(progress)
	var checking parallel.Group
	checking.SetLimit(2 * runtime.GOMAXPROCS(0)) // each may hold a snapshot
	for i, g := range s.Goldens {
		checking.Go(func() {
			if ctx.Err() == nil {
				all.Goldens[i] = g.Check(ctx, progress)
			}
			if n := int(done.Add(1)); g.Runs() && ctx.Err() == nil && n%max(fewestPerReport, len(s.Goldens)/reports) == 0 {
				progress(fmt.Sprintf("checked %d of %d", n, len(s.Goldens)))
			}
		})
	}
	checking.Wait()
	if err := context.Cause(ctx); err != nil {
		return Proofs{}, err
	}
	for _, proof := range all.Goldens {
		switch proof.Verdict {
		case verify.Pass:
			all.Sound++
		case verify.Invalid:
			all.Invalid++
		default:
			all.Errored++
		}
	}
	if all.Errored > 0 {
		all.Verdict = verify.Error
	} else if all.Invalid > 0 {
		all.Verdict = verify.Fail
	}
	return all, nil
}

// OnceEach lets a long wait, as for an image, be heard of without every golden's repeating it.
func OnceEach(progress func(string)) func(string) {
	var said sync.Map
	return func(message string) {
		if _, repeated := said.LoadOrStore(message, true); !repeated {
			progress(message)
		}
	}
}

// Check asks no model: doing nothing has to fail, and the reference, if there is one, has to pass.
func (g *Golden) Check(ctx context.Context, progress func(string)) Proof {
	j, err := g.task.open(ctx, progress)
	if err != nil {
		return g.unproved(err)
	}
	defer j.close()
	refuse := func(reason string, by Judgement) Proof {
		proof := g.unproved(verify.BadInput(errors.New(reason)))
		proof.Output = by.Output
		return proof
	}
	switch nothing, err := j.nothing(ctx); {
	case err != nil:
		return g.unproved(err)
	case nothing.Status == Pass:
		return refuse("doing nothing passes, so no answer could show anything: add a check that only a right answer meets", nothing)
	}
	if g.reference != nil {
		switch reference, err := j.answer(ctx, *g.reference); {
		case err != nil:
			return g.unproved(err)
		case reference.Status != Pass:
			proof := refuse("the reference does not pass: "+reference.Reason, reference)
			proof.ReferenceFailed = true
			return proof
		}
	}
	return Proof{Name: g.Name, File: g.File, Verdict: verify.Pass, HasReference: g.reference != nil}
}

func (g *Golden) unproved(err error) Proof {
	return Proof{Name: g.Name, File: g.File, Verdict: verify.VerdictOf(err), HasReference: g.reference != nil, Reason: err.Error()}
}
