package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/environment"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) imagesCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "images", Short: "Build, list, prune and move environments", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return badInput("name what to do with images: build, list, prune, push, export or import")
		},
	}
	a.addJSONFlag(command.PersistentFlags())
	command.AddCommand(a.imagesBuildCommand(), a.imagesPruneCommand(), a.imagesPushCommand(), a.imagesExportCommand(), a.imagesImportCommand(), &cobra.Command{
		Use: "list", Short: "List the images that crosscheck built", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.operate(tools.Options{OnEngine: true}, func(v *verify.Verifier, _ func(string)) error {
				return a.listImages(command.Context(), v, func(environment.Image) bool { return true })
			})
		},
	})
	return command
}

type projectWork func(v *verify.Verifier, in verify.Input, progress func(string)) error

// addProjectFlags returns what does some work on the engine, for the project that they name.
func (a *app) addProjectFlags(command *cobra.Command) func(projectWork) error {
	var in verify.Input
	var operator verify.Operator
	command.Flags().StringVar(&in.Dir, "dir", "", "the project `folder` (default: the project root)")
	command.Flags().StringVar(&in.Base, "base", "", "the trusted git `revision`")
	command.Flags().StringVar(&in.Image, "image", "", "the container `image` to install on")
	addOperatorFlags(command.Flags(), &operator)
	return func(work projectWork) (err error) {
		if in.Dir, err = a.typedDir(in.Dir); err != nil {
			return err
		}
		operator.Image = in.Image
		return a.operate(tools.Options{Dir: in.Dir, Operator: operator, OnEngine: true}, func(v *verify.Verifier, progress func(string)) error {
			return work(v, in, progress)
		})
	}
}

func (a *app) imagesBuildCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "build [LANGUAGE[:VERSION]...]", Short: "Build the project's environments, or a language's image",
		Long: "With no argument, builds the environments that verify would use for the project.\n" +
			"With go, python, node or rust, builds an image with that language's usual tools, which then replaces its default.",
		Example: "  crosscheck images build\n  crosscheck images build python:3.12 node",
	}
	inProject := a.addProjectFlags(command)
	command.RunE = func(command *cobra.Command, languages []string) error {
		return inProject(func(v *verify.Verifier, in verify.Input, progress func(string)) (err error) {
			var names []string
			if len(languages) == 0 {
				if names, err = v.Prebuild(command.Context(), in, progress); err != nil {
					return err
				}
			}
			for _, named := range languages {
				language, version, _ := strings.Cut(strings.ToLower(named), ":")
				name, err := v.Environments.BuildLanguage(command.Context(), language, version, progress)
				if err != nil {
					return verify.WithOutput(err)
				}
				names = append(names, name)
			}
			return a.listImages(command.Context(), v, func(image environment.Image) bool { return slices.Contains(names, image.Name) })
		})
	}
	return command
}

func (a *app) imagesPruneCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "prune", Short: "Remove environments that have not been used lately", Args: cobra.NoArgs,
		Long: "Removes environments that this home has not used lately, and lists them. Each is built again when it is next needed.",
	}
	var policy environment.PrunePolicy
	command.Flags().UintVar(&policy.Days, "days", 7, "keep those used within this many `days`")
	command.Flags().BoolVar(&policy.All, "all", false, "remove every one, and the languages' images too")
	command.Flags().BoolVar(&policy.DryRun, "dry-run", false, "only list what would go")

	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.operate(tools.Options{OnEngine: true}, func(v *verify.Verifier, progress func(string)) error {
			images, kept, err := v.Environments.Prune(command.Context(), policy, progress)
			if err != nil {
				return err
			}
			a.printImages(images)
			verb := map[bool]string{false: "removed", true: "would remove"}[policy.DryRun]
			progress(fmt.Sprintf("%s %s, and kept %d (see --days and --all)", verb, phrase.Count(len(images), "image"), kept))
			return nil
		})
	}
	return command
}

func (a *app) listImages(ctx context.Context, v *verify.Verifier, wanted func(environment.Image) bool) error {
	images, err := v.Environments.List(ctx)
	if err != nil {
		return err
	}
	images = slices.DeleteFunc(images, func(image environment.Image) bool { return !wanted(image) })
	if a.printImages(images); len(images) == 0 {
		a.progress("no image has been built: an environment is made only where there is something to set up")
	}
	return nil
}

func (a *app) printImages(images []environment.Image) {
	if a.asJSON {
		printJSON(jsondoc.Encode(map[string]any{"images": images}))
		return
	}
	rows := [][]string{{"IMAGE", "KIND", "SIZE", "LAST USED", "BUILT FOR"}}
	for _, image := range images {
		rows = append(rows, []string{image.Name, image.Kind, fmt.Sprintf("%d MB", image.Bytes/1e6), image.LastUsed.Format("2006-01-02 15:04"), image.Project})
	}
	if len(images) > 0 {
		printTable(rows)
	}
}
