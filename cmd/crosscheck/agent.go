package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/agent"
	"crosscheck/internal/agentspec"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func init() { commands = append(commands, (*app).agentCommand) }

// agentFlags is the command line of agent, before it is understood.
type agentFlags struct {
	*pflag.FlagSet
	in                         tools.AgentInput
	operator                   verify.Operator
	checks                     verify.Input
	status, dryRun, newSession bool
	timeoutSeconds             float64
	readRunFlags               func()
}

func (a *app) agentCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "agent [flags] 'FAMILY [MODEL] [EFFORT] [ASSIGNMENT]' [-- CMD...]", Short: "Delegate to Claude Code, Codex or Antigravity, and verify what it did",
		Long: "Hands the assignment, which stands in literal brackets, to each agent named. They run on this machine, under their own controls.\n" +
			"It prints JSON unless stdout is a terminal. Exit status: 0 if all completed and any change passed, 2 for a bad request, else 1.",
		Example: "  crosscheck config set agent.agents.codex '{}'\n" +
			"  crosscheck agent 'codex high [Why is the cache locked twice?]'\n" +
			"  crosscheck agent --role execution 'codex [Make the failing test pass]'\n" +
			"  crosscheck agent --status",
		// A request may start with --new, and would be taken for a flag.
		DisableFlagParsing: true, DisableFlagsInUseLine: true,
	}
	f := addAgentFlags(command.Flags())
	a.addJSONFlag(f.FlagSet)
	command.RunE = func(command *cobra.Command, args []string) error {
		err := a.runAgent(command, f, args)
		if err == nil || verify.VerdictOf(err) != verify.Invalid {
			return err
		}
		refusal := agent.BadRequest(errors.New(hiderOfHome()(strings.TrimPrefix(err.Error(), "arguments of agent: "))))
		if a.exitCode = refusal.ExitCode(); a.asJSON || !isTerminal(os.Stdout) {
			printJSON(jsondoc.Encode(refusal))
		}
		warn(refusal.Detail)
		return nil
	}
	return command
}

func addAgentFlags(flags *pflag.FlagSet) *agentFlags {
	f := &agentFlags{FlagSet: flags}
	flags.String("host-context", "", "a JSON `file` that says where, in which role and under which policy (default: the config's agent section)")
	flags.String("config", "", "a JSON `file` of the agents, models and profiles that may run; it can only narrow agent.agents")
	flags.String("assignment-file", "", "a `file` that holds the assignment, or - for stdin, in place of the brackets")
	flags.StringVar(&f.in.Role, "role", "", "consultation (default), review or execution")
	flags.StringVar(&f.in.Profile, "profile", "", "for execution: no-network (default) or full")
	flags.StringVar(&f.in.AssignmentKind, "assignment-kind", "", "skill, if the assignment starts with an installed skill's name")
	flags.BoolVar(&f.in.InPlace, "in-place", false, "let the executor edit your files, if the policy has write-in-place")
	flags.StringVar(&f.in.Answer, "answer", "", "the `text` that answers the session's last handoff")
	flags.StringVar(&f.in.Label, "label", "", "a few `words` by which --status shows the run")
	flags.StringVar(&f.in.Issue, "issue", "", "a `name` for the task, by which later calls find its sessions")
	flags.Float64Var(&f.timeoutSeconds, "timeout-seconds", 0, "the agent's time limit in `seconds` (default 600), or how long to --wait")
	flags.String("task", "", "the task's `id`, or new")
	flags.String("session", "", "the `id` of a session to resume, or to show with --status")
	flags.String("transfer", "", "the `id` of a session that a new one is to take over from")
	flags.BoolVar(&f.newSession, "new", false, "start a session, even if there is one to resume")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the command and the brief, and run nothing")
	flags.BoolVar(&f.status, "status", false, "list this project's sessions")
	flags.String("wait", "", "print the result of the `session`'s run, once it has ended")
	flags.String("cancel", "", "stop the `session`'s run")
	flags.StringVar(&f.in.CLISessionID, "adopt-cli-session", "", "make a session of one that the agent's own CLI began here, by its `UUID`")

	// An executor's change comes from no patch, and is always checked for tampering.
	ofVerify := pflag.NewFlagSet("verify", pflag.ContinueOnError)
	f.readRunFlags = addRunFlags(ofVerify, &f.checks, &f.operator)
	ofVerify.Lookup("timeout-s").Usage = "the test command's time limit in `seconds` (default 600); the agent's is --timeout-seconds"
	ofVerify.Lookup("base").Usage = "the trusted git `revision` (default HEAD)"
	ofVerify.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "strict" && flag.Name != "tamper-checks" {
			flags.AddFlag(flag)
		}
	})
	return f
}

func (a *app) runAgent(command *cobra.Command, f *agentFlags, args []string) error {
	args = slices.Clone(args)
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); arg == "--" {
			break
		} else if strings.HasPrefix(name, "--") && strings.ContainsAny(name, " [") && (i == 0 || !f.takesValue(args[i-1])) {
			args[i] = " " + arg
		}
	}
	if err := f.ParseAll(args, f.setOnce); err != nil {
		return badInput("%w (see `crosscheck agent --help`)", suggestFlag(command, err))
	}
	if wantsHelp, _ := f.GetBool("help"); wantsHelp {
		return command.Help()
	}
	words := f.Args()
	if dash := f.ArgsLenAtDash(); dash >= 0 {
		words, f.checks.Cmd = words[:dash], append([]string{}, words[dash:]...)
	}
	f.readRunFlags()
	if err := errors.Join(a.typedPaths(&f.checks.Dir, f.checks.HiddenTests), f.readAction(), f.readFiles(command.Context(), strings.Join(words, " "))); err != nil {
		return verify.BadInput(err)
	}
	c := f.checks
	f.in.Dir, f.in.Base, f.in.TimeoutSeconds = c.Dir, c.Base, ifSet(f.FlagSet, "timeout-seconds", &f.timeoutSeconds)
	if checks := (agent.Checks{Cmd: c.Cmd, Image: c.Image, TimeoutS: c.TimeoutS, MemoryMB: c.MemoryMB, Expectations: c.Expectations}); !reflect.ValueOf(checks).IsZero() {
		f.in.Verify = &checks
	}
	if err := f.in.Check(); err != nil {
		return verify.BadInput(err)
	}
	a.asJSON = a.asJSON || !isTerminal(os.Stdout)
	return a.withService(tools.Options{Dir: c.Dir, Operator: f.operator, OneJob: true}, func(service *tools.Service) error {
		reply, err := service.Run(command.Context(), f.in, a.progress)
		return show(a, reply, err, printAgents)
	})
}

func (f *agentFlags) setOnce(flag *pflag.Flag, value string) error {
	if flag.Changed && flag.Value.Type() != "stringArray" {
		return fmt.Errorf("--%s is given twice: keep one", flag.Name)
	}
	return f.Set(flag.Name, value)
}

func (f *agentFlags) takesValue(arg string) bool {
	flag := f.Lookup(strings.TrimPrefix(arg, "--"))
	return flag != nil && strings.HasPrefix(arg, "--") && flag.NoOptDefVal == ""
}

func (f *agentFlags) readAction() error {
	for action, asked := range map[agent.Action]bool{
		agent.DryRun: f.dryRun, agent.ShowStatus: f.status, agent.Wait: f.Changed("wait"), agent.Cancel: f.Changed("cancel"), agent.Adopt: f.Changed("adopt-cli-session"),
	} {
		if asked && f.in.Action != "" {
			return errors.New("--dry-run, --status, --wait, --cancel and --adopt-cli-session do not go together: give one")
		} else if asked {
			f.in.Action = action
		}
	}
	return nil
}

// readFiles reads the operator's files, and the request with the flags that stand outside it.
func (f *agentFlags) readFiles(ctx context.Context, request string) (err error) {
	var assignment []byte
	for name, into := range map[string]*[]byte{"host-context": &f.in.Operator.HostContext, "config": &f.in.Operator.Config, "assignment-file": &assignment} {
		// An empty name, as from an unset variable, must not pass for no file.
		if f.Changed(name) {
			if *into, err = readInput(ctx, "--"+name, f.Lookup(name).Value.String(), agentspec.MaxBytes); err != nil {
				return err
			}
		}
	}
	var fromFile *string
	if assignment != nil {
		text, err := agentspec.Text(assignment)
		if fromFile = &text; err != nil {
			return badInput("--assignment-file: %w", err)
		}
	}
	if f.in.Request, err = agentspec.ParseRequest(request, fromFile); err != nil {
		return err
	}
	r := &f.in.Request
	if r.New && f.Changed("new") {
		return badInput("--new is given twice: keep one")
	}
	r.New = r.New || f.newSession
	for name, into := range map[string]*string{"task": &r.TaskID, "session": &r.SessionID, "transfer": &r.Transfer, "wait": &r.SessionID, "cancel": &r.SessionID} {
		if !f.Changed(name) {
			continue
		}
		value := f.Lookup(name).Value.String()
		if *into != "" || value == "" {
			return badInput("--%s is empty, or names a second one: give one id", name)
		}
		*into = value
	}
	return nil
}
