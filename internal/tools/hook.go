package tools

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"

	"crosscheck/internal/hook"
	"crosscheck/internal/verify"
)

// OpenGate reads only the configuration, since the hook runs in every project and is on in few.
func OpenGate(opts Options) (hook.Gate, error) {
	cfg, err := loadIfAny(opts.Getenv)
	if err != nil {
		return hook.Gate{}, verify.BadInput(err)
	}
	root, err := filepath.EvalSymlinks(opts.Root)
	opts.OneJob, opts.Operator = true, verify.Operator{AtTerminal: true, PinBase: true}
	return hook.Gate{
		Root: root, Dir: filepath.Join(cfg.StateDir, "hook"), Private: cfg.PrivatePaths(),
		Verify: func(ctx context.Context, commit string) (result verify.Result, err error) {
			service := New(opts)
			reply, err := service.Run(ctx, VerifyInput{Input: verify.Input{Base: commit}}, func(string) {})
			if err == nil {
				err = json.Unmarshal(reply.JSON, &result)
			}
			return result, errors.Join(err, service.Close())
		},
	}, err
}
