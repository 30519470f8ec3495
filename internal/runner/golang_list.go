package runner

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/project"
)

// goListFormat prints a package's import path, its folder, whether the command
// names it, and the files of its build, between tabs.
var goListFormat = `{{if not .Standard}}{{.ImportPath}}{{"\t"}}{{.Dir}}{{"\t"}}{{not .DepOnly}}` +
	goListFiles("Go", "Cgo", "C", "CXX", "H", "S", "Embed") + `{{end}}`

func goListFiles(kinds ...string) (format string) {
	for _, kind := range kinds {
		format += `{{range .` + kind + `Files}}{{"\t"}}{{.}}{{end}}`
	}
	return format
}

// A goListing is what `go list` says that a command builds.
type goListing struct {
	// tested are the packages that have tests to run.
	tested []string
	// folders are by import path, and files are sorted. Both are in the tree.
	folders map[string]string
	files   []string
	// built has those files by their package's folder.
	built map[string][]string
	// unplanted is why the job did without its canaries, if it did.
	unplanted string
}

func parseGoList(text []byte) goListing {
	listing := goListing{folders: map[string]string{}, built: map[string][]string{}}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) == 2 && fields[0] == "unplanted" {
			listing.unplanted = fields[1]
		}
		if len(fields) < 3 {
			continue
		}
		// A test binary is listed after its package.
		if tested, ok := strings.CutSuffix(fields[0], ".test"); ok && fields[2] == "true" && listing.folders[tested] != "" {
			listing.tested = append(listing.tested, tested)
			continue
		}
		if fields[1] != workDir && !strings.HasPrefix(fields[1], workDir+"/") {
			continue
		}
		folder := project.Locate(".", fields[1])
		listing.folders[fields[0]] = folder
		for _, file := range fields[3:] {
			if !path.IsAbs(file) {
				listing.built[folder] = append(listing.built[folder], path.Join(folder, file))
			}
		}
	}
	for folder, files := range listing.built {
		listing.built[folder] = slices.Compact(slices.Sorted(slices.Values(files)))
		listing.files = append(listing.files, files...)
	}
	slices.Sort(listing.files)
	listing.files = slices.Compact(listing.files)
	return listing
}
