package golden

import (
	"context"
	"path"
	"strings"
	"sync"

	"crosscheck/internal/project"
	"crosscheck/internal/solve"
	"crosscheck/sandbox"
)

// probes has, for each image and program, a function that says whether the one has the other.
type probes struct{ sync.Map }

// probe finds a missing program for a shell golden that runs nothing before its first answer.
func (p *problem) probe(ctx context.Context) error {
	v := p.stated.Verifier
	if v.Kind != solve.Shell || p.stated.TargetPath != "" {
		return nil
	}
	program := v.Cmd[0]
	if strings.Contains(program, "/") && (!path.IsAbs(program) || strings.HasPrefix(program, sandbox.WorkDir+"/")) {
		return nil // it is one of the hidden files
	}
	key := [3]string{v.Image, project.LanguageOf(v.Cmd), program} // the language chooses the default image
	once, _ := p.probes.LoadOrStore(key, sync.OnceValue(func() error {
		job, err := p.verifier.Plan(v.Command(), solve.ShellTimeoutS, solve.ShellMemoryMB)
		if err != nil {
			return err
		}
		// The sandbox looks for the program before it starts the job.
		job.Before, job.Progress = "exit 0", func(string) {}
		_, err = p.verifier.Run(ctx, job)
		return err
	}))
	return once.(func() error)()
}
