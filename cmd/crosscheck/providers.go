package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
	"crosscheck/panel"
)

func init() { commands = append(commands, (*app).providerSetCommand) }

func (a *app) providerSetCommand() *cobra.Command {
	command, list := a.providersCommand(), a.providersCommand()
	command.Use, command.Aliases, command.Short = "providers", nil, "List the model providers, and choose the active ones"
	list.Use, list.Aliases = "list", nil
	command.AddCommand(list, &cobra.Command{
		Use: "enable PROVIDER[:MODEL]...", Short: "Add to those that answer a call that names nobody", Args: cobra.MinimumNArgs(1),
		Example: "  crosscheck providers enable gemini openai:gpt-6-luna",
		RunE: func(_ *cobra.Command, typed []string) error {
			return changeConfig(switchProviders((*config.Edit).Activate, typed))
		},
	}, &cobra.Command{
		Use: "disable PROVIDER[:MODEL]...", Short: "Take from those that answer a call that names nobody", Args: cobra.MinimumNArgs(1),
		Long: "Takes providers out of the active set. Their keys stay, and a call may still name them: provider_allowlist forbids that.",
		RunE: func(_ *cobra.Command, typed []string) error {
			return changeConfig(switchProviders((*config.Edit).Deactivate, typed))
		},
	})
	return command
}

func switchProviders(flip func(e *config.Edit, c *config.Config, ready []string, members ...string) error, typed []string) configChange {
	return func(e *config.Edit, say func(string)) error {
		cfg, err := e.Loaded()
		if err != nil {
			return err
		}
		members := strings.Split(strings.Join(typed, ","), ",")
		for i := range members {
			if members[i], err = cfg.Provider("providers", members[i]); err != nil {
				return err
			}
		}
		if err := flip(e, cfg, readyProviders(cfg), members...); err != nil {
			return err
		}
		if cfg, err = e.Loaded(); err != nil {
			return fmt.Errorf("nothing was saved: %w", err)
		}
		for _, member := range members {
			if _, refusal := tools.PanelOf(cfg).Select([]string{member}); refusal != nil && (cfg.Providers == nil || slices.Contains(cfg.Providers, member)) {
				say("note: " + refusal.Error)
			}
		}
		active := activeMembers(cfg)
		say("active: " + cmp.Or(strings.Join(active, ", "), "none"))
		moderator, _, _ := strings.Cut(cfg.Moderator, ":")
		moderates := func(member string) bool { return strings.HasPrefix(member+":", moderator+":") }
		if slices.ContainsFunc(members, moderates) && !slices.ContainsFunc(active, moderates) && slices.Contains(readyProviders(cfg), moderator) {
			say("note: " + moderator + " is still the moderator, and so sees each debate; `crosscheck config set moderator NAME` changes that")
		}
		return nil
	}
}

func readyProviders(cfg *config.Config) (names []string) {
	for _, provider := range tools.PanelOf(cfg).Providers() {
		if provider.Available {
			names = append(names, provider.Name)
		}
	}
	return names
}

func activeMembers(cfg *config.Config) (names []string) {
	members, _ := tools.PanelOf(cfg).Select(nil)
	for _, member := range members {
		names = append(names, member.String())
	}
	return names
}

func (a *app) providersCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "list_providers", Aliases: []string{"list-providers"}, Args: cobra.NoArgs,
		Short: "List the model providers, and what each one lacks",
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withService(tools.Options{}, func(service *tools.Service) error {
				reply, err := service.Call(command.Context(), "list_providers", nil, a.progress)
				return show(a, reply, err, printProviders)
			})
		},
	}
	a.addJSONFlag(command.Flags())
	return command
}

func printProviders(list struct {
	Providers []panel.Provider `json:"providers"`
	UsageHint string           `json:"usage_hint"`
}) {
	rows := [][]string{{"PROVIDER", "MODEL", "STATE"}}
	for _, provider := range list.Providers {
		state := cmp.Or(provider.Problem, "ready, if named")
		if provider.Available && provider.Active {
			state = "active"
		}
		rows = append(rows, []string{provider.Name, *cmp.Or(provider.Model, new("-")), state})
	}
	printTable(rows)
	fmt.Println("\n" + phrase.Inert(list.UsageHint))
}
