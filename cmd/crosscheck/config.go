package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
	"crosscheck/internal/redact"
	"crosscheck/internal/verify"
)

func init() { commands = append(commands, (*app).configCommand) }

func (a *app) configCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "config", Short: "Show and change the settings", Args: cobra.NoArgs,
		Example: "  crosscheck config show\n  crosscheck config set spending.max_day_usd 20",
		RunE: func(*cobra.Command, []string) error {
			return badInput("name what to do with the config: show, set or unset")
		},
	}
	show := &cobra.Command{
		Use: "show [KEY]", Short: "Print the settings in force as JSON, with secrets hidden", Args: cobra.MaximumNArgs(1),
		Example: "  crosscheck config show\n  crosscheck config show sandbox.pool", ValidArgsFunction: completeKey,
		RunE: func(_ *cobra.Command, keys []string) error { return showConfig(keys) },
	}
	a.addJSONFlag(show.Flags())
	set := &cobra.Command{
		Use: "set KEY VALUE [KEY VALUE]...", Short: "Change settings, if the file then still loads", ValidArgsFunction: completeKey,
		Long: "Changes settings in crosscheck.config.json, all or none, and leaves the rest of the file as it is.\n" +
			"A value is plain text, a list with commas, or JSON. An object is merged into the one that is there. For API keys, see `crosscheck setup`.",
		Example: "  crosscheck config set token_cap 200000\n  crosscheck config set providers anthropic,gemini moderator gemini\n" +
			`  crosscheck config set prices.my-model '{"input": 1, "output": 4}'`,
		RunE: func(_ *cobra.Command, pairs []string) error { return setConfig(pairs) },
	}
	set.Flags().SetInterspersed(false) // a value may start with -
	command.AddCommand(show, set, &cobra.Command{
		Use: "unset KEY...", Short: "Return settings to their defaults", Args: cobra.MinimumNArgs(1),
		Example: "  crosscheck config unset token_cap", ValidArgsFunction: completeKey,
		RunE: func(_ *cobra.Command, keys []string) error { return unsetConfig(keys) },
	})
	return command
}

func completeKey(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return config.Keys(), cobra.ShellCompDirectiveNoFileComp
}

func loadConfig() (*config.Config, error) {
	home, err := config.Home(os.Getenv)
	if err != nil {
		return nil, verify.BadInput(err)
	}
	cfg, err := config.Load(home, os.Getenv)
	if err != nil {
		return nil, verify.BadInput(err)
	}
	return cfg, nil
}

// A configChange edits the home, and says what it did.
type configChange func(e *config.Edit, say func(string)) error

// changeConfig prints what change has to say only once all of it is saved.
func changeConfig(change configChange) error {
	home, err := config.Home(os.Getenv)
	if err != nil {
		return verify.BadInput(err)
	}
	var said []string
	cfg, err := config.Change(home, os.Getenv, func(e *config.Edit) error {
		return change(e, func(line string) { said = append(said, line) })
	})
	if err != nil {
		return badInput("%s", hiderOfHome()(err.Error()))
	}
	hide := hider(cfg)
	for _, line := range said {
		fmt.Println(quoteLines(hide(line), "  "))
	}
	warn("a running server reads its settings again when it is restarted")
	return nil
}

// hider returns the function that takes credentials out of text. cfg may be nil.
func hider(cfg *config.Config) func(string) string {
	var options redact.Options
	if cfg != nil {
		options.Secrets = cfg.Secrets()
	}
	redactor, _ := redact.New(options) // only extra patterns can fail
	return redactor.Credentials
}

// hiderOfHome knows as many of the secrets as can be read from a home that may be broken.
func hiderOfHome() func(string) string {
	home, _ := config.Home(os.Getenv)
	cfg, _ := config.Salvage(home, os.Getenv)
	return hider(cfg)
}

func showConfig(keys []string) error {
	cfg, err := loadConfig()
	if err != nil {
		return err
	}
	hide := hider(cfg)
	// Keys that start with _ are comments, so the whole is a config file itself.
	doc := jsondoc.Join(jsondoc.Encode(map[string]any{"_file": cfg.File, "_variables": variablesOf(cfg)}), jsondoc.Encode(cfg))
	if len(keys) > 0 {
		value, err := cfg.Value(keys[0])
		if err != nil {
			return badInput("%s", hide(err.Error()))
		}
		doc = []byte(value)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, jsondoc.Rewrite(doc, func(_ jsondoc.Path, text string) string { return hide(text) }), "", "  "); err != nil {
		return err
	}
	fmt.Println(phrase.Inert(hide(indented.String()))) // again, for a key in the place of a name
	return nil
}

// variablesOf says where each provider's variables are set. It gives no value but a model's.
func variablesOf(cfg *config.Config) map[string]string {
	variables := map[string]string{}
	for _, provider := range cfg.ProviderNames() {
		model := config.ModelVariable(provider)
		for name, shown := range map[string]string{cfg.KeyVariable(provider): "hidden", model: cfg.Getenv(model)} {
			if inEnvironment, inDotenv := cfg.Variable(name); inEnvironment != "" {
				variables[name] = shown + ", from the environment"
			} else if inDotenv != "" {
				variables[name] = shown + ", from .env"
			}
		}
	}
	return variables
}

func setConfig(pairs []string) error {
	if len(pairs) == 0 || len(pairs)%2 != 0 {
		return badInput("give each key and then its value, as in `crosscheck config set providers anthropic,gemini`")
	}
	hide := hiderOfHome()
	return changeConfig(func(e *config.Edit, say func(string)) error {
		for i := 0; i < len(pairs); i += 2 {
			value, err := e.Set(pairs[i], pairs[i+1])
			if err != nil {
				return err
			}
			if hide(value) != value && !strings.HasPrefix(pairs[i], "redaction") {
				return fmt.Errorf("%s: the value holds a credential, which belongs in .env; use `crosscheck setup`", pairs[i])
			}
			say(pairs[i] + " = " + value)
		}
		return nil
	})
}

func unsetConfig(keys []string) error {
	return changeConfig(func(e *config.Edit, say func(string)) error {
		for _, key := range keys {
			was, err := e.Unset(key)
			if err != nil {
				return err
			}
			if was {
				say(key + " is removed")
			} else {
				say(key + " was not set")
			}
		}
		return nil
	})
}
