package main

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"crosscheck/internal/hook"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
)

func init() { commands = append(commands, (*app).hookCommand) }

func (a *app) hookCommand() *cobra.Command {
	command := a.hookSwitch("hook", "Have Claude Code's work verified before it says that it is done", func(context.Context, hook.Gate) error { return nil })
	command.Long = "Shows whether the hook is on in this repository. Where it is, the plugin runs the project's tests before Claude ends a turn,\n" +
		"holds them to the commit at which the conversation began, and sends Claude back if they do not pass."
	a.addJSONFlag(command.PersistentFlags())
	command.AddCommand(
		a.hookSwitch("on", "Turn the hook on in this repository", func(ctx context.Context, gate hook.Gate) error { return gate.On(ctx) }),
		a.hookSwitch("off", "Turn the hook off in this repository", func(ctx context.Context, gate hook.Gate) error { return gate.Off(ctx) }),
		a.hookSwitch("trust", "Accept the tests that HEAD has, in the conversations that have begun", func(ctx context.Context, gate hook.Gate) error { return gate.Trust(ctx) }),
		&cobra.Command{
			Use: "run", Short: "Answer a SessionStart or Stop event on stdin, as the plugin does", Args: cobra.NoArgs,
			Run: func(command *cobra.Command, _ []string) {
				reply, err := a.answerEvent(command.Context())
				if err != nil { // Claude Code would take exit status 2 for an objection, again and again
					reply = hook.Failure(err)
				}
				if reply.ForUser = phrase.Inert(reply.ForUser); reply != (hook.Reply{}) {
					printJSON(jsondoc.Encode(reply))
				}
			},
		})
	return command
}

func (a *app) gate() (hook.Gate, error) {
	opts, err := a.located(tools.Options{})
	if err != nil {
		return hook.Gate{}, err
	}
	return tools.OpenGate(opts)
}

// hookSwitch is a command that makes its change, and prints how things then stand.
func (a *app) hookSwitch(name, short string, change func(context.Context, hook.Gate) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			gate, err := a.gate()
			if err == nil {
				err = change(command.Context(), gate)
			}
			if err != nil {
				return err
			}
			switch status, err := gate.Status(command.Context()); {
			case err != nil:
				return err
			case a.asJSON:
				printJSON(jsondoc.Encode(status))
			case status.On:
				printField("hook", "on in "+status.Checkout)
				printField("trusts", fmt.Sprintf("the commit at which each conversation begins, or %.12s in one whose start it missed", status.Commit))
			default:
				printField("hook", "off here: `crosscheck hook on` turns it on")
			}
			return nil
		},
	}
}

func (a *app) answerEvent(ctx context.Context) (hook.Reply, error) {
	text, err := readInput(ctx, "the event", "-", tools.MaxArgumentBytes)
	if err != nil {
		return hook.Reply{}, err
	}
	var event hook.Event
	if err := json.Unmarshal(text, &event); err != nil {
		return hook.Reply{}, fmt.Errorf("read the event on stdin: %w (run this as a Claude Code hook)", err)
	}
	gate, err := a.gate()
	if err != nil {
		return hook.Reply{}, err
	}
	return gate.Answer(ctx, event)
}
