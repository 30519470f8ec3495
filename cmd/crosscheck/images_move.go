package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

const whichImages = "With no IMAGE, it builds and takes the project's environments. Their base images go too, and build caches never do."

// addImageChoice returns what does some work on the images that the command line chooses.
func (a *app) addImageChoice(command *cobra.Command) func(named []string, work func(*verify.Verifier, []string) error) error {
	all := command.Flags().Bool("all", false, "take every environment that the engine has, as after bench check")
	inProject := a.addProjectFlags(command)
	return func(names []string, work func(*verify.Verifier, []string) error) error {
		return inProject(func(v *verify.Verifier, in verify.Input, progress func(string)) (err error) {
			ctx := command.Context()
			if *all {
				names, err = withEveryEnvironment(ctx, v, names)
			} else if len(names) == 0 {
				names, err = v.NeededImages(ctx, in, progress)
			}
			if err == nil {
				names, err = v.Environments.WithParents(ctx, names, progress)
			}
			if err != nil {
				return err
			}
			if len(names) == 0 {
				return badInput("there is no image to take: name one, or run `crosscheck images build`")
			}
			if err = work(v, names); err == nil {
				a.printNames(names)
			}
			return err
		})
	}
}

func withEveryEnvironment(ctx context.Context, v *verify.Verifier, names []string) ([]string, error) {
	built, err := v.Environments.List(ctx)
	for _, image := range built {
		if image.Kind != "cache" {
			names = append(names, image.Name)
		}
	}
	return names, err
}

func (a *app) imagesPushCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "push [IMAGE...]", Short: "Copy images to the registry that a cluster pulls from",
		Long: "Copies images from the Docker engine to sandbox.kubernetes.registry, with your `docker login`.\n" + whichImages,
	}
	withImages := a.addImageChoice(command)
	command.RunE = func(command *cobra.Command, named []string) error {
		return withImages(named, func(v *verify.Verifier, names []string) error {
			for _, name := range names {
				if err := v.Environments.Sandbox.PushImage(command.Context(), name, a.progress); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return command
}

func (a *app) imagesExportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export --output FILE [IMAGE...]", Short: "Write images to a file, for a cache or a machine with no network",
		Long: "Writes images as one archive, which `images import` or `docker load` reads.\n" + whichImages,
	}
	output := command.Flags().StringP("output", "o", "", "the `file` to write")
	addAlias(command.Flags(), "out", "output")
	withImages := a.addImageChoice(command)
	command.RunE = func(command *cobra.Command, named []string) error {
		if *output == "" {
			return badInput("name the archive with --output")
		}
		if there, err := os.Stat(*output); err == nil && there.IsDir() {
			return badInput("--output: %s is a folder: name a file", *output)
		}
		// Only a whole archive takes the name.
		file, err := os.CreateTemp(filepath.Dir(*output), ".crosscheck-images-")
		if err != nil {
			return badInput("--output: %w", err)
		}
		defer os.Remove(file.Name())
		defer file.Close()
		return withImages(named, func(v *verify.Verifier, names []string) error {
			a.progress("writing " + phrase.Count(len(names), "image") + " to " + *output)
			if err := v.Environments.Sandbox.ExportImages(command.Context(), names, file); err != nil {
				return fmt.Errorf("write %s: %w (check the free disk here and on the engine)", *output, err)
			}
			if err := file.Sync(); err != nil {
				return err
			}
			return os.Rename(file.Name(), *output)
		})
	}
	return command
}

func (a *app) imagesImportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "import FILE", Short: "Read what `images export` wrote", Args: cobra.ExactArgs(1),
		Long: "Gives the engine an archive's images, which replace any of the same names.\nWhoever wrote the file decides your verdicts: import only your own.",
		RunE: func(command *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return badInput("%w (`crosscheck images export` writes an archive)", err)
			}
			defer file.Close()
			return a.operate(tools.Options{OnEngine: true}, func(v *verify.Verifier, _ func(string)) error {
				names, err := v.Environments.Sandbox.ImportImages(command.Context(), file)
				if err != nil {
					return fmt.Errorf("import %s: %w (check that it is a whole archive from `crosscheck images export`)", args[0], err)
				}
				a.printNames(names)
				return nil
			})
		},
	}
}

func (a *app) printNames(names []string) {
	if a.asJSON {
		printJSON(jsondoc.Encode(map[string]any{"names": names}))
		return
	}
	rows := [][]string{{"IMAGE"}}
	for _, name := range names {
		rows = append(rows, []string{name})
	}
	printTable(rows)
}
