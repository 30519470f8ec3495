// Package parallel runs the parts of one call side by side.
package parallel

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// A Group raises a job's panic in [Group.Wait], where it ends one call and not
// the server. The zero value has no limit.
type Group struct{ running errgroup.Group }

// SetLimit makes Go wait while that many jobs are running.
func (g *Group) SetLimit(jobs int) { g.running.SetLimit(jobs) }

// Go starts a job.
func (g *Group) Go(job func()) {
	g.running.Go(func() (err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("%v\n%s", fault, debug.Stack())
			}
		}()
		job()
		return nil
	})
}

// Wait returns, or panics, once every job has ended.
func (g *Group) Wait() {
	if err := g.running.Wait(); err != nil {
		panic(err)
	}
}

// Run runs the jobs, limit at a time.
func Run(limit int, jobs []func()) {
	var g Group
	g.SetLimit(limit)
	for _, job := range jobs {
		g.Go(job)
	}
	g.Wait()
}
