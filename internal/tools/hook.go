package tools

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/hook"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

// OpenGate reads no configuration yet, since the hook runs in every project and is on in few.
func OpenGate(opts Options) (hook.Gate, error) {
	home, err := config.Home(opts.Getenv)
	if err != nil {
		return hook.Gate{}, verify.BadInput(err)
	}
	root, err := filepath.EvalSymlinks(opts.Root)
	return hook.Gate{
		Root: root, Dir: filepath.Join(config.StateDirOf(home), "hook"),
		Take: func(ctx context.Context, checkout string) (*workspace.Snapshot, error) {
			cfg, err := config.Load(home, opts.Getenv)
			if err != nil {
				return nil, err
			}
			nested, err := workspace.NestedWorktrees(ctx, checkout)
			if err != nil {
				return nil, err
			}
			return workspace.Take(ctx, checkout, workspace.Options{Private: slices.Concat(cfg.PrivatePaths(), nested)})
		},
		Verify: func(ctx context.Context, checkout, commit string) (result verify.Result, err error) {
			nested, err := workspace.NestedWorktrees(ctx, checkout)
			if err != nil {
				return result, err
			}
			opts.Root, opts.OneJob, opts.Operator = checkout, true, verify.Operator{AtTerminal: true, PinBase: true, LeaveOut: nested}
			service := New(opts)
			reply, err := service.Run(ctx, VerifyInput{Input: verify.Input{Base: commit}}, func(string) {})
			if err == nil {
				err = json.Unmarshal(reply.JSON, &result)
			}
			return result, errors.Join(err, service.Close())
		},
	}, err
}
