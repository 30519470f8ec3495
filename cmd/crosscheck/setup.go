package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/config"
)

const maxKeyBytes = 1 << 20

func init() { commands = append(commands, (*app).setupCommand) }

// settingFlags maps setup's flags to the config keys that they set.
var settingFlags = map[string]string{
	"providers": "providers", "moderator": "moderator", "profile": "profile",
	"max-call-usd": "spending.max_call_usd", "max-day-usd": "spending.max_day_usd",
}

func (a *app) setupCommand() *cobra.Command {
	var provider providerSetup
	command := &cobra.Command{
		Use: "setup", Short: "Save API keys, and choose the models", Args: cobra.NoArgs,
		Long: "With no flag, asks for each provider's key and a few settings. With flags, asks nothing.\n" +
			"Keys go to .env in the home, with mode 600. No flag takes one, since other users can read a command line.",
		Example: "  crosscheck setup\n  crosscheck setup --from-env\n  pass show openai | crosscheck setup --provider openai --key-stdin\n" +
			"  crosscheck setup --provider ollama --base-url http://127.0.0.1:11434/v1 --model qwen3",
	}
	flags := command.Flags()
	flags.StringVar(&provider.name, "provider", "", "the `name` of the provider to set up, built in or new")
	keyFromStdin := flags.Bool("key-stdin", false, "read the key of --provider from stdin")
	flags.StringVar(&provider.model, "model", "", "the `id` of the default model of --provider")
	flags.StringVar(&provider.baseURL, "base-url", "", "the `address` of --provider, for a local or compatible server")
	flags.StringVar(&provider.api, "api", "", "the wire `format` of --provider: openai (the default for a new one), anthropic or gemini")
	fromEnv := flags.Bool("from-env", false, "save the providers' keys that this environment holds")
	flags.String("providers", "", "the active providers, as a `list` with commas")
	flags.String("moderator", "", "the default moderator, as `provider[:model]`")
	flags.String("profile", "", "the `name` of a profile: "+strings.Join(config.ProfileNames, ", "))
	flags.String("max-call-usd", "", "the most `dollars` for one call")
	flags.String("max-day-usd", "", "the most `dollars` for one day")

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		var steps []setupStep
		if *fromEnv {
			steps = append(steps, keysFromEnvironment)
		}
		if provider.name == "" && (provider != providerSetup{} || *keyFromStdin || flags.Changed("provider")) {
			return badInput("--key-stdin, --model, --base-url and --api describe one provider: name it with --provider")
		}
		if *keyFromStdin {
			if provider.key, err = readKey(command.Context()); err != nil {
				return err
			}
		}
		if provider.name != "" {
			if provider == (providerSetup{name: provider.name}) {
				return badInput("say what to set for that provider: --key-stdin, --model or --base-url")
			}
			steps = append(steps, provider.apply)
		}
		flags.Visit(func(flag *pflag.Flag) {
			if key := settingFlags[flag.Name]; key != "" {
				steps = append(steps, setting(key, flag.Value.String()))
			}
		})
		if len(steps) == 0 {
			if steps, err = runWizard(command.Context()); err != nil {
				return err
			}
		} else if !flags.Changed("moderator") {
			steps = append(steps, usableModerator)
		}
		return changeConfig(inOrder(append(steps, summarise)))
	}
	return command
}

func readKey(ctx context.Context) (string, error) {
	var pasted string
	if isTerminal(os.Stdin) {
		prompts, err := openPrompter(ctx)
		if err != nil {
			return "", err
		}
		defer prompts.close()
		if pasted, err = prompts.askHidden("key"); err != nil {
			return "", err
		}
	} else {
		data, err := readInput(ctx, "the key", "-", maxKeyBytes)
		if pasted = string(data); err != nil {
			return "", err
		}
	}
	key, err := config.CleanKey(pasted)
	if err != nil {
		return "", badInput("the key on stdin: %w", err)
	}
	return key, nil
}

func summarise(_ *config.Edit, cfg *config.Config, say func(string)) error {
	if active := activeMembers(cfg); len(active) > 0 {
		say("active: " + strings.Join(active, ", "))
	} else {
		say("no provider is active; verify needs none")
	}
	say(fmt.Sprintf("The home is %s. Next: `crosscheck doctor`.", cfg.Home))
	return nil
}
