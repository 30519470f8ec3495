package node

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

var (
	versionFiles = []string{".nvmrc", ".node-version"}
	ltsMajors    = map[string]string{
		"argon": "4", "boron": "6", "carbon": "8", "dubnium": "10", "erbium": "12", "fermium": "14",
		"gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24",
	}
	// movingNames would give another version from one day to the next.
	movingNames  = []string{"*", "lts", "lts/*", "lts/latest", "node", "stable", "latest", "current", "system", "default"}
	plainVersion = lazy.Regexp(`^\d{1,3}(\.\d{1,3}){0,2}$`)
	versionsIn   = lazy.Regexp(`\d{1,3}(\.\d{1,3}){0,2}`)
)

// A toolchain is the Node that a workspace asks for.
type toolchain struct {
	// version is empty if the default will do, and from if nothing was asked.
	version, from string
}

func (p *packages) chooseToolchain(ws *workspace) (toolchain, error) {
	root := ws.root
	pin, from := p.tree.Pinned(root.dir, versionFiles, "nodejs", "node")
	if volta := loose.Text(root.fields, "volta", "node"); volta != "" && (pin == "" || !project.Within(root.dir, from)) {
		pin, from = volta, "volta in "+root.file()
	}
	if pin != "" {
		return resolveToolchain(from, pin)
	}
	if wanted := loose.Text(root.fields, "engines", "node"); wanted != "" {
		return resolveRange("engines.node in "+root.file(), wanted), nil
	}
	var ranges []string
	for _, member := range ws.members {
		if wanted := loose.Text(member.fields, "engines", "node"); wanted != "" && !slices.Contains(ranges, wanted) {
			ranges = append(ranges, wanted)
		}
	}
	if len(ranges) == 0 {
		return toolchain{}, nil
	}
	return resolveRange("engines.node in the workspace's members", ranges...), nil
}

func resolveToolchain(from, pin string) (toolchain, error) {
	version := strings.TrimPrefix(strings.ToLower(pin), "v")
	if major, found := ltsMajors[strings.TrimLeft(strings.TrimPrefix(version, "lts"), "/-")]; found {
		version = major
	}
	switch _, notRange := semver.NewConstraint(version); {
	case slices.Contains(movingNames, version) || version == project.DefaultVersions[project.Node]:
		return toolchain{from: from}, nil
	case plainVersion.MatchString(version):
		return toolchain{version, from}, nil
	case notRange == nil:
		return resolveRange(from, version), nil
	}
	return toolchain{}, fmt.Errorf("%s asks for Node %.40q, which is not a version (write one such as 22 or lts/jod, or name an image)", from, pin)
}

// resolveRange prefers the default, then an older LTS line, then the newest
// version that the ranges name. npm only warns of a range that nothing meets,
// so that gives the default too.
func resolveRange(from string, ranges ...string) toolchain {
	preferred := project.DefaultVersions[project.Node]
	newest, _ := strconv.Atoi(preferred)
	var candidates []string
	for major := newest; major >= 4; major -= 2 {
		candidates = append(candidates, strconv.Itoa(major))
	}
	candidates = append(candidates, strconv.Itoa(newest+2))
	var allowed []*semver.Constraints
	for _, wanted := range ranges {
		constraints, err := semver.NewConstraint(wanted)
		if err != nil {
			continue
		}
		allowed = append(allowed, constraints)
		for _, named := range slices.Backward(versionsIn.FindAllString(wanted, 10)) {
			parts := strings.Split(named, ".")
			for n := range parts {
				candidates = append(candidates, strings.Join(parts[:n+1], "."))
			}
		}
	}
	for _, version := range candidates {
		refuses := func(c *semver.Constraints) bool { return !allowsLatest(c, version) }
		if slices.ContainsFunc(allowed, refuses) {
			continue
		}
		if version == preferred {
			break
		}
		return toolchain{version, from}
	}
	return toolchain{from: from}
}

// allowsLatest reports whether the last release of a line such as 22 or 22.1 is allowed.
func allowsLatest(allowed *semver.Constraints, line string) bool {
	version, err := semver.NewVersion(line + strings.Repeat(".999", 2-strings.Count(line, ".")))
	return err == nil && allowed.Check(version)
}
