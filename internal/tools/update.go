package tools

import (
	"context"
	"os"
	"runtime/debug"

	"crosscheck/internal/config"
	"crosscheck/internal/jsondoc"
	selfupdate "crosscheck/internal/update"
	"crosscheck/internal/verify"
)

var _ = define[UpdateInput, selfupdate.Result](Tool{
	Title:       "Update crosscheck",
	Description: "Compares crosscheck itself with the git remote that it was installed from. It does not touch the project.",
	OpenWorld:   true, Destructive: true,
})

// UpdateInput is the arguments of update_crosscheck.
type UpdateInput struct {
	Apply      bool `json:"apply,omitempty" jsonschema:"Fast-forward and rebuild, if the operator allows it. Ask the user first."`
	Background bool `json:"background,omitempty" jsonschema:"Return a job_id for the job tool. A rebuild can take minutes."`
}

func (UpdateInput) tool() string { return "update_crosscheck" }

func (in UpdateInput) tracking() Tracking { return Tracking{Background: in.Background} }

func (in UpdateInput) run(ctx context.Context, c *call) (any, int, error) {
	c.underWay()
	updates := c.updates
	var result selfupdate.Result
	if in.Apply && c.config.Update.AllowApply {
		result = updates.Install.Apply(ctx, c.progress)
	} else {
		result = updates.Install.Check(ctx)
	}
	updates.Seen(result)

	if result.Status == selfupdate.Available {
		result.NextStep = "With the user's consent, call update_crosscheck with apply: true, or run `crosscheck update --apply`."
		if !c.config.Update.AllowApply {
			result.NextStep = "The operator can run `crosscheck config set update.allow_apply true` and then `crosscheck update --apply`, " +
				"or `git pull && make build` in " + updates.Install.Checkout + "."
		}
		if in.Apply {
			return result.Refused("nothing was applied, because update.allow_apply is off", result.NextStep), verify.Invalid.ExitCode(), nil
		}
	}
	if result.Error != "" || in.Apply && result.Status == selfupdate.Diverged {
		return result, verify.Error.ExitCode(), nil
	}
	return result, 0, nil
}

type updateWatcher = selfupdate.Watcher

func newUpdateWatcher(cfg *config.Config, getenv func(string) string) *updateWatcher {
	binary, _ := os.Executable() // without one there is no checkout, and the tool says so
	module := "crosscheck"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Path != "" {
		module = build.Main.Path
	}
	return selfupdate.Watch(selfupdate.Find(binary, module, getenv), cfg.UpdateCachePath, cfg.Update.Check)
}

// lookForUpdate starts a check if one is due, and does not wait for it.
func (c *call) lookForUpdate() {
	if _, asked := c.in.(UpdateInput); !asked {
		c.updates.Refresh()
	}
}

// withUpdateNotice adds the news of a background check to a result.
func (c *call) withUpdateNotice(reply Reply) Reply {
	if _, asked := c.in.(UpdateInput); asked || reply.JSON == nil {
		return reply
	}
	if notice := c.updates.Notice(); notice != nil {
		reply.JSON = jsondoc.Join(reply.JSON, jsondoc.Encode(map[string]any{"update_notice": notice}))
	}
	return reply
}
