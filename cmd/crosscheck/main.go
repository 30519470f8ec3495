// Crosscheck gives a verdict on code that nobody trusts yet, as an MCP server
// and a CLI. Run `crosscheck help` for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/keeper"
	"crosscheck/internal/receipt"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
)

const overview = `crosscheck runs code that nobody trusts yet in throwaway containers.

Exit status: 0 pass or solved, 1 fail, suspect or unsolved, 2 bad input, 3 no verdict.
Keys and settings are in $CROSSCHECK_HOME, else crosscheck in your config folder.`

// An app is one run of the program.
type app struct {
	root   string
	asJSON bool
	// receiptFile is where to copy the result's receipt.
	receiptFile string
	// exitCode is that of the result, once one has been printed.
	exitCode int
	// started is whether the command line was understood.
	started bool
}

// commands are added by the files that define them.
var commands []func(*app) *cobra.Command

func main() {
	keeper.Main()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must not end us before our containers. Ignoring it would be inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := run(ctx)
	stop()
	os.Exit(code)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "crosscheck", Long: overview, Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.PersistentFlags().StringVar(&a.root, "root", "", "the project root `folder` (default $CLAUDE_PROJECT_DIR, else the working folder)")
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-")) // as the tools' arguments are spelled
	})
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(a.verifyCommand(), a.solveCommand(), a.serveCommand(), a.callCommand(), a.providersCommand(), a.jobCommand(),
		a.initCommand(), a.approveCommand(), a.imagesCommand(), a.receiptCommand(), a.gcCommand(),
		&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) { fmt.Println("crosscheck version", version()) }})
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	arrangeHelp(root)
	addCompletions(root, choices())
	return root
}

func run(ctx context.Context) int {
	a := &app{}
	root := a.rootCommand()
	addCompletionCommand(root)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return a.exitCode
	}
	if !a.started && command == root && len(os.Args) > 2 && os.Args[1] == "--json" {
		err = errors.New("--json goes after the command's name") // the next word was taken for its value
	}
	if !a.started {
		err = badInput("%w (see `%s --help`)", errors.New(strings.Join(strings.Fields(err.Error()), " ")), command.CommandPath())
	}
	verdict := verify.VerdictOf(err)
	warn(err.Error())
	if a.asJSON {
		printJSON(jsondoc.Encode(map[string]any{"verdict": verdict, "reason": err.Error(), "error": err.Error()}))
	}
	return verdict.ExitCode()
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if near := strictjson.Closest(unknown.GetSpecifiedName(), names); near != "" && unknown.GetSpecifiedShortnames() == "" {
		return fmt.Errorf("%w: did you mean --%s?", err, near)
	}
	if strings.Contains(command.Use, "-- CMD") {
		return fmt.Errorf("%w: if it is the test command's, put -- before that command", err)
	}
	return err
}

func badInput(format string, args ...any) error { return verify.BadInput(fmt.Errorf(format, args...)) }

func version() string { return receipt.Version() }
